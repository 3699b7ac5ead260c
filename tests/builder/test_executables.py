"""`isthmus build` with no target: what the program holds, and how it runs."""

import os
import platform
import re
import shutil
import subprocess

import harness
import pytest
from corpus.fixture_library import link_line

ABS = "extern fn abs(x: c_int) -> c_int"
LOAD = 'local isthmus = require("isthmus")\nlocal a = isthmus.load("a.ffi")\n'


def test_it_runs_with_neither_file_and_with_no_installation(project, tmp_path_factory):
    project.program("#!/usr/bin/env lua\n" + LOAD + "print(a.abs(-3), arg[0], #arg, ...)", a=ABS)
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    shutil.move(project.folder / "app", elsewhere)
    for name in ("app.lua", "a.ffi"):
        (project.folder / name).unlink()
    (elsewhere / "a.ffi").write_text("not the file that it was built with")
    finished = harness.run(["./app", "--help", ""], preload=False, cwd=elsewhere, LUA_CPATH="")
    assert harness.output_of(finished) == "3\t./app\t2\t--help\t\n"
    assert str(harness.BUILD) not in project.run("readelf", "-d", elsewhere / "app")


def test_errors_and_statuses_are_those_of_run(project):
    app = project.program(LOAD + "if ... then os.exit(7) end\na.abs(2^31)", a=ABS)
    built, run = project.start(app), harness.cli("run", "app.lua", cwd=project.folder)
    assert (built.returncode, built.stderr) == (1, run.stderr)
    assert "app.lua:4: OverflowError" in built.stderr
    assert project.start(app, "exit").returncode == 7


def test_load_finds_each_file_by_its_path_or_its_name(project):
    project.write("one/a.ffi", "const WHICH = 1")
    project.write("two/a.ffi", "const WHICH = 2")
    project.write("two/b.ffi", 'use "../c.ffi"\nconst WHICH = 3')
    project.write("c.ffi", "const USED = 4")
    project.write(
        "app.lua",
        """for _, name in ipairs(arg) do
             local ok, lib = pcall(require("isthmus").load, name)
             print(ok and (lib.WHICH or lib.USED or lib.FINISH) or lib.kind)
           end""",
    )
    project.build("app.lua", "./one/a.ffi", "two/a.ffi", "two/b.ffi", "zlib", "-o", "app")
    names = ["one/a.ffi", "/x/two/a.ffi", "a.ffi", "b.ffi", "./b.ffi", "ab.ffi", "c.ffi", "zlib"]
    absent = "DeclarationError"
    assert project.run("./app", *names).split() == ["1", "2", absent, "3", "3", absent, "4", "4"]


def test_what_was_not_built_in_is_refused_with_the_way_out(project):
    project.write("b.ffi", ABS)
    script = f"""{LOAD}
        print(select(2, pcall(isthmus.load, "b.ffi")))
        print(select(2, pcall(isthmus.declare("{ABS}").abs, 1)))
        print(isthmus.sizeof(isthmus.declare("struct P {{ x: f64, y: u8 }}").P))"""
    load, advice, declare, size = project.run(project.program(script, a=ABS)).splitlines()
    assert re.search('DeclarationError: b.ffi.*not built into.*"a.ffi"', load)
    assert "isthmus build" in advice
    assert re.search("UnsupportedError: abs.*isthmus build", declare)
    assert size == "16"


def test_a_handle_passes_between_files_and_a_manifest_is_one_of_them(project):
    project.write("file.ffi", "handle File free(fclose)\nextern fn tmpfile() -> owned File")
    project.write("tell.ffi", 'use "file.ffi"\nextern fn ftell(file: File) -> c_long')
    harness.output_of(harness.cli("manifest", "tell.ffi", "-o", "tell.json", cwd=project.folder))
    script = """local load = require("isthmus").load
        local file <close> = load("file.ffi").tmpfile()
        print(load("tell.ffi").ftell(file), load("tell.json").ftell(file))"""
    project.build(project.write("app.lua", script), "tell.ffi", "tell.json", "-o", "app")
    assert project.run("./app") == "0\t0\n"


