"""The tables of `isthmus.map`: against the same loop in C, and against a script's loop.

Each host's program in bulk/ takes a function's name, its two parameters' types, counts of
elements, repeats and rounds, and then the ways that take turns. It prints their best rounds, in ns.
"""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from report import Selection, print_table
from targets import Target
from toolchain import CC, NODE, WITH_C_API

HERE = Path(__file__).parent / "bulk"
HOSTS = {
    "Python": [sys.executable, str(HERE / "host.py")],
    "Node": [NODE, str(HERE / "host.js")],
    "Lua": ["lua5.4", str(HERE / "host.lua")],
    "C API": ["./host"],
}
ROWS = {
    "add": ("add", "i32,i32"),
    "hypot": ("hypot", "f64,f64"),
    "requires, with a constant": ("ratio", "f64,f64"),
    "requires, between arguments": ("fraction", "f64,f64"),
    "status and out": ("checked_add", "i32,i32"),
    "struct": ("scale", "Vec2,f64"),
}
MANY, FEW = 1_000_000, 16
FEW_ROWS = ("add", "hypot")
MANY_NOTE = """\
The loop in C makes the same calls and checks over the same arrays, and fills `out`. Python's arrays
are NumPy's, and Node's are typed arrays. These two tables give processor time."""
FEW_NOTE = """\
Python's loop is a comprehension over lists. Node's fills a typed array, and Lua's a table. The C
API's makes checked calls."""


def _build(folder: str) -> None:
    subject = ["-shared", "-fPIC", HERE / "subject.c", "-lm", "-o", "libbulk_subject.so"]
    host = [HERE / "host.c", *WITH_C_API, "-o", "host"]
    for words in subject, host:
        command = [CC, "-O2", "-fno-plt", *map(str, words)]
        subprocess.run(command, cwd=folder, check=True)
    shutil.copy(HERE / "subject.ffi", folder)


def _time(folder: str, host: str, row: str, count: int, rounds: int, last_way: str) -> list[float]:
    """The ns for each `map` that fills `out`, for each that makes its result, and for the peer."""
    repeats = max(1, 16_000 // count)
    words = [*ROWS[row], count, repeats, rounds, "filling", "making", last_way]
    printed = subprocess.check_output([*HOSTS[host], *map(str, words)], cwd=folder)
    return [float(time) / repeats for time in printed.split()]


def _print_many(selection: Selection, folder: str, cases: Sequence[tuple[str, str]]) -> None:
    lines = [["ns for each element", "map, into out", "map, into a new array", "C", "out ÷ C"]]
    ratios = {}
    for host, row in cases:
        times = [t / MANY for t in _time(folder, host, row, MANY, selection.rounds(16), "c")]
        ratios[f"{host}: {row}"] = ratio = times[0] / times[2]
        lines.append([f"{host}: {row}", *(f"{figure:.2f}" for figure in (*times, ratio))])
    print_table("A million calls in bulk", lines, MANY_NOTE)
    Target("map", "time against a loop in C, worst row", "≤", 1.3, True).record(ratios)


def _print_few(selection: Selection, folder: str, cases: Sequence[tuple[str, str]]) -> None:
    lines = [["ns for all", "map, into out", "map, into a new array", "loop", "loop ÷ out"]]
    ratios = {}
    for host, row in cases:
        times = _time(folder, host, row, FEW, selection.rounds(80), "script")
        ratio = times[2] / times[0]
        if host != "C API":
            ratios[f"{host}: {row}"] = ratio
        lines.append([f"{host}: {row}", *(f"{time:.0f}" for time in times), f"{ratio:.2f}"])
    print_table(f"{FEW} calls in bulk", lines, FEW_NOTE)
    measure = f"speed against a script's loop of {FEW}, worst row"
    Target("map", measure, ">", 1, True).record(ratios)


def run(selection: Selection, _built: Path) -> None:
    cases = [(host, row) for host in HOSTS for row in ROWS if selection.has_row("bulk", host, row)]
    if not cases or not selection.peers(["Isthmus"]):
        return
    with TemporaryDirectory() as folder:
        _build(folder)
        _print_many(selection, folder, cases)
        if few := [(host, row) for host, row in cases if row in FEW_ROWS]:
            _print_few(selection, folder, few)
