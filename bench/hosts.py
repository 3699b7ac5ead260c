"""Each host's peers and timer, and the times that they give for rows."""

import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from itertools import chain
from pathlib import Path

import c_calls
import c_peers
import lua_calls
import lua_peers
import node_calls
import node_peers
import python_calls
import python_peers
from report import Selection
from rows import Row
from timing import Pace, Timer
from toolchain import BUN
from ways import Peer

# By row, and then by the name of each peer that can make it: ns for each crossing.
Times = dict[Row, dict[str, float]]
TOGETHER = Pace(burst_ns=3e5, rounds=160, seconds=4)


@dataclass(frozen=True)
class Host:
    name: str
    peers: Sequence[Peer]
    timer: Timer
    pace: Pace
    versions: Callable[[], str]
    # Another runtime's built-in FFI. It has a process of its own, and so takes no turns.
    reference: tuple[Peer, Timer] | None = None

    def measure(
        self, selection: Selection, built: Path, rows: Sequence[Row], together: bool = False
    ) -> Times:
        """With `together`, the rows take turns with one another too."""
        peers = [peer for peer in self.peers if selection.peers([peer.name])]
        cases = {
            row: [(peer.name, way) for peer in peers for way in peer.ways(row)]
            for row in rows
            if self.name in row.hosts
        }
        cases = {row: ways for row, ways in cases.items() if ways}
        ways, pace = (
            [[way for _, way in each] for each in cases.values()],
            selection.pace(self.pace),
        )
        if together:
            ways, pace = [list(chain(*ways))], selection.pace(TOGETHER)
        figures = iter(self.timer(built, pace, ways) if cases else [])
        times: Times = {row: {} for row in cases}
        for row, each in cases.items():
            for peer, _ in each:
                time = next(figures) / row.crossings
                times[row][peer] = min(time, times[row].get(peer, time))
        return times

    def measure_with_reference(
        self, selection: Selection, built: Path, rows: Sequence[Row]
    ) -> Times:
        times = self.measure(selection, built, rows)
        if self.reference is not None:
            peer, timer = self.reference
            other = replace(self, peers=[peer], timer=timer)
            for row, each in other.measure(selection, built, rows).items():
                times.setdefault(row, {}).update(each)
        return times

    def peer_names(self) -> list[str]:
        return [peer.name for peer in [*self.peers, *(self.reference or ())[:1]]]


def first_words(*command: str) -> str:
    return " ".join(subprocess.check_output(command, text=True).split()[:2])


PYTHON = Host(
    "Python",
    python_peers.PEERS,
    python_calls.time_ways,
    Pace(burst_ns=3e5, rounds=128, seconds=0.8),
    lambda: ", ".join(f"{name} {version(name)}" for name in ("nanobind", "cffi", "pybind11")),
)
# In these two, a burst is long enough that one which makes garbage also collects some.
NODE = Host(
    "Node",
    node_peers.PEERS,
    node_calls.time_ways,
    Pace(burst_ns=2e6, rounds=32, seconds=0.8),
    lambda: (
        f"Node.js {node_calls.evaluate('process.versions.node')},"
        f" koffi {node_calls.evaluate('require(`koffi`).version')},"
        f" Bun {first_words(BUN, '--version')}"
    ),
    (node_peers.BUN, partial(node_calls.time_ways, program=[BUN])),
)
LUA = Host(
    "Lua",
    lua_peers.PEERS,
    lua_calls.time_ways,
    Pace(burst_ns=1e6, rounds=80, seconds=0.8),
    lambda: f"{first_words('lua5.4', '-v')}, {first_words('luajit', '-v')}",
    (lua_peers.LUAJIT, partial(lua_calls.time_ways, command=("luajit", lua_calls.SCRIPT))),
)
EMBEDDING = Host(
    "C API",
    c_peers.PEERS,
    c_calls.time_ways,
    Pace(burst_ns=3e5, rounds=128, seconds=0.4),
    lambda: "Each call builds its tagged values, and releases its result",
)
SCRIPTED = (PYTHON, NODE, LUA)
