"""The tables of what `isthmus build` makes: extern calls, exported calls, and starting."""

import math
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean, median
from time import perf_counter

import lua_calls
import lua_peers
from call_tables import call_lines
from report import Selection, print_table
from rows import ROWS
from timing import Pace
from toolchain import CC, CLI

HERE = Path(__file__).parent
PROCESSES = 16
PACE_IN_A_PROCESS = Pace(burst_ns=1e6, rounds=12, seconds=1)
EXTERN_ROWS = (
    "2 ints", "8 mixed", "string in", "string out", "structs in and out", "handle method",
    "each of 100 callbacks",
)  # fmt: skip
EXPORT_ROUNDS = 40
STARTS = 500
# A row's file, and what it does with it.
STARTING_SCRIPTS = {
    "an empty script": None,
    "load 8 functions, and call one": ("{built}/calls.ffi", "add(1, 2) == 3"),
    "load `sqlite`, and call one": ("sqlite", "libversion_number() > 0"),
}


def _output_of(*words: object, given: str | None = None) -> str:
    return subprocess.check_output([str(word) for word in words], input=given, text=True)


def _extern_calls(selection: Selection, built: Path, folder: Path) -> None:
    rows = selection.rows(row for row in ROWS if row.name in EXTERN_ROWS)
    if not rows:
        return
    program = folder / "calls"
    _output_of(CLI, "build", lua_calls.SCRIPT, built / "subject.ffi", "-o", program)
    peers: dict[str, list[object]] = {"JIT": [CLI, "run", lua_calls.SCRIPT], "built": [program]}
    ways = [lua_peers.Isthmus("Isthmus").ways(row) for row in rows]
    times = {row: dict.fromkeys(peers, math.inf) for row in rows}
    for _ in range(selection.rounds(PROCESSES)):
        for peer, command in peers.items():
            figures = lua_calls.time_ways(built, PACE_IN_A_PROCESS, ways, command)
            for row, time in zip(rows, figures, strict=True):
                times[row][peer] = min(times[row][peer], time / row.crossings)
    note = "One script, under `isthmus run` and as a built program."
    lines = [
        line
        for line in call_lines(times, peers)
        if line[0].strip("*") not in {row.group for row in rows}
    ]
    print_table("Extern calls in a built program", lines, note)


def _exported_calls(selection: Selection, _built: Path, folder: Path) -> None:
    if not selection.has_row("exports"):
        return
    source, archive, program = HERE / "built", folder / "libcalc.a", folder / "exports"
    script = source / "calc.lua"
    _output_of(CLI, "build", script, source / "calc.ffi", "--target", "linux-lib", "-o", archive)
    flags = ["-O2", f"-I{folder}", *_output_of("pkg-config", "--cflags", "lua5.4").split()]
    inputs = [source / "exports.c", source / "glue.c", archive, "-l:liblua5.4.a", "-lm"]
    _output_of(CC, *flags, *inputs, "-o", program)
    times: dict[str, list[float]] = {}
    for _ in range(selection.rounds(PROCESSES)):
        for line in _output_of(program, script, EXPORT_ROUNDS).splitlines():
            name, *figures = line.split("\t")
            times[name] = list(map(min, times.get(name, [math.inf] * 2), map(float, figures)))
    times["**geometric mean**"] = list(map(geometric_mean, zip(*times.values(), strict=True)))
    lines = [["ns", "exported", "hand-written", "ratio"]]
    for name, (ours, theirs) in times.items():
        lines.append([name, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}"])
    note = "The glue checks the result's type, but no range, thread, NUL or encoding."
    print_table("Exported calls of an app library", lines, note)


def _time_process(words: list[str]) -> float:
    start = perf_counter()
    _, status = os.waitpid(
        os.posix_spawn(words[0], words, {"LUA_CPATH": os.environ["LUA_CPATH"]}), 0
    )
    if status != 0:
        raise SystemExit(f"{words[0]} failed")
    return perf_counter() - start


def _starting(selection: Selection, built: Path, folder: Path) -> None:
    if not selection.has_row("start"):
        return
    commands = []
    for at, use in enumerate(STARTING_SCRIPTS.values()):
        script, program = folder / f"start{at}.lua", folder / f"start{at}"
        files = [use[0].format(built=built)] if use else []
        script.write_text(
            f'assert(require("isthmus").load([[{files[0]}]]).{use[1]})' if use else ""
        )
        _output_of(CLI, "build", script, *files, "-o", program)
        commands += [[str(program)], [str(shutil.which("lua5.4")), str(script)]]
    turns = [list(map(_time_process, commands)) for _ in range(selection.rounds(STARTS))]
    times = [median(each) * 1e6 for each in zip(*turns, strict=True)]
    lines = [["µs", "built", "stock `lua`", "ratio", "ratio to an empty script's"]]
    for name, ours, stock in zip(STARTING_SCRIPTS, times[::2], times[1::2], strict=True):
        ratios = (f"{ours / base:.2f}" for base in (stock, times[1]))
        lines.append([name, f"{ours:.0f}", f"{stock:.0f}", *ratios])
    note = "From spawning to exit; medians. Stock `lua` runs the same script, with the Lua module."
    print_table("Starting", lines, note)


def run(selection: Selection, built: Path) -> None:
    if selection.peer_words:
        return
    with tempfile.TemporaryDirectory() as folder:
        for table in (_extern_calls, _exported_calls, _starting):
            table(selection, built, Path(folder))
