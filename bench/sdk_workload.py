"""One call through each generated SDK, beside the same call on the library loaded directly."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from report import Selection, print_table
from toolchain import CLI, NODE

ROUNDS = 200
PEERS = ["direct", "SDK"]
NOTE = "`lib.add(20, 22)`, with the look-up of `add`. Each peer has a loop of its own."

# Each takes the declarations, the package's folder and the rounds, and prints each peer's ns.
PYTHON = """
import sys, timeit, isthmus
sys.path.append(sys.argv[2])
libraries = [isthmus.load(sys.argv[1]), __import__("calls")]
assert all(lib.add(20, 22) == 42 for lib in libraries)
timers = [timeit.Timer("lib.add(20, 22)", globals={"lib": lib}) for lib in libraries]
rounds = [[timer.timeit(50_000) for timer in timers] for _ in range(int(sys.argv[3]))]
print(*(min(times) * 1e9 / 50_000 for times in zip(*rounds)))
"""

LUA = """
package.path = arg[2] .. "/?.lua"
local libraries = { require("isthmus").load(arg[1]), (require("calls")) }
local loop = "local lib = ... for _ = 1, 50000 do lib.add(20, 22) end return lib.add(20, 22)"
local loops, best = { load(loop), load(loop) }, { math.huge, math.huge }
for _ = 1, tonumber(arg[3]) do
  for peer, lib in ipairs(libraries) do
    local start = os.clock()
    assert(loops[peer](lib) == 42)
    best[peer] = math.min(best[peer], (os.clock() - start) * 1e9 / 50000)
  end
end
print(best[1], best[2])
"""

JAVASCRIPT = """
const [file, folder, rounds] = process.argv.slice(2);
const libraries = [require("isthmus").load(file), require(folder)];
const loop = "let sum = 0; for (let i = 0; i < 50000; i++) sum += lib.add(20, 22); return sum;";
const loops = libraries.map((_, peer) => new Function("lib", `${loop} // ${peer}`));
const best = [Infinity, Infinity];
for (let round = 0; round < rounds; round++) {
  libraries.forEach((lib, peer) => {
    const start = process.hrtime.bigint();
    if (loops[peer](lib) !== 42 * 50000) throw new Error("a wrong sum");
    best[peer] = Math.min(best[peer], Number(process.hrtime.bigint() - start) / 50000);
  });
}
console.log(best.join(" "));
"""

HOSTS = {
    "Python": ("python", sys.executable, PYTHON),
    "Lua": ("lua", "lua5.4", LUA),
    "Node": ("typescript", NODE, JAVASCRIPT),
}


def _measure(host: str, declarations: Path, rounds: int) -> list[str]:
    language, interpreter, script = HOSTS[host]
    with TemporaryDirectory() as folder:
        subprocess.check_output([CLI, "gen", language, declarations, "-o", folder])
        command = [interpreter, "-", str(declarations), folder, str(rounds)]
        direct, sdk = map(float, subprocess.check_output(command, input=script, text=True).split())
    return [host, f"{direct:.1f}", f"{sdk:.1f}", f"{sdk / direct:.2f}"]


def run(selection: Selection, built: Path) -> None:
    if not selection.has_row("sdk") or not selection.peers(PEERS):
        return
    lines = [_measure(host, built / "calls.ffi", selection.rounds(ROUNDS)) for host in HOSTS]
    print_table("A call through a generated SDK", [["ns", *PEERS, "ratio"], *lines], NOTE)
