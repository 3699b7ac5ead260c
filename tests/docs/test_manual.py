"""The manual's examples run, and its links lead somewhere."""

import os
import re

import pytest
from builder.project import SANITIZE, Project
from docs.manual import PAGES, block_of, blocks_of
from harness import BUILD, ROOT, cli, lua, node, output_of, python

HOSTS = {"python": python, "lua": lua, "js": node}
# Their blocks need one another. tests/packs runs those of packs.md.
TESTED_WHOLE = ("tutorial", "app-libraries", "packs")


def examples():
    for page in (page for page in PAGES if page not in TESTED_WHOLE):
        for number, (language, source) in enumerate(blocks_of(page, "ffi|json|python|lua|js")):
            yield pytest.param(language, source, id=f"{page}-{number}")


@pytest.mark.parametrize(("language", "source"), list(examples()))
def test_an_example_runs(language, source, tmp_path, url):
    is_module = language == "js" and source.startswith("import ")
    path = tmp_path / f"example.{'mjs' if is_module else language}"
    if language == "python" and "import isthmus" not in source:
        source = "import isthmus\n" + source
    source = source.replace("https://example.com", url)
    assert not re.search(r"https?://", source.replace(url, "")), "it would use the network"
    path.write_text(source)
    if language in HOSTS:
        # `import` does not search NODE_PATH.
        (tmp_path / "node_modules").symlink_to(BUILD / "node")
        output_of(HOSTS[language](path, cwd=tmp_path, no_proxy="*"))
    else:
        output_of(cli("check", path))


@pytest.fixture
def checkout(tmp_path):
    """What the manual's commands find around them."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "build").symlink_to(BUILD)
    return Project(tmp_path)


def shell(checkout, script):
    return checkout.run("bash", "-ec", script, PATH=f"{BUILD / 'bin'}:{os.environ['PATH']}")


@pytest.mark.parametrize(
    ("page", "start"),
    [
        ("executables", "isthmus build examples/"),
        ("importing", "isthmus import sqlite3.h"),
        ("importing", "isthmus import zlib.h"),
        ("osprey", "build/bin/isthmus run"),
    ],
)
def test_commands_that_need_only_a_checkout_run(checkout, page, start):
    shell(checkout, block_of(page, "sh", start))


def test_a_call_prints_what_is_shown(checkout):
    command, _, shown = block_of("command-line", "", "$ isthmus call").partition("\n")
    assert shell(checkout, command.removeprefix("$ ")) == shown


def test_the_app_library_links_and_runs(checkout):
    for name in ("calc.ffi", "calc.lua", "host.c"):
        checkout.write(name, block_of("app-libraries", name.partition(".")[2]))
    commands = block_of("app-libraries", "sh", "isthmus build")
    shell(checkout, commands.replace("\ncc ", f"\ncc {' '.join(SANITIZE)} "))
    assert checkout.run("./a.out") == "adding\n"


def test_the_fragments_of_c_compile(checkout):
    shell(checkout, "isthmus gen c sqlite -o sdk")
    checkout.write(
        "fragments.c",
        f"""#include <isthmus/isthmus.h>
        #include "sqlite_sdk.h"
        void policy(isthmus_runtime* runtime) {{ {block_of("policy", "c")} }}
        void sdk(isthmus_library* library, sqlite_Stmt query) {{ {block_of("sdks", "c")} }}""",
    )
    checkout.run("cc", "-fsyntax-only", "-Werror", "-Isdk", f"-I{ROOT / 'include'}", "fragments.c")


def test_the_tutorial_works_from_top_to_bottom(tmp_path):
    blocks = blocks_of("tutorial", "sh|ffi|python|lua|js")
    assert {language for language, _ in blocks} == {"sh", "ffi", "python", "lua", "js"}
    for language, source in blocks:
        if language == "sh":
            output_of(cli(*source.removeprefix("isthmus").split(), cwd=tmp_path))
        elif language == "ffi":
            (tmp_path / source.split()[1]).write_text(source)
        else:
            (path := tmp_path / f"step.{language}").write_text(source)
            output_of(HOSTS[language](path, cwd=tmp_path))
    count = "import isthmus; print(isthmus.load('glob.ffi').glob('*.ffi').count)"
    assert output_of(python("-c", count, cwd=tmp_path)) == "3\n"


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_each_link_leads_to_a_file(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    targets = re.findall(r"\]\((?!https:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
