"""The Lua host, in the stock interpreter and in `isthmus run`."""

import re
from functools import cache, partial
from pathlib import Path

import harness
import pytest
from corpus.fixture_library import link_line

HERE = Path(__file__).parent
INTERPRETERS = {"stock": harness.lua, "embedded": partial(harness.cli, "run")}
HABITS = re.findall(r'^case\("(.+?)",', (HERE / "habits.lua").read_text(), re.MULTILINE)
on_each_interpreter = pytest.mark.parametrize("interpreter", INTERPRETERS)


@pytest.fixture(scope="module")
def declarations(native, tmp_path_factory):
    path = tmp_path_factory.mktemp("lua") / "fixture.ffi"
    path.write_text(link_line(native) + (HERE / "fixture.ffi").read_text())
    return path


@cache
def run_habits(interpreter, declarations):
    return INTERPRETERS[interpreter](HERE / "habits.lua", declarations)


@on_each_interpreter
@pytest.mark.parametrize("name", HABITS)
def test_habit(declarations, interpreter, name):
    finished = run_habits(interpreter, declarations)
    outcomes = dict(line.split("\t", 1) for line in finished.stdout.splitlines())
    assert outcomes.get(name) == "ok", outcomes.get(name, finished.stderr)


@on_each_interpreter
def test_the_state_closes_cleanly_after_them(declarations, interpreter):
    finished = run_habits(interpreter, declarations)
    assert (finished.returncode, finished.stderr) == (0, "")


FINALIZER = """
    Late = setmetatable({}, { __gc = function()
      local task = Lib.Task({ apply = function(x) return Lib.add(x, 1) end, argument = 40 })
      io.write(Lib.apply_int(math.abs, -1) + Lib.run_task(task))
    end })
"""
LOAD = 'Lib = require("isthmus").load(arg[1])'


@on_each_interpreter
@pytest.mark.parametrize(
    "script",
    [
        pytest.param(LOAD + FINALIZER, id="made after the module"),
        pytest.param(LOAD + FINALIZER + "os.exit(true, true)", id="os.exit"),
    ],
)
def test_a_finalizer_calls_c_while_the_state_closes(declarations, interpreter, script):
    finished = INTERPRETERS[interpreter]("-", declarations, stdin='warn("@on")' + script)
    assert (harness.output_of(finished), finished.stderr) == ("42", "")


@on_each_interpreter
def test_a_finalizer_older_than_the_module_can_call_but_make_no_callback(declarations, interpreter):
    older = "Old = setmetatable({}, { __gc = function() io.write(Lib.add(40, 2)) end })"
    script = 'warn("@on")' + older + FINALIZER + LOAD
    finished = INTERPRETERS[interpreter]("-", declarations, stdin=script)
    assert harness.output_of(finished) == "42"
    assert "ClosedError: the Lua state is closing" in finished.stderr


@on_each_interpreter
def test_a_script_can_exit_from_inside_a_callback(declarations, interpreter):
    script = LOAD + "Lib.apply_int(function() os.exit(7) end, 1)"
    finished = INTERPRETERS[interpreter]("-", declarations, stdin=script)
    assert (finished.returncode, finished.stderr) == (7, "")


@pytest.mark.parametrize("tier", ["fast", "general"])
def test_running_out_of_memory_at_any_point_raises_and_harms_nothing(native, declarations, tier):
    allocator = native(HERE / "failing_allocator.c")
    finished = harness.lua(HERE / "out_of_memory.lua", declarations, allocator, ISTHMUS_TIER=tier)
    assert (harness.output_of(finished), finished.stderr) == ("18\n", "")


@pytest.mark.parametrize("tier", ["fast", "general"])
def test_running_out_of_memory_never_jumps_over_c(native, tier):
    allocator = native(HERE / "failing_allocator.c")
    finished = harness.lua(HERE / "no_jumps.lua", allocator, ISTHMUS_TIER=tier)
    assert harness.output_of(finished) == "4\n"
    assert all(line.endswith("not enough memory") for line in finished.stderr.splitlines())


def test_another_lua_is_told_which_one_is_needed():
    script = 'print(select(2, pcall(require, "isthmus")))'
    finished = harness.run(["luajit", "-e", script], preload=True)
    assert "isthmus needs Lua 5.4" in harness.output_of(finished)
