"""The tables of unchecked calls from C, which the program in c/ prints."""

import re
import subprocess
from pathlib import Path

from report import Selection
from targets import Target


def run(selection: Selection, _built: Path) -> None:
    if selection.row_words or selection.peer_words:
        return
    tables = subprocess.check_output([Path(__file__).parent / "c" / "run"], text=True)
    print(f"\n## Unchecked calls from C\n\n{tables}", end="", flush=True)
    for kind in ("call", "callback"):
        rows = re.findall(rf"^\| {kind}: (.*?) \|.* ([\d.]+) \|$", tables, re.MULTILINE)
        target = Target("C", f"speed ÷ the fastest libffi, {kind}s", "≥", 3)
        target.record({name: float(ratio) for name, ratio in rows})
