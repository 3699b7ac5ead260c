"""Too little memory, a cache that cannot be written, and a current folder full of libraries."""

import harness
import pytest
from bad_input.mishaps import CLI, LOADERS, SOURCE, cli_with, limited

ANSWER = "extern fn answer() -> c_int"
needs_a_cap = pytest.mark.skipif(
    harness.SANITIZER is not None, reason="a sanitizer cannot start under a memory cap"
)


@pytest.fixture(scope="module")
def huge(tmp_path_factory):
    path = tmp_path_factory.mktemp("huge") / "huge.ffi"
    parameters = ",".join(f"a{index}:u8" for index in range(1000))
    path.write_text("".join(f"extern fn f{index}({parameters})\n" for index in range(5000)))
    return path


@needs_a_cap
@pytest.mark.parametrize("command", [["check"], ["manifest"], ["explain"], ["call", "f0"]])
def test_a_command_that_runs_out_of_memory_says_so(huge, command):
    finished = limited("-d 100000", [CLI, command[0], huge, *command[1:]])
    assert finished.returncode == 1 and "MemoryError" in finished.stderr, finished.stderr


@needs_a_cap
@pytest.mark.parametrize("host", LOADERS)
def test_a_load_that_runs_out_of_memory_raises(huge, host):
    # For compiled code, Node.js 26 reserves more than the cap as it starts.
    finished = limited("-d 300000", LOADERS[host], FILE=huge, NODE_OPTIONS="--jitless")
    said = harness.output_of(finished)
    assert "memory" in said.lower()


def test_a_read_only_cache_serves_what_it_has_and_says_why_it_takes_no_more(project, native):
    project.native("libanswer.a", "int answer(void) { return 42; }")
    project.write("a.ffi", f"// @link: ./libanswer.a\n{ANSWER}")
    project.write("a.h", "static inline int answer(void) { return 42; }")
    options = {"cwd": project.folder, "ISTHMUS_CACHE": project.folder / "cache"}
    for words in (["call", "a.ffi", "answer"], ["import", "a.h", "--shims", "-o", "b.ffi"]):
        refused = cli_with(native(SOURCE), {"READ_ONLY": 1}, *words, **options)
        assert refused.returncode == 1
        assert "Read-only file system\nhelp: set ISTHMUS_CACHE" in refused.stderr
        expected = harness.output_of(harness.cli(*words, **options))
        served = cli_with(native(SOURCE), {"READ_ONLY": 1}, *words, **options)
        assert harness.output_of(served) == expected


@pytest.mark.parametrize("host", LOADERS)
def test_nothing_in_the_current_folder_is_taken_unless_it_is_named(project, host):
    for name in ["libstray.so", "libstray.so.1", "libstray.a", "libheld.a"]:
        project.native(f"here/{name}", "int answer(void) { return 42; }")
    project.write("here/stray.ffi", f"// @link: ./libstray.so\n{ANSWER}")
    project.write("here/stray/pack.toml", '[library]\nid = "stray"')
    project.write("libscript.so", "INPUT(libstray.so)")

    def said(file):
        run = getattr(harness, host)
        strays = {"LD_LIBRARY_PATH": ":.:./", "ISTHMUS_PATH": ":"}
        return harness.output_of(
            run(*LOADERS[host][1:], cwd=project.folder / "here", FILE=file, **strays)
        )

    for name in ["stray", "libstray.so.1", "libheld.a", "./libstray.so", "./libscript.so"]:
        file = project.write("a.ffi", f"// @link: {name}\n{ANSWER}")
        assert "cannot find library" in said(file), name
    assert "no ready-made library" in said("stray")
    assert "no ready-made library" in said(project.write("a.ffi", 'use "stray"'))
    assert said("./stray.ffi") == "42\n"
