"""`map` in Node, in Lua, in a built program and through the C API."""

from pathlib import Path

import harness
import pytest
from harness import BUILD, CC, ROOT, SANITIZE, cli, output_of
from packs.pack_tools import PROBE, value_of

HERE = Path(__file__).parent


@pytest.mark.threads
def test_node(rows_file, engine):
    words = ["--test-reporter=tap", HERE / "map.test.js"]
    report = output_of(harness.node_with_gc(*words, ROWS=rows_file))
    assert "\n# fail 0\n" in report
    assert "\n# pass 0\n" not in report


@pytest.mark.threads
def test_lua(rows_file, engine):
    assert output_of(harness.lua(HERE / "map.lua", rows_file)) == "done\n"


def test_a_built_program(rows_file, tmp_path):
    declarations = tmp_path / "rows.ffi"
    declarations.write_text(rows_file.read_text().partition("extern fn missing")[0])
    output_of(cli("build", HERE / "map.lua", declarations, "-o", tmp_path / "app"))
    assert output_of(harness.run([tmp_path / "app", "rows.ffi"], preload=False)) == "done\n"


@pytest.fixture(scope="module")
def embedder(tmp_path_factory):
    program = tmp_path_factory.mktemp("embedder") / "embedder"
    options = ["-std=c99", "-Wall", "-Werror", f"-I{ROOT / 'include'}", *SANITIZE, "-o", program]
    linked = [BUILD / "lib/libisthmus.so", f"-Wl,-rpath,{BUILD / 'lib'}"]
    output_of(harness.run([CC, *options, HERE / "embedder.c", *linked], preload=False))
    return program


@pytest.mark.threads
def test_the_c_api(embedder, rows_file, engine):
    assert output_of(harness.run([embedder, rows_file], preload=False)) == "done\n"


@pytest.mark.parametrize(
    ("host", "expression"),
    [("node", "isthmus.map(lib.halve, [2, 8])[1]"), ("lua", "isthmus.map(lib.halve, {2, 8})[2]")],
)
def test_a_packs_typed_binding(host, expression):
    assert value_of(host, [PROBE], expression) == "4"


def test_a_policy_refuses_an_unsafe_function_here_too(rows_file, tmp_path):
    script = tmp_path / "confined.lua"
    script.write_text("""
        local isthmus = require("isthmus")
        local lib = isthmus.load(arg[1])
        local _, refusal = pcall(isthmus.map, lib.unsafe.raw_add, { 1 }, 2)
        print(isthmus.map(lib.add, { 1 }, 2)[1], refusal.kind)""")
    finished = cli("run", "--sandbox", "--allow", rows_file, script, rows_file)
    assert output_of(finished) == "3\tPolicyError\n"


def test_a_generated_package(tmp_path):
    declarations = tmp_path / "rows.ffi"
    declarations.write_text("// @link: m\nextern fn hypot(x: f64, y: f64) -> f64")
    output_of(cli("gen", "python", declarations, "-o", tmp_path / "sdk", "--name", "rows"))
    script = "import isthmus, rows; print(list(isthmus.map(rows.hypot, [3, 0], 4)))"
    assert output_of(harness.python("-c", script, cwd=tmp_path / "sdk")) == "[5.0, 4.0]\n"
