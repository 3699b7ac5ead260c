"""examples/pack, built outside the tree by another compiler, and as the manual shows it."""

import shutil

import harness
import pytest
from docs.manual import block_of
from ownership.hosts import each_host
from packs.pack_tools import INCLUDE, value_of

EXAMPLE = harness.ROOT / "examples" / "pack"
USES = {
    "python": '(t := lib.Tally("Fruit")).add("fig") + t.add("fig"), t.report() or ""',
    "node": '(t = new lib.Tally("Fruit")).add("fig") + t.add("fig"), t.report() ?? ""',
    "lua": '(function(t) local n = t:add("fig") + t:add("fig"); t:report(); return n end)'
    '(lib.Tally.new("Fruit"))',
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside") / "pack"
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("build"))
    for words in (
        ["-B", "build", "-G", "Ninja", f"-DISTHMUS_INCLUDE={INCLUDE}"],
        ["--build", "build"],
    ):
        harness.output_of(
            harness.run(["cmake", *words], preload=False, cwd=folder, CXX="clang++-19")
        )
    return folder


@each_host
def test_it_runs_with_its_module_and_without(host, built, tmp_path):
    assert value_of(host, [built], USES[host]) == "Fruit: 1 words\n3"
    assert value_of(host, [built], "lib.percent(1, 4)") == "25"
    unbuilt = shutil.copytree(built, tmp_path / "pack", ignore=shutil.ignore_patterns("build"))
    assert value_of(host, [unbuilt], "lib.percent(1, 4)") == "25"


@pytest.mark.parametrize("name", ["pack.toml", "tally.cpp", "src/tally.py"])
def test_the_manual_shows_it_as_it_is(name):
    assert (EXAMPLE / name).read_text() in (harness.ROOT / "docs" / "packs.md").read_text()


def test_the_manuals_use_of_it_runs(built, tmp_path):
    (tmp_path / "examples").symlink_to(built.parent)
    source = "import isthmus\n" + block_of("packs", "python", "lib = ")
    assert harness.output_of(harness.python("-c", source, cwd=tmp_path)) == "Fruit: 1 words\n"


MISTAKES = {
    "[](Call&, float) {}": "a dynamic binding takes bool",
    "[](auto) {}": "a lambda with no `auto` parameter",
    "[](Call&) { return std::vector<char>(); }": "give text as a std::string",
    "[](Call&) { return Value::string(std::string()); }": "deleted function",
    '[]() -> Expected<bool> { return "no"; }': "bool, const char",
    "[]() -> Expected<int> { return 0.5; }": "int, double",
    "[]() -> Expected<std::string_view> { return std::string(); }": "viewed after its end",
}


def test_a_mistake_in_a_binding_does_not_compile_and_says_why():
    added = "".join(f'all.add("a.f", {function});\n' for function in MISTAKES)
    source = "#include <isthmus/pack.hpp>\nusing namespace isthmus::pack;\n"
    source += f"ISTHMUS_PACK(all) {{{added}}}"
    command = ["clang++-19", "-std=c++20", "-fsyntax-only", f"-I{INCLUDE}", "-xc++", "-"]
    errors = harness.run(command, preload=False, stdin=source).stderr
    assert [reason for reason in MISTAKES.values() if reason not in errors] == []
    assert errors.count("error:") == len(MISTAKES)
