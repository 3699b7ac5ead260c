"""The table of whole programs, which each host has a file of."""

import ctypes
import math
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from report import Selection, figure, print_table
from toolchain import NODE

HERE = Path(__file__).parent
ROUNDS = 3
MODULE = "sqlite3 module"
# Each host's command, and its peers in the order of the columns.
HOSTS = {
    "Python": ([sys.executable, "python_programs.py"], ["Isthmus", "hand-written", "cffi ABI"]),
    "Node": ([NODE, "node_programs.js"], ["Isthmus", "hand-written", "koffi"]),
    "Lua": (["lua5.4", "lua_programs.lua"], ["Isthmus", "hand-written"]),
}


@dataclass(frozen=True)
class Program:
    name: str
    title: str
    count: int
    expected: Callable[[int], int]


def _sorted_total(count: int) -> int:
    numbers = sorted(index * 7919 % 1000003 for index in range(count))
    return sum(index % 10 * number for index, number in enumerate(numbers))


def _hash_total(count: int) -> int:
    shorthash, room, total = ctypes.CDLL("libsodium.so").crypto_shorthash, ctypes.c_buffer(8), 0
    for message in (f"message {index}".encode() for index in range(1000)):
        shorthash(room, message, ctypes.c_ulonglong(len(message)), b"0123456789abcdef")
        total += room.raw[7]
    return total * (count // 1000)


def _row_total(count: int) -> int:
    return sum(index + len(f"item number {index}") for index in range(count))


PROGRAMS = [
    Program("sqlite", "a million SQLite rows", 1_000_000, _row_total),
    Program("qsort", "`qsort` of 100,000", 100_000, _sorted_total),
    Program("cairo", "100,000 cairo segments", 100_000, lambda _: 1 + 2 + 500 + 301),
    Program("hashes", "a million hashes", 1_000_000, _hash_total),
]


def _best_seconds(
    command: list[str], program: Program, expected: int, peers: list[str], rounds: int
) -> dict[str, float]:
    best = dict.fromkeys(peers, math.inf)
    for peer in peers * rounds:
        words = [*command, program.name, peer, str(program.count)]
        result, seconds = map(float, subprocess.check_output(words, cwd=HERE).split())
        if result != expected:
            raise SystemExit(f"{peer}, {program.title}: got {result}, not {expected}")
        best[peer] = min(best[peer], seconds)
    return best


def _line(label: str, known: list[str], best: dict[str, float]) -> list[str]:
    columns = [*known, ""][:3]
    cells = [figure(best[peer] * 1e3) if peer in best else "-" for peer in [*columns, MODULE]]
    others = [seconds for peer, seconds in best.items() if peer != "Isthmus"]
    ratio = f"{best['Isthmus'] / min(others):.2f}" if others and "Isthmus" in best else "-"
    return [label, *cells, ratio]


def run(selection: Selection, built: Path) -> None:
    lines = [["ms", "Isthmus", "hand-written", "cffi ABI, koffi", MODULE, "Isthmus ÷ the best"]]
    for program in PROGRAMS:
        hosts = [host for host in HOSTS if selection.has_row(program.name, host)]
        expected = program.expected(program.count) if hosts else 0
        for host in hosts:
            command, known = HOSTS[host]
            built_in = [MODULE] if (host, program.name) == ("Python", "sqlite") else []
            peers, rounds = selection.peers(known + built_in), selection.rounds(ROUNDS)
            if best := _best_seconds([*command, str(built)], program, expected, peers, rounds):
                lines.append(_line(f"{host}: {program.title}", known, best))
    if len(lines) > 1:
        print_table("Whole programs", lines, "")
