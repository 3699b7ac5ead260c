"""The table of start-up: importing Isthmus, and loading all of SQLite to make one call."""

from pathlib import Path
from tempfile import TemporaryDirectory

from import_workload import as_cffi_takes_it, import_header
from probes import Probe
from report import Selection, print_table
from targets import Target
from ways import quoted

ROUNDS = 24
IMPORT = Target("Start", "time of `import isthmus` ÷ `import ctypes`", "≤", 1)
IMPORTS = {
    "Python: `import`": [
        Probe("Python", "Isthmus", "import isthmus"),
        Probe("Python", "ctypes", "import ctypes"),
    ],
    "Node: `require`": [
        Probe("Node", "Isthmus", "require('isthmus')"),
        Probe("Node", "koffi", "require('koffi')"),
    ],
    "Lua: `require`": [Probe("Lua", "Isthmus", "require('isthmus')")],
}


def _loads(folder: Path) -> dict[str, list[Probe]]:
    declared, preprocessed = folder / "sqlite3.ffi", folder / "sqlite3.i"
    import_header("sqlite3.h", declared)
    preprocessed.write_text(as_cffi_takes_it(declared.read_text(), folder))
    called = "sqlite3_libversion_number() > 3000000"

    ours = f"lib = isthmus.load({quoted(declared)}); assert lib.{called}"
    theirs = (
        f"ffi = cffi.FFI(); ffi.cdef(open({quoted(preprocessed)}).read());"
        f" lib = ffi.dlopen('libsqlite3.so.0'); assert lib.{called}"
    )
    elsewhere = f"lib = isthmus.load({quoted(declared)}); assert(lib.{called})"
    return {
        "Python: SQLite, the first load": [
            Probe("Python", "Isthmus", ours, "import isthmus"),
            Probe("Python", "cffi", theirs, "import cffi, pycparser"),
        ],
        # A manifest that is still in use would not be validated again.
        "Python: SQLite, loaded again": [
            Probe("Python", "Isthmus", ours, f"import isthmus; {ours}; del lib"),
            Probe("Python", "cffi", theirs, f"import cffi; {theirs}; del ffi, lib"),
        ],
        **{
            f"{host}: SQLite, the first load": [
                Probe(host, "Isthmus", elsewhere, "isthmus = require('isthmus');")
            ]
            for host in ("Node", "Lua")
        },
    }


def run(selection: Selection, built: Path) -> None:
    if selection.peer_words:
        return
    lines = [["ms", "Isthmus", "peer", "its time", "peer ÷ Isthmus"]]
    with TemporaryDirectory() as folder:
        for name, probes in (IMPORTS | _loads(Path(folder))).items():
            if not selection.has_row(name):
                continue
            turns = [
                [each.seconds(built) for each in probes] for _ in range(selection.rounds(ROUNDS))
            ]
            ours, *others = (min(seconds) * 1e3 for seconds in zip(*turns, strict=True))
            cells = ["-"] * 3
            for probe, theirs in zip(probes[1:], others, strict=True):
                cells = [probe.peer, f"{theirs:.2f}", f"{theirs / ours:.2f}"]
                if probe.peer == "ctypes":
                    IMPORT.record({name: ours / theirs})
                elif probe.peer == "cffi":
                    measure = f"speed ÷ cffi, {name.removeprefix('Python: ')}"
                    Target("Start", measure, "≥", 20).record({name: theirs / ours})
            lines.append([name, f"{ours:.2f}", *cells])
    if len(lines) > 1:
        print_table("Start-up", lines, "")
