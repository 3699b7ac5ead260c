"""The table of memory for each function and each handle."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import node_memory
from probes import Probe
from report import Selection, print_table
from toolchain import CC
from ways import quoted

FUNCTIONS, HANDLES = 5000, 500_000
NOTE = f"""\
The growth of resident memory, over {FUNCTIONS:,} functions of two ints or {HANDLES:,} live handles.
A handle's figure includes what C allocates for it."""


def _write_library(folder: Path) -> None:
    names = [f"f{index}" for index in range(FUNCTIONS)]
    aliases = "".join(f'int {name}(int, int) __attribute__((alias("add")));' for name in names)
    command = [CC, "-shared", "-xc", "-", "-o", str(folder / "libmany.so")]
    source = "int add(int a, int b) { return a + b; }" + aliases
    subprocess.run(command, input=source, text=True, check=True)
    declared = (f"extern fn {name}(a: c_int, b: c_int) -> c_int\n" for name in names)
    (folder / "many.ffi").write_text("// @link: ./libmany.so\n" + "".join(declared))


def _function_probes(folder: Path) -> dict[str, list[Probe]]:
    declared, library = quoted(folder / "many.ffi"), quoted(folder / "libmany.so")
    load = f"lib = isthmus.load({declared});"
    in_python = f"\nfor n in range({FUNCTIONS}): f = getattr(lib, f'f{{n}}');"
    in_node, called = f"for (let n = 0; n < {FUNCTIONS}; n++)", " assert f(1, 2) == 3"
    prototypes = f"''.join(f'int f{{n}}(int, int);' for n in range({FUNCTIONS}))"
    by_cffi = f"ffi = cffi.FFI(); ffi.cdef({prototypes}); lib = ffi.dlopen({library})"
    by_ctypes = f"lib = ctypes.CDLL({library}){in_python} f.argtypes = (ctypes.c_int,) * 2;{called}"
    one_more = "kept.push(lib.func(`int f${n}(int, int)`));"
    by_koffi = f"lib = koffi.load({library}); kept = []; {in_node} {one_more}"
    required = "isthmus = require('isthmus');"
    in_lua = f"for n = 0, {FUNCTIONS - 1} do assert(lib['f' .. n](1, 2) == 3) end"
    return {
        "a function, declared": [
            Probe("Python", "Isthmus", load, "import isthmus"),
            Probe("Python", "cffi", by_cffi, "import cffi; cffi.FFI().cdef('int f();')"),
            Probe("Node", "Isthmus", load, required),
            Probe("Node", "koffi", by_koffi, "koffi = require('koffi');"),
            Probe("Lua", "Isthmus", load, required),
        ],
        "a function, called": [
            Probe("Python", "Isthmus", load + in_python + called, "import isthmus"),
            Probe(
                "Python",
                "cffi",
                by_cffi + in_python + called,
                "import cffi; cffi.FFI().cdef('int f();')",
            ),
            Probe("Python", "ctypes", by_ctypes, "import ctypes"),
            Probe(
                "Node", "Isthmus", f"{load} {in_node} assert(lib['f' + n](1, 2) === 3);", required
            ),
            Probe(
                "Node",
                "koffi",
                by_koffi + "for (const f of kept) assert(f(1, 2) === 3);",
                "koffi = require('koffi');",
            ),
            Probe("Lua", "Isthmus", load + in_lua, required),
        ],
    }


def _handle_probes() -> list[Probe]:
    """The list that keeps them is made beforehand."""
    lists = {
        "Python": (f"kept = [0] * {HANDLES}", f"for n in range({HANDLES}): kept[n] = cell(n)"),
        "Node": (
            f"kept = Array({HANDLES}).fill(null);",
            f"for (let n = 0; n < {HANDLES}; n++) kept[n] = cell(n);",
        ),
        "Lua": (
            f"kept = {{}} for n = 1, {HANDLES} do kept[n] = 0 end",
            f"for n = 1, {HANDLES} do kept[n] = cell(n) end",
        ),
    }
    ours = "require('isthmus').load('subject.ffi')"
    makers = {
        ("Python", "Isthmus"): "import isthmus; cell = isthmus.load('subject.ffi').cell",
        ("Python", "hand-written"): "from python_extension import cell",
        ("Python", "cffi"): "from cffi_extension import ffi, lib; drop = lib.bench_drop;"
        " cell = lambda n: ffi.gc(lib.bench_cell(n), drop)",
        ("Node", "Isthmus"): f"cell = {ours}.cell",
        ("Node", "hand-written"): "cell = require('./node_addon.node').cell",
        ("Lua", "Isthmus"): f"cell = {ours}.cell",
        ("Lua", "hand-written"): "cell = require('lua_module').cell",
    }
    return [
        Probe(host, peer, lists[host][1], f"{maker}; {lists[host][0]}")
        for (host, peer), maker in makers.items()
    ]


def _print_sizes(selection: Selection, built: Path) -> None:
    columns: list[str] = []
    cells: dict[tuple[str, str], dict[str, str]] = {}
    with TemporaryDirectory() as folder:
        _write_library(Path(folder))
        rows = {name: (each, FUNCTIONS) for name, each in _function_probes(Path(folder)).items()}
        for name, (probes, count) in (rows | {"a handle": (_handle_probes(), HANDLES)}).items():
            columns.append(name)
            for probe in probes:
                if selection.has_row(name, probe.host) and selection.peers([probe.peer]):
                    grown = probe.bytes_kept(built)
                    cells.setdefault((probe.host, probe.peer), {})[name] = f"{grown / count:,.0f}"
    hosts = list(dict.fromkeys(host for host, _ in cells))
    lines = [
        [": ".join(who), *(cells[who].get(column, "-") for column in columns)]
        for who in sorted(cells, key=lambda who: hosts.index(who[0]))
    ]
    if lines:
        print_table("Functions and handles", [["bytes for", *columns], *lines], NOTE)


def run(selection: Selection, built: Path) -> None:
    _print_sizes(selection, built)
    node_memory.run(selection, built)
