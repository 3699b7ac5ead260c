"""Runs a few statements in a new process, and gives the time and the memory that they took."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from toolchain import NODE

# Memory is `RssAnon`, which leaves out the pages of files. Lua's own clock counts processor time.
_PYTHON = """
import gc, sys, time
def memory():
    gc.collect()
    with open("/proc/self/status") as status:
        return int(status.read().partition("RssAnon:")[2].split()[0])
sys.path.append(".")
{before}
had, start = memory(), time.perf_counter()
{measured}
print(time.perf_counter() - start, memory() - had)
"""
_NODE = """
const status = () => require("node:fs").readFileSync("/proc/self/status", "utf8");
const memory = () => (gc(), gc(), status().match(/RssAnon:\\s*(\\d+)/)[1]);
const assert = (holds) => holds || process.exit(1);
{before}
const [had, start] = [memory(), process.hrtime.bigint()];
{measured}
const [seconds, grown] = [Number(process.hrtime.bigint() - start) / 1e9, memory() - had];
console.log(seconds, grown);
"""
_LUA = """
local function memory()
  collectgarbage()
  local status <close> = io.open("/proc/self/status")
  return status:read("a"):match("RssAnon:%s*(%d+)")
end
package.cpath = package.cpath .. ";./?.so"
{before}
local had, start = memory(), os.clock()
{measured}
print(os.clock() - start, memory() - had)
"""
_HOSTS = {
    "Python": ([sys.executable, "-P", "-c"], _PYTHON),
    "Node": ([NODE, "--expose-gc", "--eval"], _NODE),
    "Lua": (["lua5.4", "-e"], _LUA),
}


@dataclass(frozen=True)
class Probe:
    host: str
    peer: str
    measured: str
    before: str = ""

    def seconds(self, built: Path) -> float:
        return self._run(built)[0]

    def bytes_kept(self, built: Path) -> float:
        # Node's young generation would grow by up to 48 MiB, whatever is kept.
        return self._run(built, NODE_OPTIONS="--max-semi-space-size=1")[1] * 1024

    def _run(self, built: Path, **settings: str) -> list[float]:
        """The process starts in the folder of the peers."""
        command, frame = _HOSTS[self.host]
        source = frame.format(before=self.before, measured=self.measured)
        # An installed package has its bytecode, as the standard library does.
        variables = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | settings
        printed = subprocess.check_output([*command, source], cwd=built, env=variables)
        return list(map(float, printed.split()))
