"""The shared library as a C programmer meets it, and the Tcl extension that is built on it."""

import os
import re

import harness
import pytest
from docs.manual import blocks_of
from harness import BUILD, CC, ROOT, SANITIZE, output_of

HEADER = ROOT / "include" / "isthmus" / "isthmus.h"
LIBRARY = BUILD / "lib" / "libisthmus.so"
TCL_EXAMPLE = ROOT / "examples" / "tcl"
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", f"-I{ROOT / 'include'}"]
LINKED = [LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}"]


def tool(*words):
    return output_of(harness.run(words, preload=False))


def test_it_exports_what_the_header_declares_and_nothing_else():
    declared = re.findall(r"^ISTHMUS_(?:API|FALLIBLE) [^(]*?(\w+)\(", HEADER.read_text(), re.M)
    exported = tool("nm", "--dynamic", "--defined-only", "--format=just-symbols", LIBRARY).split()
    assert sorted(exported) == sorted(declared)
    assert exported and all(name.startswith("isthmus_") for name in exported)


def test_the_manuals_programs_are_plain_c99_and_print_what_it_says(tmp_path):
    programs = [source for _, source in blocks_of("embedding", "c")]
    assert programs
    for source in programs:
        (tmp_path / "main.c").write_text(source)
        options = ["-std=c99", "-Wconversion", *STRICT, *SANITIZE, "-o", tmp_path / "main"]
        tool(CC, *options, tmp_path / "main.c", *LINKED)
        assert tool(tmp_path / "main").splitlines() == re.findall(r"// Prints (.*)", source)


@pytest.fixture(scope="module")
def tclsh(native):
    flags = tool("pkg-config", "--cflags", "--libs-only-L", "tcl").split()
    options = ["-std=c99", *STRICT, "-DUSE_TCL_STUBS", *flags, "-ltclstub8.6", *LINKED]
    extension = native(TCL_EXAMPLE / "isthmus_tcl.c", *options)
    # Tcl does not free everything as it exits.
    leaks_off = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
    return lambda script: harness.run(
        ["tclsh8.6", script, extension], preload=True, ASAN_OPTIONS=leaks_off
    )


def test_tcl_runs_the_sqlite_example_as_python_does(tclsh):
    expected = output_of(harness.python(ROOT / "examples" / "word_counts.py"))
    finished = tclsh(TCL_EXAMPLE / "word_counts.tcl")
    assert (output_of(finished), finished.stderr) == (expected, "")


def test_tcl_gets_errors_in_place_of_crashes(tclsh):
    finished = tclsh(ROOT / "tests" / "embedding" / "mistakes.tcl")
    assert (output_of(finished), finished.stderr) == ("done\n", "")
