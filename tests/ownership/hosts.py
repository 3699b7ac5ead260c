"""Runs a scenario, written once in Python, in each host.

A scenario names what it needs: `lib` (the ledger), `sqlite`, `z`, or `folder` (a path to write in).
Once it has returned, all that it made in the ledger must have been freed, without a fault.
"""

import ast
import functools
import gc
import inspect
import os
import shutil
import sys
import tempfile
from pathlib import Path

import harness
import pytest
from ownership import scenario, to_lua

HERE = Path(__file__).parent
HOSTS = ["python", "lua"]
# Each of these lines reads the same in both languages.
LIBRARIES = {
    "lib": "open_ledger()",
    "sqlite": 'isthmus.load("sqlite")',
    "z": 'isthmus.load("zlib")',
}

each_host = pytest.mark.parametrize("host", HOSTS)


@functools.cache
def build_ledger():
    """The folder lasts as long as the cached result."""
    folder = tempfile.TemporaryDirectory()
    harness.compile_library(HERE / "ledger.c", folder.name, [HERE / "ledger_threads.c"])
    shutil.copy(HERE / "ledger.ffi", folder.name)
    os.environ["LEDGER_FOLDER"] = folder.name
    return folder


@functools.cache
def definitions_in(path):
    named = {}
    for node in ast.parse(Path(path).read_text()).body:
        match node:
            case ast.FunctionDef(name) | ast.Assign([ast.Name(name)]):
                node.decorator_list = []
                named[name] = node
    return named


def statements_of(function):
    """Its definition, and those of the functions and constants in its file that it leads to."""
    named = definitions_in(inspect.getsourcefile(function))
    needed = [named[function.__name__]]
    for definition in needed:
        used = {node.id for node in ast.walk(definition) if isinstance(node, ast.Name)}
        needed.extend(named[name] for name in used & named.keys() if named[name] not in needed)
    return sorted(needed, key=lambda node: node.lineno)


def run_source(host, source, name="scenario", **options):
    build_ledger()
    if host == "lua":
        return harness.lua(HERE / "scenario.lua", name, stdin=source, **options)
    return harness.python("-", stdin="from ownership.scenario import *\n" + source, **options)


def run_program(host, function, then="", settings=None, **given):
    """Runs a scenario in a process of its own. `then` is a last line in that host's language."""
    statements = statements_of(function)
    is_lua = host == "lua"
    spell = to_lua.literal if is_lua else repr
    arguments = LIBRARIES | {name: spell(value) for name, value in given.items()}
    passed = ", ".join(arguments[name] for name in inspect.signature(function).parameters)
    source = to_lua.translate(statements) if is_lua else "\n".join(map(ast.unparse, statements))
    source += f"\n{function.__name__}({passed})\n{then}"
    return run_source(host, source, inspect.getsourcefile(function), **(settings or {}))


def run_in_lua(function, **given):
    audit = 'collect(); assert_equal(open_ledger().audit(), "")'
    finished = run_program("lua", function, then=audit, **given)
    assert finished.returncode == 0, finished.stderr
    return finished.stderr.splitlines()


def run_in_python(function, **given):
    """In this process, which is the one that LeakSanitizer watches."""
    build_ledger()
    ledger = scenario.open_ledger()
    ledger.start_again()
    scenario.forget_watched()
    arguments = {
        name: given[name] if name in given else eval(LIBRARIES[name], vars(scenario))
        for name in inspect.signature(function).parameters
    }
    reports = []
    hook, sys.unraisablehook = sys.unraisablehook, lambda it: reports.append(repr(it.exc_value))
    gc.freeze()  # So that each collection is quick.
    try:
        function(**arguments)
        scenario.collect()
    finally:
        gc.unfreeze()
        sys.unraisablehook = hook
    assert ledger.audit() == "", ledger.audit()
    return reports


def run(host, function, reports=(), **given):
    """`reports` has a part of each error that is to be reported as uncaught, in order."""
    reported = (run_in_lua if host == "lua" else run_in_python)(function, **given)
    assert len(reported) == len(reports), reported
    for part, report in zip(reports, reported, strict=True):
        assert part in report


def as_test(hosts, function, reports):
    if function is None:
        return lambda function: as_test(hosts, function, reports)

    @pytest.mark.parametrize("host", hosts)
    def test(host, request):
        needs_folder = "folder" in inspect.signature(function).parameters
        given = {"folder": str(request.getfixturevalue("tmp_path"))} if needs_folder else {}
        run(host, function, reports, **given)

    return test


def in_both(function=None, *, reports=()):
    return as_test(HOSTS, function, reports)


def in_python(function=None, *, reports=()):
    """For a scenario that needs all of Python."""
    return as_test(["python"], function, reports)


def check_lua(source):
    """For a scenario that needs all of Lua. Gives its standard error."""
    audit = 'collect(); assert_equal(lib.audit(), "")'
    finished = run_source("lua", f"lib = open_ledger(); (function() {source} end)(); {audit}")
    assert finished.returncode == 0, finished.stderr
    return finished.stderr
