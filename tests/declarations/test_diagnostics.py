"""What `isthmus check` says of faulty declarations: the place, the caret and the way out."""

import re
from pathlib import Path

import harness
import pytest

ENTRIES = re.findall(
    r"^([^#\s].*)\n    (.+)$",
    (Path(__file__).parent / "faults.txt").read_text(encoding="utf-8"),
    re.MULTILINE,
)
PLACE = re.compile(r"^(?=\S+\.ffi:\d+:\d+: error: )", re.MULTILINE)


def faults_in(folder, *names):
    finished = harness.cli("check", *names, cwd=folder)
    assert (finished.returncode, finished.stdout) == (1, "")
    before, *faults = PLACE.split(finished.stderr)
    assert before == ""
    return faults


def places_in(folder, source):
    (folder / "a.ffi").write_bytes(source if isinstance(source, bytes) else source.encode())
    return [tuple(map(int, fault.split(":")[1:3])) for fault in faults_in(folder, "a.ffi")]


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    names = [f"{index}.ffi" for index in range(len(ENTRIES))]
    for name, (marked, _) in zip(names, ENTRIES, strict=True):
        source = re.sub("[«»]", "", marked).replace(r"\n", "\n")
        (folder / name).write_text(source, encoding="utf-8")
    return faults_in(folder, *names)


@pytest.mark.parametrize("index", range(len(ENTRIES)), ids=[marked for marked, _ in ENTRIES])
def test_a_fault_is_reported_once_in_its_place(reported, index):
    marked, phrases = ENTRIES[index]
    before, underlined, after = re.split("[«»]", marked.replace(r"\n", "\n"))
    line, indent = before.count("\n") + 1, before.rpartition("\n")[2]
    faults = [fault for fault in reported if fault.startswith(f"{index}.ffi:")]
    assert len(faults) == 1, faults
    heading, excerpt, caret, *advice = faults[0].splitlines()
    assert heading.startswith(f"{index}.ffi:{line}:{len(indent) + 1}: error: "), faults[0]
    assert excerpt == f"{line:5} | {indent}{underlined}{after}".partition("\n")[0]
    assert caret == "      | " + " " * len(indent) + "^" * max(len(underlined), 1)
    for phrase in phrases.split(" | "):
        assert phrase in "\n".join([heading, *advice])


def test_every_fault_in_a_file_is_reported_in_order(tmp_path):
    source = """\
extern fn a(x: int, y: float)
extern fn b(x: i32
// @lnik: m
struct Broken { x: }
extern fn c(data: [u8])
extern fn fine(x: Broken, y: Later)
const D = 1 / 0
struct Later { bits: bits(9) u8 }
"""
    assert [line for line, _ in places_in(tmp_path, source)] == [1, 1, 2, 3, 4, 5, 7, 8]


def test_a_flood_of_faults_is_cut_short_and_says_so(tmp_path):
    (tmp_path / "a.ffi").write_text("".join(f"const A{n} = B{n}\n" for n in range(1001)))
    faults = faults_in(tmp_path, "a.ffi")
    assert 20 <= len(faults) <= 1000
    assert "only the first" in faults[-1]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"], ids=repr)
def test_lines_are_counted_whatever_ends_them(tmp_path, ending):
    assert places_in(tmp_path, f"\ufeff// é{ending}{ending}\tconst A = B{ending}") == [(3, 12)]


@pytest.mark.parametrize(
    ("source", "place"),
    [
        ("const A = 1\n// é".encode("latin-1"), (2, 4)),
        ("const A = 1".encode("utf-16"), (1, 1)),
        ("// éé".encode() + b"\0", (1, 6)),
    ],
    ids=["latin-1", "utf-16", "nul"],
)
def test_another_encoding_is_named(tmp_path, source, place):
    assert places_in(tmp_path, source) == [place]
    assert "UTF-8" in faults_in(tmp_path, "a.ffi")[0]


def test_a_very_long_line_is_shown_in_part_with_its_caret_in_place(tmp_path):
    source = f"/*{'é' * 5000}*/ const A = Wrong /*{'é' * 5000}*/"
    assert places_in(tmp_path, source) == [(1, 5016)]
    _, excerpt, caret, *_ = faults_in(tmp_path, "a.ffi")[0].splitlines()
    assert len(excerpt) < 300
    assert excerpt.index("Wrong") == caret.index("^^^^^")


@pytest.mark.parametrize(
    "source", ["\x1b[31mconst A = 1", 'extern fn f("\x1b[2J")', "// @link(\x1b): m"]
)
def test_control_characters_never_reach_the_terminal(tmp_path, source):
    (tmp_path / "a.ffi").write_text(source)
    assert "\x1b" not in "".join(faults_in(tmp_path, "a.ffi"))


@pytest.mark.parametrize(
    "line", ['// @link: "m"', "// @link: m, z", "// @link: -lm", "/// @link: m"]
)
def test_a_link_that_cannot_be_meant_is_a_fault(tmp_path, line):
    (tmp_path / "a.ffi").write_text(f"{line}\nextern fn cbrt(x: f64) -> f64")
    (fault,) = faults_in(tmp_path, "a.ffi")
    assert fault.startswith("a.ffi:1:")
    assert "help: " in fault
