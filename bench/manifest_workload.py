"""Times loading and validating large JSON manifests, from Python."""

import gc
import math
import subprocess
import tempfile
from importlib import import_module
from pathlib import Path
from time import perf_counter

from report import Selection, print_table
from toolchain import CLI

COUNTS = (10_000, 100_000)
ROUNDS = 3
SHAPES = (
    "(a: c_int, b: c_int) -> c_int",
    "(x: f64, y: f64, scale: f32) -> f64",
    "(name: string, flags: c_uint) -> owned Thing",
    "(thing: Thing, value: out i64) -> bool",
    "(data: [u8], n: usize = len(data)) -> u32",
)


def write_manifest(count: int, folder: Path) -> Path:
    source, manifest = folder / f"{count}.ffi", folder / f"{count}.json"
    methods = (f"extern fn method_{at}{SHAPES[at % len(SHAPES)]}" for at in range(count))
    source.write_text("\n".join(["handle Thing free(free)", *methods]))
    subprocess.run([CLI, "manifest", source, "-o", manifest], check=True)
    return manifest


def _check(manifest: Path, _count: int) -> float:
    start = perf_counter()
    subprocess.run([CLI, "check", manifest], check=True)
    return perf_counter() - start


def _load(manifest: Path, count: int) -> float:
    """A manifest that is still in use would not be validated again."""
    load = import_module("isthmus").load
    gc.collect()
    start = perf_counter()
    library = load(manifest)
    elapsed = perf_counter() - start
    if not hasattr(library, f"method_{count - 1}"):
        raise SystemExit(f"{manifest} has lost its last method")
    return elapsed


def run(selection: Selection) -> None:
    if not selection.has_row("manifest") or selection.peer_words:
        return
    lines = [["methods", "MB", "`isthmus check`, ms", "Python's `load`, ms"]]
    with tempfile.TemporaryDirectory() as folder:
        for count in COUNTS:
            manifest = write_manifest(count, Path(folder))
            best = [math.inf] * 2
            for _ in range(selection.rounds(ROUNDS)):
                best = list(map(min, best, (_check(manifest, count), _load(manifest, count))))
            size = manifest.stat().st_size / 1e6
            lines.append([f"{count:,}", f"{size:.1f}", *(f"{time * 1e3:.0f}" for time in best)])
    note = "`check` is a whole process. `load` also makes every function's object."
    print_table("A JSON manifest, loaded and validated", lines, note)
