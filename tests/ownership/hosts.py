"""Runs a scenario, written once in Python, in each host.

A scenario names what it needs: `lib` (the ledger), a ready-made library, or `folder` (to write in).
Once it has returned, all that it made in the ledger must have been freed, without a fault.
"""

import ast
import functools
import gc
import inspect
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import harness
import pytest
from ownership import scenario, to_js, to_lua

HERE = Path(__file__).parent
HOSTS = ["python", "lua", "node"]
SPELLINGS = {"python": repr, "lua": to_lua.literal, "node": to_js.literal}
# Each of these lines reads the same in every language.
LIBRARIES = {
    "lib": "open_ledger()",
    "sqlite": 'isthmus.load("sqlite")',
    "z": 'isthmus.load("zlib")',
    **{
        name: f'isthmus.load("{name}")'
        for name in ("cairo", "curl", "libc", "libm", "sodium", "zstd")
    },
}

# For a process that cannot free everything: a forked child, or Node when it ends abruptly.
NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}
AUDITS = {
    "lua": 'collect(); assert_equal(open_ledger().audit(), "")',
    "node": 'await collect(); assert_equal(open_ledger().audit(), "")',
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
    if host == "node":
        return harness.node_with_gc(HERE / "scenario.js", name, stdin=source, **options)
    return harness.python("-", stdin="from ownership.scenario import *\n" + source, **options)


def source_of(host, function):
    """Its definition and all that it leads to, and then the start of a call to it."""
    statements, name = statements_of(function), function.__name__
    if host == "lua":
        return f"{to_lua.translate(statements)}\n{name}"
    if host == "node":
        return f"{to_js.translate(statements, name)}\nawait {name}"
    return "\n".join([*map(ast.unparse, statements), name])


def run_program(host, function, then="", settings=None, **given):
    """Runs a scenario in a process of its own. `then` is a last line in that host's language."""
    arguments = LIBRARIES | {name: SPELLINGS[host](value) for name, value in given.items()}
    passed = ", ".join(arguments[name] for name in inspect.signature(function).parameters)
    source = f"{source_of(host, function)}({passed})\n{then}"
    return run_source(host, source, inspect.getsourcefile(function), **(settings or {}))


def reports_of(finished):
    """The lines on standard error, each with any stack that is indented below it."""
    assert finished.returncode == 0, finished.stderr
    return re.findall(r"^.*\n(?: .*\n)*", finished.stderr, re.MULTILINE)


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


def check_reports(reported, parts):
    """`parts` has a part of each error that is to be reported as uncaught, in order."""
    assert len(reported) == len(parts), reported
    for part, report in zip(parts, reported, strict=True):
        assert part in report


def run(host, function, reports=(), **given):
    if host == "python":
        reported = run_in_python(function, **given)
    else:
        reported = reports_of(run_program(host, function, then=AUDITS[host], **given))
    check_reports(reported, reports)


def as_test(hosts, function, reports):
    if function is None:
        return lambda function: as_test(hosts, function, reports)

    @pytest.mark.parametrize("host", hosts)
    def test(host, request):
        needs_folder = "folder" in inspect.signature(function).parameters
        given = {"folder": str(request.getfixturevalue("tmp_path"))} if needs_folder else {}
        run(host, function, reports, **given)

    return test


def in_each_host(function=None, *, reports=()):
    return as_test(HOSTS, function, reports)


def outside_node(function=None, *, reports=()):
    """For what JavaScript cannot do. A test beside it shows what Node does."""
    return as_test(["python", "lua"], function, reports)


def in_python(function=None, *, reports=()):
    """For a scenario that needs all of Python."""
    return as_test(["python"], function, reports)


def check_lua(source):
    """For a scenario that needs all of Lua. Gives its standard error."""
    program = f"lib = open_ledger(); (function() {source} end)(); {AUDITS['lua']}"
    finished = run_source("lua", program)
    assert finished.returncode == 0, finished.stderr
    return finished.stderr


def check_node(source, reports=()):
    """For a scenario that needs all of JavaScript. It is the body of an `async` function."""
    program = f"await (async (lib) => {{ {source} }})(open_ledger()); {AUDITS['node']}"
    check_reports(reports_of(run_source("node", program)), reports)
