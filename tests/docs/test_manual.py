"""The manual's examples run, and its links lead somewhere."""

import re

import pytest
from harness import BUILD, ROOT, cli, lua, node, output_of, python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WHOLE_PROGRAM_STARTS = ("import ", "local isthmus", "const isthmus")
TUTORIAL = ROOT / "docs" / "tutorial.md"


def blocks_of(page, languages="ffi|python|lua|js"):
    return re.findall(rf"^```({languages})\n(.*?)^```", page.read_text(), re.M | re.S)


def examples():
    for page in PAGES:
        for number, (language, source) in enumerate(blocks_of(page) if page != TUTORIAL else []):
            if language == "ffi" or source.startswith(WHOLE_PROGRAM_STARTS):
                yield pytest.param(language, source, id=f"{page.stem}-{number}")


@pytest.mark.parametrize(("language", "source"), list(examples()))
def test_an_example_runs(language, source, tmp_path):
    is_module = language == "js" and source.startswith("import ")
    path = tmp_path / f"example.{'mjs' if is_module else language}"
    path.write_text(source)
    if language == "ffi":
        output_of(cli("check", path))
    else:
        # `import` does not search NODE_PATH.
        (tmp_path / "node_modules").symlink_to(BUILD / "node")
        output_of({"python": python, "lua": lua, "js": node}[language](path, cwd=tmp_path))


def test_the_tutorial_works_from_top_to_bottom(tmp_path):
    blocks = blocks_of(TUTORIAL, "sh|ffi|python|lua|js")
    assert {language for language, _ in blocks} == {"sh", "ffi", "python", "lua", "js"}
    for language, source in blocks:
        if language == "sh":
            output_of(cli(*source.removeprefix("isthmus").split(), cwd=tmp_path))
        elif language == "ffi":
            (tmp_path / source.split()[1]).write_text(source)
        else:
            (path := tmp_path / f"step.{language}").write_text(source)
            output_of({"python": python, "lua": lua, "js": node}[language](path, cwd=tmp_path))
    count = "import isthmus; print(isthmus.load('glob.ffi').glob('*.ffi').count)"
    assert output_of(python("-c", count, cwd=tmp_path)) == "3\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_each_link_leads_to_a_file(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    targets = re.findall(r"\]\((?!https:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