def test_undeclared_release_functions_are_linked_and_run(project):
    source = r"""#include <stdio.h>
        char* text(void) { return "text"; }
        char* (*maker(void))(void) { return text; }
        void drop_text(char* text) { printf("dropped %s\n", text); }
        short slot(void) { return -7; }
        void drop_slot(short slot) { printf("dropped %d\n", slot); }"""
    project.native("libowner.so", source)
    declarations = """// @link: ./libowner.so
        handle Slot: i16 free(drop_slot)
        extern fn slot() -> owned Slot
        extern fn maker() -> fn() -> owned(drop_text) string"""
    app = project.program(LOAD + "a.maker()()\nlocal slot = a.slot()", a=declarations)
    assert project.run(app).splitlines() == ["dropped text", "dropped -7"]


def test_the_sqlite_example_is_the_same_built(project):
    script = harness.ROOT / "examples" / "word_counts.lua"
    project.build(script, "sqlite", "-o", "app")
    assert project.run("./app") == harness.output_of(harness.cli("run", script))


def test_it_loads_modules_written_in_c(project):
    source = """int lua_pushinteger(void*, long long);
        int luaopen_seven(void* state) { lua_pushinteger(state, 7); return 1; }"""
    project.native("seven.so", source)
    app = project.program('local name = "seven" print((require(name)))')
    assert project.run(app, LUA_CPATH="./?.so") == "7\n"


def test_generated_code_has_landing_pads_if_the_compiler_guards_branches(project):
    pad, guard = {
        "x86_64": ("endbr64", "-fcf-protection"),
        "aarch64": ("bti", "-mbranch-protection=standard"),
    }[platform.machine()]
    script = project.write("app.lua", LOAD + "print(a.abs(-2))")
    project.build(script, project.write("a.ffi", ABS), "-o", "app", CC=f"cc {guard}")
    assert project.run("./app") == "2\n"
    listing = project.run("objdump", "--disassemble=isthmus_image_thunks_0", "app")
    assert pad in listing.split("<isthmus_image_thunks_0>:")[1].splitlines()[1]


@pytest.fixture(scope="module")
def denying(native, tmp_path_factory):
    folder = tmp_path_factory.mktemp("denying")
    (folder / "a.ffi").write_text(
        link_line(native)
        + """extern fn deny_write_execute()
        extern fn deny_executable_mappings()
        extern fn ratio(a: c_int, b: c_int) -> f64
        extern fn apply_int(f: scoped fn(x: c_int) -> c_int, x: c_int) -> c_int"""
    )
    script = f"""{LOAD}
        if arg[1] ~= "" then a[arg[1]]() end
        local sum = 0
        for x = 1, arg[2] do sum = sum + a.apply_int(function(y) return x + y end, 0) end
        print(a.ratio(1, 4), math.tointeger(sum))
        for line in io.lines("/proc/self/maps") do
          if line:find("^%S+ ..x. %S+ %S+ 0%s*$") or line:find("memfd") then print(line) end
        end"""
    harness.output_of(harness.cli("build", "-", "a.ffi", "-o", "app", cwd=folder, stdin=script))
    return folder / "app"


@pytest.mark.parametrize(
    ("denial", "callbacks"),
    [("", 70_000), ("deny_write_execute", 70_000), ("deny_executable_mappings", 1024)],
)
def test_no_code_is_made_as_it_runs(denying, denial, callbacks):
    finished = harness.run([denying, denial, callbacks], preload=False, ISTHMUS_BACKEND="jit")
    assert harness.output_of(finished) == f"0.25\t{callbacks * (callbacks + 1) // 2}\n"


def test_with_no_new_mapping_the_callback_past_the_linked_ones_says_why_not(denying):
    finished = harness.run([denying, "deny_executable_mappings", 1025], preload=False)
    assert re.search("UnsupportedError.*apply_int.*built-in callbacks", finished.stderr)


def test_it_holds_no_code_generator_and_no_libffi(denying):
    def marks_in(program):
        symbols = harness.output_of(harness.run(["nm", program], preload=False))
        return {mark for mark in ("Xbyak", "ffi_call", "generate_thunk") if mark in symbols}

    assert {"ffi_call", "generate_thunk"} <= marks_in(harness.BUILD / "bin" / "isthmus")
    # A unity build has them in one object with the rest.
    if not re.search(
        "CMAKE_UNITY_BUILD:.*=(ON|TRUE)", (harness.BUILD / "CMakeCache.txt").read_text()
    ):
        assert marks_in(denying) == set()


