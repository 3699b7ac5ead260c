"""Making packages and static archives to try."""

import json
import shutil
from pathlib import Path

import harness

PROBE = Path(__file__).parent / "probe"


def make_archive(archive, *sources, flags=("-fPIC",)):
    """Each of `sources` is C text, and becomes one member."""
    archive.parent.mkdir(parents=True, exist_ok=True)
    members = [archive.with_name(f"member{index}.o") for index in range(len(sources))]
    for source, member in zip(sources, members, strict=True):
        command = [harness.CC, "-c", "-O1", *flags, "-xc", "-", "-o", member]
        harness.output_of(harness.run(command, preload=False, stdin=source))
    archive.unlink(missing_ok=True)
    harness.output_of(harness.run(["ar", "rcs", archive, *members], preload=False))
    return archive


def listed(name, params=(), returns="void"):
    return {"name": name, "params": list(params), "returns": returns}


def make_package(folder, functions, *, script=None, native=None, outer=None, **keys):
    """The documented form, unless `keys` add to it. `native` is the C of its library."""
    folder.mkdir(parents=True, exist_ok=True)
    library = {"name": "demo", "functions": functions} | keys
    package = {"name": "@test/demo", "perry": {"nativeLibrary": library}} | (outer or {})
    if script is not None:
        package.setdefault("main", "index.ts")
        (folder / "index.ts").write_text(script)
    if native is not None:
        make_archive(folder / "libdemo.a", native)
    (folder / "package.json").write_text(json.dumps(package, indent=2))
    return folder / "package.json"


def make_probe(folder, header=20):
    shutil.copytree(PROBE, folder)
    flags = ["-fPIC", "-Wall", "-Werror", f"-DHEADER={header}", *harness.SANITIZE]
    make_archive(folder / "libprobe.a", (PROBE / "probe.c").read_text(), flags=flags)
    return folder / "package.json"
