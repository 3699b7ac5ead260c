"""The Lua modules that a script requires, built into either product."""

import shutil

import harness
import pytest

START = '#include "calc.h"\nint main(void) { return calc_main(); }\n'
LIBRARY = ["--target", "linux-lib", "-o", "libcalc.a"]
SOURCES = {
    "src/main.lua": """print(require "text.words", require("shapes"), (require "far"))
        print(select(2, pcall(require("fault"))))""",
    "src/text/words.lua": 'return ... .. "+" .. require("shapes")',
    "src/shapes/init.lua": 'return "shapes"',
    "src/fault.lua": '\nreturn function() error("raised") end',
    "src/../other/far.lua": 'return "far"',
}


@pytest.mark.parametrize("options", [["-o", "app"], LIBRARY, [*LIBRARY, "--sandbox"]])
def test_modules_run_without_their_files(project, options):
    for name, text in SOURCES.items():
        project.write(name, text)
    project.build("src/main.lua", *SOURCES, *options)
    for folder in ["src", "other"]:
        shutil.rmtree(project.folder / folder)
    is_program = "app" in options
    lines = project.run("./app").splitlines() if is_program else project.host(START, "libcalc.a")
    assert lines == ["text.words+shapes\tshapes\tfar", "src/fault.lua:2: raised"]


def test_a_module_is_found_however_it_is_required(project):
    script = 'print((require "own/a"), (require "pack.init"), (require "b.x"), (require "c.x"))'
    files = ["bin/own/a.lua", "bin/pack/init.lua", "lib/b/x.lua", "lib/c/x.lua"]
    for name in files:
        project.write(name, f'return "{name}"')
    project.write("bin/main.lua", script)
    project.build("bin/main.lua", *files, "-o", "app", "--sandbox")
    assert project.run("./app").split() == files


def test_the_build_names_each_module_that_is_left_out(project):
    script = """require "isthmus" require("string") require'inside' -- require "comment"
        pcall(require, "optional") my_require("other") require ("first")"""
    project.write("inside.lua", "return require('second')")
    words = [project.write("main.lua", script).name, "inside.lua", *LIBRARY]
    finished = harness.cli("build", *words, cwd=project.folder)
    assert finished.returncode == 0
    assert [line.split(" is not built in")[0] for line in finished.stderr.splitlines()[::2]] == [
        'inside.lua: warning: the module "second"',
        'main.lua: warning: the module "first"',
    ]


@pytest.mark.parametrize(
    ("modules", "text", "cause"),
    [
        (["a.lua", "a/init.lua"], "", 'a/init.lua: error: there is already a module "a"'),
        (["isthmus.lua"], "", 'already a module "isthmus"'),
        (["a.lua"], "\nreturn +", "a.lua:2:"),
    ],
)
def test_a_faulty_module_fails_the_build(project, modules, text, cause):
    for name in modules:
        project.write(name, text)
    assert cause in project.refusal(project.write("main.lua", ""), *modules, "-o", "app")
