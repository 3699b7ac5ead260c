"""Times ways that are written for the C API, in a program that c/checked.hpp completes."""

import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import Pace
from toolchain import CXX, WITH_C_API
from ways import Way, quoted

HERE = Path(__file__).parent


def _case(way: Way) -> str:
    made = "".join(f"const auto {name} = {value};\n" for name, value in way.names)
    return f"""[] {{ {made}
        return Case{{{quoted(way.label)}, {way.expected}, [=](long count) {{
          isthmus_value r{{}}, s{{}};
          while (count-- > 0) {{ drop(r); {way.code}; }}
          return {way.observed};
        }}}}; }},\n"""


def time_ways(built: Path, pace: Pace, rows: Sequence[Sequence[Way]]) -> list[float]:
    calls = "".join(f"time_row({{{''.join(map(_case, ways))}}});\n" for ways in rows)
    source = f"""#include "checked.hpp"
        using namespace checked;
        int main() {{
          pace = {{{pace.burst_ns}, {pace.rounds}, {pace.seconds}, {pace.threads}}};
          {calls}
        }}"""
    flags = ["-std=c++20", "-O1", "-fno-plt", f"-I{HERE / 'c'}"]
    with TemporaryDirectory() as folder:
        program = f"{folder}/checked"
        command = [CXX, *flags, "-xc++", "-", *WITH_C_API, "-o", program]
        subprocess.run(command, input=source, text=True, check=True)
        return list(map(float, subprocess.check_output([program], cwd=built).split()))
