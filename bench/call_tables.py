"""Each host's table of calls, and the targets that it answers."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import groupby
from pathlib import Path
from statistics import geometric_mean

from report import Selection, figure, print_table
from rows import ROWS, Row
from targets import Target

from hosts import EMBEDDING, SCRIPTED, Host, Times

OURS, BY_HAND = "Isthmus", "hand-written"


def _is_light(row: Row) -> bool:
    return not row.is_heavy


def _heavy_target(host: str) -> tuple[Target, str, Callable[[Row], bool]]:
    target = Target(host, "time ÷ hand-written, worst † row", "≤", 1.15, for_each_row=True)
    return target, BY_HAND, lambda row: row.is_heavy


# Each with its peer, and the rows that count.
TARGETS = [
    (Target("Python", "speed ÷ cffi ABI", "≥", 4), "cffi ABI", _is_light),
    (Target("Python", "speed ÷ cffi ABI, worst row", "≥", 2, True), "cffi ABI", _is_light),
    (Target("Python", "speed ÷ cffi API", "≥", 2), "cffi API", _is_light),
    (Target("Python", "speed ÷ nanobind", ">", 1), "nanobind", _is_light),
    (Target("Python", "time ÷ hand-written", "≤", 1.15), BY_HAND, _is_light),
    _heavy_target("Python"),
    (Target("Node", "speed ÷ koffi", "≥", 2), "koffi", _is_light),
    (Target("Node", "speed ÷ koffi, numbers", "≥", 3), "koffi", lambda row: row.group == "numbers"),
    (Target("Node", "speed ÷ koffi, worst row", "≥", 1, True), "koffi", _is_light),
    _heavy_target("Node"),
    (Target("Lua", "time ÷ hand-written", "≤", 1.2), BY_HAND, _is_light),
    _heavy_target("Lua"),
]

# By host and peer: its time over ours, as the geometric mean of the rows that the call dominates.
means: dict[str, dict[str, float]] = {}


def ratios(times: Times, rows: Iterable[Row], peer: str, base: str = OURS) -> dict[str, float]:
    """The peer's time over the base's, for each row that both make."""
    shared = (row for row in rows if {peer, base} <= times[row].keys())
    return {row.name: times[row][peer] / times[row][base] for row in shared}


def mean_line(label: str, times: Times, rows: list[Row], peers: list[str]) -> list[str]:
    each = (ratios(times, filter(_is_light, rows), peer, peers[0]).values() for peer in peers)
    return [f"**{label}**", *(f"**{geometric_mean(some):.2f}**" if some else "" for some in each)]


def call_lines(times: Times, order: Iterable[str]) -> list[list[str]]:
    """Above each group's rows, each peer's mean time with the first peer's as 1."""
    peers = [peer for peer in order if any(peer in each for each in times.values())]
    lines = [["ns", *peers]]
    for group, members in groupby(times, key=lambda row: row.group):
        rows = list(members)
        lines.append(mean_line(group, times, rows, peers))
        for row in rows:
            cells = (figure(times[row][peer]) if peer in times[row] else "-" for peer in peers)
            lines.append([row.name + " †" * row.is_heavy, *cells])
    return [*lines, mean_line("all rows without †", times, list(times), peers)]


def _record(host: Host, times: Times) -> None:
    for target, peer, counts in TARGETS:
        if target.interface == host.name:
            over, under = (OURS, peer) if target.comparison == "≤" else (peer, OURS)
            target.record(ratios(times, filter(counts, times), over, under))
    each = {peer: ratios(times, filter(_is_light, times), peer) for peer in host.peer_names()}
    # A peer that is timed on the packs alone would not be comparable.
    if each.get(OURS) and host in SCRIPTED:
        most = len(each[OURS]) / 2
        means[host.name] = {
            peer: geometric_mean(some.values()) for peer, some in each.items() if len(some) > most
        }


def run(host: Host, selection: Selection, built: Path) -> None:
    times = host.measure_with_reference(selection, built, selection.rows(ROWS))
    if not times:
        return
    _record(host, times)
    lines = call_lines(times, host.peer_names())
    print_table(f"Calls: {host.name}", lines, host.versions() + ".")


TABLES = {host.name.lower(): partial(run, host) for host in SCRIPTED} | {
    "embedding": partial(run, EMBEDDING)
}