def test_awkward_text_stays_text(project):
    text = '"\\\n??/*/\u00e9%s{}'
    name = '-a"b ??= \\%s'
    project.write(f"{name}.ffi", 'const TEXT = "\\"\\\\\\n??/*/\u00e9%s{}"')
    project.write(f"{name}.lua", 'io.write(require("isthmus").load(...).TEXT)')
    project.build("-o", f"./{name}", "--", f"{name}.lua", f"{name}.ffi")
    assert project.run(f"./{name}", f"{name}.ffi") == text


def test_the_same_input_gives_the_same_program(project):
    first = (project.folder / project.program(LOAD, a=ABS)).read_bytes()
    assert (project.folder / project.program(LOAD, a=ABS)).read_bytes() == first


def test_a_program_that_is_running_can_be_built_again(project):
    app = project.program("io.read() print(1)")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    variables = harness.environment(preload=False)
    with subprocess.Popen([app], cwd=project.folder, env=variables, **pipes) as old:
        assert project.run(project.program("print(2)")) == "2\n"
        assert old.communicate("\n")[0] == "1\n"


@pytest.mark.parametrize("has_old", [False, True])
@pytest.mark.parametrize(
    ("script", "declarations", "words"),
    [
        ("x = = 1", ABS, "app.lua:1:"),
        ("", "extern fn abs(x: int)", "a.ffi:1:18: error"),
        ("", "extern fn absent()", "undefined reference to `absent'.*a.ffi declares `absent`"),
        ("", "extern var absent: c_int", "a.ffi declares `absent`"),
        ("", "handle H free(absent)", "a.ffi declares `absent`"),
        ("", 'extern fn f() symbol("abs@NO_SUCH_9.9")', "abs@NO_SUCH_9.9"),
        ("", 'extern fn f() symbol("abs\\"); int x; //")', "a.ffi.*not a symbol's name"),
        ("", "extern fn lua_gettop()", "lua_gettop.*runtime"),
        ("", "// @link: no_such_library", "cannot find -lno_such_library"),
    ],
)
def test_a_failure_leaves_the_folder_as_it_was(project, script, declarations, words, has_old):
    project.write("app.lua", script)
    project.write("a.ffi", declarations)
    (project.folder / "scratch").mkdir()
    if has_old:
        project.write("app", "the last build")
    message = project.refusal("app.lua", "a.ffi", "-o", "app", TMPDIR="scratch")
    assert re.search(words, message, re.DOTALL), message
    assert os.listdir(project.folder / "scratch") == []


@pytest.mark.parametrize(
    ("words", "variables", "status", "hint"),
    [
        ("app.lua", {}, 2, "--output"),
        ("app.lua -o folder/", {}, 2, "names no file"),
        ("app.lua -o app --name x", {}, 2, "--target"),
        ("app.lua -o app --target amiga", {}, 2, "android-x64"),
        ("none.lua none.ffi -o app", {}, 1, "none.lua.*none.ffi"),
        ("app.lua -o app.lua", {}, 1, "is an input"),
        ("app.lua a.ffi -o ./a.ffi", {}, 1, "is an input"),
        ("app.lua -o none/app", {}, 1, "cannot write none/app"),
        ("app.lua -o app", {"CC": "no-such-cc"}, 1, "needs `no-such-cc`"),
        ("app.lua -o app", {"TMPDIR": "none"}, 1, "TMPDIR"),
        ("app.lua -o app", {"ISTHMUS_RUNTIMES": "."}, 1, "scripts/build"),
    ],
)
def test_a_wrong_request_says_what_is_wrong(project, words, variables, status, hint):
    project.write("app.lua", "")
    project.write("a.ffi", ABS)
    assert re.search(hint, project.refusal(*words.split(), status=status, **variables), re.DOTALL)


def test_files_that_load_would_confuse_are_refused(project):
    project.write("app.lua", "")
    project.write("a.ffi", "const WHICH = 1")
    project.write("v1/a.ffi", "const WHICH = 2")
    refusal = project.refusal("app.lua", "a.ffi", "v1/a.ffi", "-o", "app")
    assert "could not tell v1/a.ffi from a.ffi" in refusal


def test_a_source_or_a_library_is_never_the_output(project):
    project.write("app.lua", "")
    project.write("a.ffi", "// @link: lib/game.bin")
    project.native("lib/game.bin", "int one;")
    assert "is an input" in project.refusal("app.lua", "a.ffi", "-o", "lib/game.bin")
    for output in ("a.ffi", "libgame.so", "libgame.a"):
        assert f"{output} cannot name an executable" in project.refusal("app.lua", "-o", output)
