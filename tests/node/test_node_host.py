"""Runs this folder's JavaScript tests, and a TypeScript program against the package's types."""

import shutil
from pathlib import Path

import harness
import pytest
from harness import output_of

HERE = Path(__file__).parent
TOOLS = harness.ROOT / "build/npm/tools/node_modules"


@pytest.fixture
def run(native):
    def run_tests(name, *flags, **settings):
        words = ["--test-reporter=tap", *flags, HERE / f"{name}.test.js"]
        fixture = native(HERE / "fixture.c")
        report = output_of(harness.node_with_gc(*words, FIXTURE=fixture, **settings))
        assert "\n# fail 0\n" in report
        assert "\n# pass 0\n" not in report

    return run_tests


@pytest.mark.parametrize("tier", ["fast", "general"])
@pytest.mark.parametrize("name", ["values", "memory"])
def test_the_package(run, name, tier):
    run(name, ISTHMUS_TIER=tier)


MANNERS = {
    "usual": [],
    "no_generated_code": ["--disallow-code-generation-from-strings"],
    "unknown_engine": ["--require", HERE / "unknown_engine.js"],
}


@pytest.mark.parametrize("manner", MANNERS)
@pytest.mark.parametrize("name", ["tiers", "copies"])
def test_the_tiers_agree(run, name, manner):
    run(name, *MANNERS[manner])


@pytest.mark.parametrize("name", ["values", "memory"])
def test_node_api_serves_an_unknown_engine(run, name):
    run(name, *MANNERS["unknown_engine"])


@pytest.mark.threads
def test_threads_and_workers(run):
    run("threads")


def test_a_typescript_program_is_checked_and_runs(tmp_path):
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules/isthmus").symlink_to(harness.BUILD / "node/isthmus")
    shutil.copy(HERE / "usage.mts", tmp_path)
    options = ["--strict", "--module", "node20", "--target", "es2022"]
    options += ["--typeRoots", TOOLS / "@types", "--types", "node", "usage.mts"]
    output_of(harness.run([TOOLS / ".bin/tsc", *options], preload=False, cwd=tmp_path))
    assert output_of(harness.node(tmp_path / "usage.mjs")) == "907060870 1,2 1 true\n"
