"""Times ways that are written in JavaScript, by node_calls.js."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from timing import Pace
from toolchain import NODE
from ways import Way

# The optimiser runs at once, so that no way is timed while another thread is still compiling it.
STEADY_NODE = (NODE, "--no-concurrent-recompilation", "--no-concurrent-osr")


def evaluate(expression: str) -> str:
    return subprocess.check_output([NODE, "--print", expression], text=True).strip()


def time_ways(
    built: Path,
    pace: Pace,
    rows: Sequence[Sequence[Way]],
    program: Sequence[str] = STEADY_NODE,
    script: str = "node_calls.js",
) -> list[float]:
    given = json.dumps({"pace": pace, "rows": rows}, default=asdict)
    command = [*program, str(Path(__file__).with_name(script)), str(built)]
    return list(map(float, subprocess.check_output(command, input=given, text=True).split()))
