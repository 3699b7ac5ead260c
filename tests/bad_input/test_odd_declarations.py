"""Inputs that are odd enough for only a fuzzer to have tried them."""

import json

import pytest
from harness import cli, output_of
from manifest.other_writer import manifest, method, value
from perry.packages import listed, make_package

import isthmus


def round_trip(project, source):
    """Gives the manifest, which reads back as the same."""
    written = project.write("written.json", output_of(cli("manifest", source)))
    assert output_of(cli("manifest", written)) == written.read_text()
    assert output_of(cli("diff", source, written)) == "no changes\n"
    return json.loads(written.read_text())


@pytest.mark.parametrize("line", ["[|library]", "[[=]]", "é = 1", "a = é", "a = 1 ﬁ", "[a.あ]"])
def test_a_stray_character_in_toml_is_a_fault(project, line):
    finished = cli("check", project.write("pack.toml", f"# é\n{line}\n"))
    assert finished.returncode == 1
    assert "pack.toml:2:" in finished.stderr and "this is not TOML" in finished.stderr


def test_a_toml_fault_is_placed_by_characters(project):
    text = '# é\n[library]\nid = "a"\nsource_roots = ["é€𝄞", 12, "é"]'
    finished = cli("check", project.write("pack.toml", text))
    assert "pack.toml:4:24: error: " in finished.stderr
    assert "|" + " " * 24 + "^^\n" in finished.stderr


@pytest.mark.parametrize(
    ("kind", "declared"),
    [
        ("i32", {"kind": "status", "type": "c_int", "ok": [0]}),
        ("i32", {"kind": "enum", "type": "c_int"}),
        ("string", {"kind": "alias", "type": {"kind": "named", "name": "string", "length": 8}}),
    ],
)
def test_a_label_that_is_also_a_types_name_stays_a_label(project, kind, declared):
    result = value(kind, sourceType="Name")
    types = [{"id": "1", "name": "Name"} | declared]
    document = manifest([method("f", [], result)], library="m") | {"types": types}
    written = round_trip(project, project.write("a.json", json.dumps(document)))
    assert written["methods"][0]["result"]["abiKind"] == kind
    assert written["methods"][0]["result"]["typeId"] == "0"


def test_any_text_can_name_a_perry_handle(project):
    kinds = ["handle<Map<K, V>>", {"kind": "handle", "type": "2d/view"}]
    written = round_trip(project, make_package(project.folder, [listed("f", kinds)]))
    assert [each["name"] for each in written["types"]] == ["Map_K__V_", "_2d_view"]


def test_sequences_of_empty_elements_can_be_used():
    lib = isthmus.declare(
        "struct Empty {} struct S { rows: [[u8; 0]; 2], some: ref [Empty; n], n: u8 }"
    )
    assert memoryview(lib.S().rows).nbytes == 0
    assert lib.S(some=[{}, {}]).n == 0


@pytest.mark.parametrize("triple", ["x86_64-linux-gnux32", "aarch64-linux-gnu_ilp32"])
def test_a_target_with_short_pointers_is_not_taken_for_ours(triple):
    finished = cli("check", "libm", "--target", triple)
    assert finished.returncode == 2 and "unknown target" in finished.stderr


def test_a_function_that_cannot_be_called_is_unchanged_in_its_manifest(project):
    script = "declare function f(): Unknown;"
    round_trip(project, make_package(project.folder, [listed("f", [], "i64")], script=script))


def test_a_length_behind_two_pointers_holds():
    lib = isthmus.declare("const N = 4 struct S { data: ref ref [u8; N] }")
    assert lib.S(data=b"abcd").data == b"abcd"
    with pytest.raises(ValueError, match="exactly 4 bytes"):
        lib.S(data=b"ab")
    with pytest.raises(isthmus.DeclarationError, match="ABSENT"):
        isthmus.declare("extern fn f() -> ref ref [u8; ABSENT]")


def test_an_infinite_constant_fits_an_f32():
    m = isthmus.declare("// @link: m\nextern fn fminf(x: f32, y: f32 = 1.0 / 0.0) -> f32")
    assert m.fminf(2.5) == 2.5


@pytest.mark.parametrize(
    "giver", ["pipe(ends: out owned(close) [Fd; 2])", "watch(each: fn(fd: owned(close) Fd))"]
)
def test_a_release_consumes_its_handle_wherever_it_is_named(project, giver):
    source = f"handle Fd: c_int\nextern fn close(fd: Fd)\nextern fn {giver}"
    methods = round_trip(project, project.write("a.ffi", source))["methods"]
    assert methods[0]["parameters"][0]["ownership"] == "consumed"
