"""Generated headers, as compilers and an embedder see them."""

import json
import re
import shutil

import pytest
from harness import BUILD, CC, ROOT, SANITIZE, output_of, run
from sdk_tools import HERE, PACKAGES, assert_counts_words, generate, generate_all

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
DIALECTS = {"c99": "c", "gnu11": "c", "c++11": "c++", "gnu++20": "c++"}


@pytest.fixture(scope="module")
def headers(shapes, tmp_path_factory):
    """One folder of all the headers, which has moved since they were written."""
    written = tmp_path_factory.mktemp("written")
    generate_all("c", shapes, lambda _: written)
    return written.rename(tmp_path_factory.mktemp("moved") / "sdk")


def compile_text(folder, source, *options, dialect="c99"):
    command = [CC, *STRICT, f"-std={dialect}", f"-I{folder}", "-x", DIALECTS[dialect], "-"]
    return run([*command, *(options or ["-fsyntax-only"])], preload=False, stdin=source)


def printed(folder, header, statements):
    source = f'#include <stdio.h>\n#include "{header}"\nint main(void) {{\n{statements}\n}}\n'
    output_of(compile_text(folder, source, "-o", folder / "program"))
    return output_of(run([folder / "program"], preload=False))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_they_compile_together_and_after_system_headers(headers, dialect):
    names = ["errno", "stdio", *(f"{name}_sdk" for name in [*PACKAGES, "shapes"])]
    source = "".join(f"#include <{name}.h>\n" for name in names)
    output_of(compile_text(headers, source, dialect=dialect))


@pytest.mark.parametrize("name", ["sqlite", "ledger", "shapes"])
def test_ids_and_records_are_the_manifests(headers, name):
    methods = json.loads(next((headers / name).rglob("manifest.json")).read_text())["methods"]
    header = (headers / f"{name}_sdk.h").read_text()
    statements, expected = [], []
    for method in methods:
        stem = f"{name}_{method['name']}"
        statements.append(f'printf("%016llx\\n", (unsigned long long){stem}_id);')
        expected.append(method["id"])
        record = re.search(rf"{stem}_record {{\n(.*?)}}", header, re.DOTALL)
        fields = re.findall(r"(\w+);", record[1]) if record else []
        for field, parameter in zip(fields, method["parameters"], strict=True):
            statements.append(f'printf("%zu\\n", offsetof({stem}_record, {field}));')
            expected.append(str(parameter["offset"]))
    assert printed(headers, f"{name}_sdk.h", "\n".join(statements)).split() == expected


def test_constants_keep_their_values(headers):
    values = "awkward_NULL, (long long)awkward_LOWEST, (unsigned long long)awkward_HIGHEST"
    statement = f'printf("%s%lld %llu %g", {values}, awkward_MANIFEST_);'
    expected = f'"??/ \\ */ \n{-(2**63)} {2**64 - 1} 2.5'
    assert printed(headers, "awkward_sdk.h", statement) == expected


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("shapes_Counter v = 0; shapes_count_record r; r.counter = v;", "shapes_Other v"),
        ("uint8_t* v = 0; shapes_fill_record r; r.bytes = v;", "const uint8_t* v"),
        ("int32_t (*v)(int32_t) = 0; shapes_apply_record r; r.function = v;", "void (*v)(int32_t)"),
    ],
)
def test_the_compiler_rejects_wrong_use(headers, right, wrong):
    source = f'#include "shapes_sdk.h"\nvoid use(void) {{ {right} (void)r; }}\n'
    output_of(compile_text(headers, source))
    mistaken = source.replace(right.partition(" =")[0], wrong)
    assert "error: assignment" in compile_text(headers, mistaken).stderr


def test_each_target_has_its_own_layout(tmp_path):
    source = tmp_path / "wide.ffi"
    source.write_text("struct Pair { a: c_long, b: c_long }\nextern fn labs(x: c_long) -> c_long")
    targets = ["--target", "x86_64-windows", "--target", "aarch64-macos"]
    folder = generate("c", source, tmp_path / "sdk", *targets)
    assert "is packaged for" in compile_text(folder, "#include <wide_sdk.h>\n").stderr
    system = "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n"
    elsewhere = "#undef __linux__\n#undef __x86_64__\n#undef __aarch64__\n"
    for cpu, macro, size in [("x86_64", "_WIN32", 4), ("aarch64", "__APPLE__", 8)]:
        pretence = f"#define __{cpu}__\n#define {macro}\n#include <wide_sdk.h>\n"
        check = f"char holds[sizeof(wide_labs_record) == {size} ? 1 : -1];\n"
        output_of(compile_text(folder, system + elsewhere + pretence + check))


def test_it_runs_the_sqlite_example(headers, tmp_path):
    program = tmp_path / "word_counts"
    engine = [f"-I{ROOT / 'include'}", f"-L{BUILD / 'lib'}", f"-Wl,-rpath,{BUILD / 'lib'}"]
    source = (HERE / "word_counts.c").read_text()
    output_of(compile_text(headers, source, *SANITIZE, *engine, "-listhmus", "-o", program))
    folder = shutil.copytree(headers, tmp_path / "installed")
    assert_counts_words(output_of(run([program], preload=False, cwd=folder)))
