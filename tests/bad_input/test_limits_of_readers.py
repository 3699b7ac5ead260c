"""Far past a limit, every reader names it, with 1 GB of memory. Cycles of files are faults."""

import json
import re

import harness
import pytest
from bad_input.mishaps import capped_cli
from manifest.other_writer import ldexp, manifest
from perry.packages import listed

# Enough items to fill the memory, if each were kept.
MANY = 20_000 if harness.SANITIZER else 5_000_000
HOLDER = "\nstruct S{1} {{a: S{0}}}"
PACK = '[library]\nid = "a"\n'


def numbered(pattern, count):
    return "".join(pattern.format(n, n + 1) for n in range(count))


def package(functions):
    return json.dumps({"perry": {"nativeLibrary": {"name": "a", "functions": functions}}})


def with_keys(**keys):
    return json.dumps(manifest([ldexp()], library="m") | keys)


def with_parameters(count):
    method = ldexp()
    first = method["parameters"][0]
    method["parameters"] = [first | {"name": f"a{n}", "offset": 8 * n} for n in range(count)]
    return json.dumps(manifest([method], library="m"))


def with_type(spelled):
    alias = {"id": "1", "name": "A", "kind": "alias", "type": "?"}
    return with_keys(types=[alias]).replace('"?"', spelled)


def with_struct(length, **keys):
    array = {"kind": "array", "element": "u8", "length": length}
    fields = [{"name": "a", "offset": 0, "type": array}]
    struct = {"id": "1", "name": "S", "kind": "struct", "size": length, "fields": fields}
    return json.dumps(manifest([], library="m") | {"types": [struct]} | keys)


def by_value(size):
    method = ldexp()
    method["parameters"][0] |= {"abiKind": "struct", "typeId": "1", "size": size}
    return with_struct(size, methods=[method | {"id": "2"}])


def with_uses(depth):
    bodies = [{"link": [], "methods": [], "uses": [n - 1] if n else []} for n in range(depth)]
    return with_keys(dependencies=bodies, uses=[depth - 1])


# The file's name, what makes its text, and the limit.
PAST = {
    "parameters": ("a.ffi", lambda: "extern fn f(" + "a:u8," * MANY + ")", 4096),
    "arguments": ("a.ffi", lambda: "const A = f(" + "1," * 2 * MANY + ")", 4096),
    "ok": ("a.ffi", lambda: "status A: u8 ok(" + "1," * 2 * MANY + ")", 256),
    "prefixes": ("a.ffi", lambda: numbered("// @prefix: p{}_\n", 257), 256),
    "nesting": ("a.ffi", lambda: "const A = " + "(" * MANY, 256),
    "structs": ("a.ffi", lambda: "struct S0 {a: u8}" + numbered(HOLDER, 257), 256),
    "osprey parameters": ("a.osp", lambda: "extern fn f(" + "a:int," * 20_000 + ")", 4096),
    "osprey ml parameters": ("a.ospml", lambda: "extern f " + "(a:int)" * 20_000, 4096),
    "json nesting": ("a.json", lambda: "[" * MANY, 1296),
    "json types": (
        "a.json",
        lambda: with_type(
            '{"kind": "reference", "access": "ref", "element": ' * 1000 + '"u8"' + "}" * 1000
        ),
        256,
    ),
    "json parameters": ("a.json", lambda: with_parameters(4097), 4096),
    "json ok": (
        "a.json",
        lambda: with_keys(methods=[ldexp() | {"id": "1", "ok": [0] * 257}]),
        256,
    ),
    "json struct": ("a.json", lambda: with_struct(2**31 + 1), 2**31),
    "json by value": ("a.json", lambda: by_value(2**16 + 1), 2**16),
    "json uses": ("a.json", lambda: with_uses(40), 32),
    "perry nesting": ("package.json", lambda: "[" * MANY, 256),
    "perry parameters": ("package.json", lambda: package([listed("f", ["f64"] * 20_000)]), 4096),
    "toml nesting": ("pack.toml", lambda: PACK + "a = " + "[" * MANY, 256),
    "toml key": ("pack.toml", lambda: PACK + "a." * MANY + "a = 1", 4096),
    "toml keys in one another": (
        "pack.toml",
        lambda: PACK + "a = [\n" + ("{" + "a." * 4000 + "a = [\n") * 120 + "]}" * 120 + "]",
        4096,
    ),
}
if not harness.SANITIZER:
    PAST["fields"] = ("a.ffi", lambda: "struct S {" + "_:u8," * MANY + "}", 2**20)


def refusal(project, name):
    finished = capped_cli("check", name, cwd=project.folder)
    assert finished.returncode == 1, finished.stderr[:1000]
    return finished.stderr


@pytest.mark.parametrize("case", PAST)
def test_a_limit_is_named(project, case):
    name, make, limit = PAST[case]
    project.write(name, make())
    said = refusal(project, name)
    assert re.match(rf"{name}:\d+:\d+: error: .*(limit|depth) of {limit}\b", said), said[:1000]


@pytest.mark.parametrize(
    "name", ["a.ffi", "a.osp", "a.ospml", "a.json", "pack.toml", "package.json", "index.ts"]
)
def test_a_file_that_is_too_large_is_not_read(project, name):
    limit = 2**30 if name == "a.json" else 2**26
    project.write("package.json", package([]))
    with (project.folder / name).open("wb") as file:
        file.truncate(limit + 1)
    said = refusal(project, "package.json" if name == "index.ts" else name)
    assert f"{name}: error: it is larger than the limit of {limit} bytes" in said


def write_uses(project, count):
    for n in range(count):
        project.write(f"{n}.ffi", f'use "{n + 1}.ffi"\nuse "./{n + 1}.ffi"')
        project.write(f"p{n}/pack.toml", f'[library]\nid = "p{n}"\n[deps]\np{n + 1} = "*"')
    project.write(f"{count}.ffi", "")
    project.write(f"p{count}/pack.toml", f'[library]\nid = "p{count}"')


@pytest.mark.parametrize("first", ["0.ffi", "p0/pack.toml"])
def test_files_use_one_another_up_to_a_depth(project, first):
    write_uses(project, 32)
    harness.output_of(capped_cli("check", first, cwd=project.folder))
    write_uses(project, 33)
    assert "nests deeper than the limit of 32" in refusal(project, first)


def test_a_cycle_of_files_is_a_fault_even_through_a_link(project):
    project.write("a.ffi", 'use "b.ffi"')
    project.write("b.ffi", 'use "again/a.ffi"')
    (project.folder / "again").symlink_to(".")
    assert "a.ffi uses itself" in refusal(project, "a.ffi")


@pytest.mark.parametrize(
    "keys",
    [
        {"constants": [{"name": "A", "value": 0, "expression": {"name": "A"}}]},
        {"types": [{"id": "1", "name": "A", "kind": "alias", "type": "A"}]},
    ],
)
def test_a_cycle_in_a_manifest_is_a_fault(project, keys):
    project.write("a.json", with_keys(**keys))
    assert "in terms of itself" in refusal(project, "a.json")


@pytest.mark.parametrize("link", ["const N{} = N{}\n", "type N{} = N{}\n"])
def test_a_long_chain_of_definitions_is_one_fault(project, link):
    project.write("a.ffi", numbered(link, 10_000))
    said = refusal(project, "a.ffi")
    assert said.count("error: ") == 1 and "limit of 1024" in said
