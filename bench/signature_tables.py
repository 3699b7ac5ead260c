"""The tables of signatures drawn from a seed, and of the ladder."""

from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import geometric_mean

from call_tables import BY_HAND, OURS, ratios
from report import Selection, figure, print_table
from signatures import STEPS, SWAPS, Signature, drawn

from hosts import SCRIPTED, Host

SHOWN_STEPS = (1, 2, 4, 8, 16, 32)


def run_drawn(selection: Selection, built: Path) -> None:
    seed = int((built / "seed").read_text())
    rows = [signature.row("drawn", Random(f"{seed} {signature.name}")) for signature in drawn(seed)]
    lines = [["time, with Isthmus as 1", "mean", "best for Isthmus", "worst", "on the signature"]]
    for host in SCRIPTED:
        times = host.measure(selection, built, rows if selection.has_row(host.name) else [])
        for peer in host.peers:
            each = ratios(times, times, peer.name)
            if each and peer.name != OURS:
                worst = min(each, key=each.__getitem__)
                figures = geometric_mean(each.values()), max(each.values()), each[worst]
                lines.append([f"{host.name}: {peer.name}", *(f"{x:.2f}" for x in figures), worst])
    if len(lines) > 1:
        print_table(
            "Signatures drawn at random", lines, f"{len(rows)} signatures, from seed {seed}."
        )


def _climb(
    host: Host, selection: Selection, built: Path, signatures: list[Signature], peers: list[str]
) -> dict[str, list[float]]:
    """Every signature takes turns with every other, since it is they that are compared."""
    rows = [signature.row("ladder", Random(signature.name)) for signature in signatures]
    times = host.measure(Selection([], peers, selection.quick), built, rows, together=True)
    return {peer: [times[row][peer] for row in rows] for peer in peers}


def _print_steps(hosts: list[Host], selection: Selection, built: Path) -> None:
    lines = [["ns, by parameters", *map(str, SHOWN_STEPS), "worst rise"]]
    for host in hosts:
        for peer, times in _climb(host, selection, built, STEPS, [OURS, BY_HAND]).items():
            rise, to = max((b / a, to) for to, (a, b) in enumerate(pairwise(times), 2))
            shown = (figure(times[count - 1]) for count in SHOWN_STEPS)
            lines.append([f"{host.name}: {peer}", *shown, f"{rise:.2f}, to {to}"])
    print_table(
        "One more parameter", lines, "`i32` and `f64` by turns. Every count up to 32 is timed."
    )


def _print_swaps(hosts: list[Host], selection: Selection, built: Path) -> None:
    columns = [_climb(host, selection, built, SWAPS, [OURS])[OURS] for host in hosts]
    lines = [["ns (with `f64` as 1)", *(host.name for host in hosts)]]
    for at, swap in enumerate(SWAPS):
        cells = (f"{figure(times[at])} ({times[at] / times[0]:.1f})" for times in columns)
        lines.append([swap.label, *cells])
    worst = (SWAPS[times.index(max(times))].label for times in columns)
    lines.append(["**worst cliff**", *(f"**{label}**" for label in worst)])
    print_table(
        "One other kind", lines, "Isthmus alone: `(i32, f64, i32, …)`, by its last parameter."
    )


def run_ladder(selection: Selection, built: Path) -> None:
    hosts = [host for host in SCRIPTED if selection.has_row(host.name)]
    if not hosts or not selection.peers([OURS]):
        return
    _print_steps(hosts, selection, built)
    _print_swaps(hosts, selection, built)
