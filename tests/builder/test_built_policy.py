"""`--no-ffi`, `--sandbox` and `--allow`: at build time, and inside what is built."""

import re

import pytest

TWO = "extern fn abs(x: c_int) -> c_int\nextern fn rand() -> c_int\n"
ATTEMPT = """local isthmus = require("isthmus")
    local function try(name, ...)
      local ok, value, fault = pcall(...)
      local text = tostring(ok and (value or fault) or value)
      print(name, text:match("%u%a+Error") or "done")
    end
"""
WAYS_OUT = {
    "open": 'io.open, "made", "w"',
    "output": 'io.output, "made"',
    "lines": 'io.lines, "app.lua"',
    "popen": 'io.popen, "true"',
    "execute": 'os.execute, "true"',
    "remove": 'os.remove, "made"',
    "getenv": 'os.getenv, "PATH"',
    "dofile": 'dofile, "module.lua"',
    "require": 'require, "module"',
    "loadlib": 'package.loadlib, "libc.so.6", "abs"',
    "debug": "debug.getregistry",
}
TRY_WAYS_OUT = ATTEMPT + "".join(f'try("{name}", {call})\n' for name, call in WAYS_OUT.items())
START = '#include "calc.h"\nint main(void) { return calc_main(); }\n'


def outcomes(lines):
    return dict(line.split("\t") for line in lines)


@pytest.mark.parametrize("target", [[], ["--target", "linux-lib"]])
@pytest.mark.parametrize("option", [["--no-ffi"], ["--sandbox"], ["--allow", "other.ffi"]])
def test_each_extern_is_refused_before_any_tool_runs(project, recorder, option, target):
    project.write("a.ffi", TWO)
    project.write("b.osp", "extern fn labs(x: int) -> int")
    project.write("other.ffi", "")
    words = [project.write("app.lua", ""), "a.ffi", "b.osp", "-o", "app", *option, *target]
    message = project.refusal(*words, CC=recorder.add("cc", ""))
    refused = re.findall(f"error: the extern `(\\w+)` is refused by `{option[0]}`", message)
    assert refused == ["abs", "rand", "labs"]
    assert recorder.calls() == []


def test_a_file_that_an_allowed_one_uses_needs_its_own_allow(project):
    project.write("a.ffi", 'use "b.ffi"')
    project.write("b.ffi", TWO)
    script = project.write("app.lua", 'print(require("isthmus").load("b.ffi").abs(-1))')
    words = [script, "a.ffi", "-o", "app", "--allow", "a.ffi"]
    assert "`abs` is refused" in project.refusal(*words)
    project.build(*words, "--allow", "b.ffi")
    assert project.run("./app") == "1\n"


def test_a_program_without_ffi_keeps_its_files_and_declares_no_extern(project):
    script = f"""{ATTEMPT}
        try("types", isthmus.load, "a.ffi")
        try("declare", isthmus.declare, "extern fn rand() -> c_int")
        try("unsafe", isthmus.unsafe.pointer, 8)
        try("open", io.open, "app")"""
    app = project.program(script, "--no-ffi", a="struct P { x: f64 }")
    assert outcomes(project.run(app).splitlines()) == {
        "types": "done",
        "declare": "PolicyError",
        "unsafe": "PolicyError",
        "open": "done",
    }


@pytest.mark.parametrize("sandbox", [[], ["--sandbox"]])
def test_a_program_has_what_was_allowed_without_unsafe(project, sandbox):
    script = f"""{ATTEMPT}
        local a = isthmus.load("a.ffi")
        try("allowed", a.abs, -1)
        try("unsafe function", a.unsafe.srand, 1)
        try("unsafe memory", isthmus.unsafe.pointer, 8)
        try("declare", isthmus.declare, "extern fn abs(x: c_int) -> c_int")
        try("other", isthmus.load, "b.ffi")"""
    declarations = TWO + "unsafe extern fn srand(seed: c_uint)"
    app = project.program(script, "--allow", "a.ffi", *sandbox, a=declarations)
    (project.folder / "a.ffi").rename(project.folder / "b.ffi")
    assert outcomes(project.run(app).splitlines()) == {
        "allowed": "done",
        "unsafe function": "PolicyError",
        "unsafe memory": "PolicyError",
        "declare": "PolicyError",
        "other": "PolicyError" if sandbox else "DeclarationError",
    }


@pytest.mark.parametrize("product", ["executable", "library"])
def test_the_sandbox_holds_inside(project, product):
    script = TRY_WAYS_OUT + 'try("chunk", load, string.dump(try), "chunk", "b")\n'
    script += 'try("text", load, "return 1")'
    project.write("module.lua", "return 1")

    def run(*options):
        if product == "executable":
            return outcomes(project.run(project.program(script, *options)).splitlines())
        project.write("app.lua", "")
        project.library("calc", script, "", *options)
        return outcomes(project.host(START, "libcalc.a"))

    confined = run("--sandbox")
    assert confined.pop("text") == "done"
    assert confined == dict.fromkeys([*WAYS_OUT, "chunk"], "PolicyError")
    assert not (project.folder / "made").exists()
    assert set(run().values()) == {"done"}


def test_a_sandboxed_library_cannot_end_the_application(project):
    project.library("calc", ATTEMPT + 'try("exit", os.exit, 3)', "", "--sandbox")
    assert project.host(START, "libcalc.a") == ["exit\tPolicyError"]


def test_a_sandboxed_library_calls_what_was_allowed(project):
    script = 'print(require("isthmus").load("calc.ffi").abs(-4))'
    project.library("calc", script, TWO, "--sandbox", "--allow", "calc.ffi")
    assert project.host(START, "libcalc.a") == ["4"]
