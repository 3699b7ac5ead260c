"""The table of two threads that call at once."""

from dataclasses import replace
from functools import partial, reduce
from pathlib import Path

import c_peers
import node_calls
from report import Selection, figure, print_table
from rows import ROWS, Row
from timing import Pace

from hosts import EMBEDDING, NODE, PYTHON

TURNS = 10_000
_SPUN = reduce(lambda state, _: (state * 1664525 + 1013904223) % 2**32, range(TURNS), 1)
THREAD_ROWS = [
    *(row for row in ROWS if row.name in ("2 ints", "blocking call")),
    Row("blocking, with work", "spin", (TURNS,), _SPUN),
]
HOSTS = [
    replace(PYTHON, peers=[peer for peer in PYTHON.peers if peer.name in ("Isthmus", "cffi API")]),
    replace(
        NODE,
        peers=[peer for peer in NODE.peers if peer.name in ("Isthmus", "koffi")],
        timer=partial(node_calls.time_ways, script="node_threads.js"),
        reference=None,
    ),
    replace(
        EMBEDDING,
        peers=[
            c_peers.Checked("Isthmus, one runtime", "shared"),
            c_peers.Checked("Isthmus, a runtime each", "own"),
        ],
    ),
]
NOTE = f"""\
Wall time for each call made, with one thread and then two, and the gain, which is at most 2.
The work is {TURNS:,} multiplications. Node's threads are workers, and Lua has none."""


def run(selection: Selection, built: Path) -> None:
    lines = [["ns", *(row.name for row in THREAD_ROWS)]]
    for host in (host for host in HOSTS if selection.has_row(host.name)):
        paces = (Pace(burst_ns=2e7, rounds=8, seconds=2, threads=count) for count in (1, 2))
        one, two = (
            replace(host, pace=pace).measure(selection, built, THREAD_ROWS) for pace in paces
        )
        for peer in selection.peers(peer.name for peer in host.peers):
            pairs = ((one[row][peer], two[row][peer]) for row in THREAD_ROWS)
            cells = (f"{figure(a)} → {figure(b)} ({a / b:.2f})" for a, b in pairs)
            lines.append([f"{host.name}: {peer}", *cells])
    if len(lines) > 1:
        print_table("Two threads at once", lines, NOTE)
