"""A header that is too much for clang is refused, or that part of it skipped. The host lives on."""

import os
import select
import signal
import subprocess
import sys

import harness
import pytest
from bad_input.mishaps import CLI, LOADERS, limited

import isthmus

DEEP = "~" * 100_000 + "1"


def imported(project, source):
    project.write("a.h", source)
    return harness.cli("import", "a.h", cwd=project.folder)


def chain(pattern, count):
    return "".join(pattern.format(n, n + 1) for n in range(count))


@pytest.mark.parametrize(
    "source",
    [
        f"enum {{ A = {DEEP} }};",
        f"extern int a[{DEEP}];",
        f"#if {'~' * 3_000_000}1\n#endif",
        "#define TWICE(x) x x\n#define A " + "TWICE(" * 17 + "~" + ")" * 17 + "1",
        "#pragma clang __debug crash",
    ],
    ids=["enum", "array", "condition", "macro's arguments", "crash"],
)
def test_what_stops_clang_is_a_fault(project, source):
    finished = imported(project, source)
    assert finished.returncode == 1
    assert "a.h: error: clang stopped before it had read this header" in finished.stderr


@pytest.mark.parametrize("host", LOADERS)
def test_a_host_outlives_clang(project, host):
    file = project.write("a.h", f"enum {{ A = {DEEP} }};")
    said = harness.output_of(getattr(harness, host)(*LOADERS[host][1:], FILE=file))
    assert "DeclarationError" in said and "clang stopped" in said


@pytest.mark.skipif(harness.SANITIZER is not None, reason="a sanitizer cannot start under a cap")
def test_clang_may_run_out_of_memory(project):
    source = "#define X0 1,\n" + chain("#define X{1} X{0} X{0}\n", 40) + "int a[] = {X40};"
    finished = limited("-d 150000", [CLI, "import", project.write("a.h", source)])
    assert finished.returncode == 1 and "clang ran out of memory" in finished.stderr


def test_a_macro_past_a_limit_is_skipped_alone(project):
    source = (
        f"#define DEEP {DEEP}\n#define FITS {'~' * 16_382}7\n#define X0 1\n#define Y0 1\n"
        + chain("#define X{1} X{0} + X{0}\n", 64)
        + chain("#define Y{1} Y{0}\n", 1024)
    )
    lib = isthmus.declare(harness.output_of(imported(project, source)))
    assert (lib.FITS, lib.X13, lib.Y1023) == (7, 2**13, 1)
    for name, limit in [("DEEP", 16384), ("X64", 16384), ("Y1024", 1024)]:
        with pytest.raises(AttributeError, match=f"skipped .* limit of {limit}"):
            getattr(lib, name)


@pytest.mark.parametrize("extent", ["", "[1]"])
def test_typedefs_name_one_another_up_to_a_depth(project, extent):
    def source(length):
        return "typedef int t0;\n" + chain(f"typedef t{{0}} t{{1}}{extent};\n", length - 1)

    assert "type t255 = " in harness.output_of(imported(project, source(256)))
    said = imported(project, source(5000)).stderr
    assert "a.h:257:14: error: typedefs nest deeper than the limit of 256" in said


def test_a_huge_struct_is_taken_if_its_types_decide_its_layout(project):
    fields = chain("char a{0}; int b{0};", 2500)
    source = f"""struct plain {{ {fields} }};
        typedef int loose __attribute__((aligned(1)));
        struct odd_type {{ char c; loose i; char d[3]; {fields} }};
        struct odd_field {{ char c; char d __attribute__((aligned(2))); {fields} }};
        struct with_bits {{ int bit : 1; {fields} }};
        #pragma pack(2)
        struct odd_packing {{ {fields} }};"""
    written = harness.output_of(imported(project, source))
    assert isthmus.sizeof(isthmus.declare(written).plain) == 20_000
    assert written.count("past the limit of 16777216, so it is opaque") == 4


def test_structs_are_opaque_past_a_depth(project):
    source = "struct s0 { int a; };" + chain("struct s{1} {{ struct s{0} a; }};", 300)
    written = harness.output_of(imported(project, source))
    assert "struct s127 {" in written and written.count("= Unit  // opaque") == 301 - 128


def test_unions_that_double_are_refused_before_they_are_walked(project):
    source = "union u0 { int a; };" + chain("union u{1} {{ union u{0} a, b; }};", 60)
    assert "more than the limit of 1048576 fields" in imported(project, source).stderr


def test_a_nul_does_not_cut_short_the_name_of_a_header():
    finished = harness.cli("run", "-", stdin=r'require("isthmus").load("stdlib.h\0.h")')
    assert finished.returncode == 1 and "NUL" in finished.stderr


HANDLES_INTERRUPTS = """
import signal, sys, isthmus
signal.signal(signal.SIGINT, lambda *_: None)
print(isthmus.load(sys.argv[1]).LATE)
"""


@pytest.fixture
def stalled_import(project):
    """A host in a group of its own, and the pipe that its importer is reading."""
    os.mkfifo(project.folder / "late.h")
    header = project.write("a.h", 'enum { LATE =\n#include "late.h"\n};')
    with (
        subprocess.Popen(
            [sys.executable, "-c", HANDLES_INTERRUPTS, project.folder / header],
            env=harness.environment(preload=True, ASAN_OPTIONS="detect_leaks=0"),
            stdout=subprocess.PIPE,
            start_new_session=True,
        ) as host,
        open(project.folder / "late.h", "w") as pipe,
    ):
        yield host, pipe


def test_an_interrupt_that_the_host_handles_spares_the_import(stalled_import):
    host, pipe = stalled_import
    os.killpg(host.pid, signal.SIGINT)
    pipe.write("7")
    pipe.close()
    assert host.stdout.read() == b"7\n"


def test_the_importer_ends_with_its_host(stalled_import):
    host, pipe = stalled_import
    host.kill()
    watch = select.poll()
    watch.register(pipe, select.POLLERR)
    assert watch.poll(60_000)
