"""The table of memory for handles that Node drops, which node_memory.js measures."""

import subprocess
from pathlib import Path

from report import Selection, print_table
from toolchain import NODE

PEERS = ["Isthmus", "hand-written"]
COUNT = 1_000_000
MANNERS = {
    "dropped": "dropped, never yielding",
    "yielding": "dropped, yielding after each 1,000",
    "closed": "closed, never yielding",
}
NOTE = """\
Each line is one process, which makes {count:,}. Memory is the growth of its resident peak. The
hand-written addon uses `napi_wrap`, whose finalizers wait for the event loop. koffi releases no
pointer by itself."""


def _line(built: Path, peer: str, manner: str, count: int) -> list[str]:
    script = Path(__file__).with_suffix(".js")
    output = subprocess.check_output([NODE, script, built, peer, manner, str(count)], text=True)
    most, growth, each = map(float, output.split())
    return [f"{peer}: {MANNERS[manner]}", f"{most:,.0f}", f"{growth:.1f}", f"{each:.0f}"]


def run(selection: Selection, built: Path) -> None:
    peers, count = selection.peers(PEERS), selection.rounds(COUNT)
    if not peers or not selection.has_row("dropped"):
        return
    lines = [_line(built, peer, manner, count) for manner in MANNERS for peer in peers]
    print_table(
        "Dropped handles in Node",
        [["", "most unreleased", "MiB", "ns each"], *lines],
        NOTE.format(count=count),
    )
