"""Reading package.json and TypeScript: what is found, and what is said about faults."""

import json
import re
import struct

import pytest
from harness import cli, output_of, python
from perry.packages import listed, make_archive, make_package

DRAW = listed("draw", ["i64", "f64"])
DRAW_TS = "declare function draw(text: string, line: number): void;"
DRAW_READ = ["draw(text: string, line: f64)"]


def signatures(package):
    return re.findall("^fn (.*)", output_of(cli("explain", package)), re.M)


def faults(package, *words):
    finished = cli("check", package, *words)
    assert finished.returncode == 1, finished.stderr
    return finished.stderr


def warnings(package, *words):
    finished = cli("check", package, *words)
    assert finished.returncode == 0, finished.stderr
    return finished.stderr


@pytest.mark.parametrize(
    "script",
    [
        "export declare function draw(text: string, line: number): void",
        "\ufeffdeclare\u00a0function\tdraw (\r\n  text : string , // why\r\n  line?: number,\r\n)",
        "declare function draw<T extends {a: 1}>(this: void, text: 'a' | \"b\", line: -1 | 2.5)",
        "type A = (B & {readonly id: unique symbol})\ntype B =\n  | `x${number}`\n  | 'y'\n"
        "declare function draw(text: A, line: Map<string, () => void>): void\nlet next = 1",
        f"// declare function a(): void\n/* declare function b(): void */ {DRAW_TS}",
        f'let a = \'declare function a()\', b = "\\"declare function b()"; {DRAW_TS}',
        "let a = `${`}${{b: '`'}}`}\ndeclare function a()`;" + DRAW_TS,
        f"let a = /[/`]declare function a()/, b = a.length / 2; {DRAW_TS} let c = b / 2;",
        f"const view = <p>it's</p>;\nobject.declare\nfunction a() {{}}\n{DRAW_TS}",
        f"declare module 'x' {{ export function a(): void; }} {DRAW_TS} {DRAW_TS}",
    ],
)
def test_declarations_are_found_and_lookalikes_are_not(script, tmp_path):
    assert signatures(make_package(tmp_path, [DRAW], script=script)) == DRAW_READ


@pytest.mark.parametrize(
    ("outer", "files"),
    [
        ({}, {"src/index.ts": DRAW_TS}),
        ({"types": "lib/api.d.ts"}, {"lib/api.d.ts": DRAW_TS}),
        ({"main": "dist/main.js"}, {"dist/main.js": "", "dist/main.d.ts": DRAW_TS}),
        (
            {"exports": {".": "./a.ts", "./b": [{"import": "./b.ts"}]}},
            {"a.ts": "", "b.ts": DRAW_TS},
        ),
        (
            {"main": "a.ts"},
            {
                "a.ts": "export * from './b.js'; import '../outside'; import 'c';",
                "b.ts": "import './a'; import {x} from \"./c\"; export type Text = string;",
                "c/index.ts": '/// <reference path="d.d.ts" />',
                "c/d.d.ts": DRAW_TS.replace("string", "Text"),
                "../outside.ts": "declare function another_packages(): void;",
            },
        ),
        (
            {"main": "a.ts", "types": "a.d.ts"},
            {
                "a.ts": DRAW_TS + "export async function wrapper() {}",
                "a.d.ts": "export declare function wrapper(): Promise<void>;",
            },
        ),
    ],
)
def test_entry_points_lead_to_the_declarations(outer, files, tmp_path):
    package = make_package(tmp_path / "package", [DRAW], outer=outer)
    for name, text in files.items():
        (package.parent / name).parent.mkdir(exist_ok=True)
        (package.parent / name).write_text(text)
    assert signatures(package) == DRAW_READ


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("\ndeclare function drwa(): void;", "2:18: error: `drwa` is declared, but package.json"),
        ("declare function drow(): void;", "did you mean `draw`?"),
        ("declare function draw(a: string): void;", "with 1 parameter, but package.json lists 2"),
        ("declare function draw(a: string, ...b: number[]);", "any number of parameters"),
        ("declare function draw(a: string, b: string);", "1:37: error: parameter `b` of `draw`"),
        ("declare function draw(a, b): string;", "the result of `draw` is declared a string"),
        ("declare function draw(a: string, b: number", "expected `,` or `)`"),
        ("declare function draw(a: , b)", "expected a type"),
        ("declare function (", "expected a name"),
        ("declare function draw(a: " + "(" * 100_000, "expected `,` or `)`"),
        ("`${" * 100_000 + "\0", "is not UTF-8 text"),
    ],
    ids=lambda value: value[:40],
)
def test_a_fault_in_a_declaration_is_placed(script, said, tmp_path):
    shown = faults(make_package(tmp_path, [DRAW], script=script))
    assert shown.startswith(f"{tmp_path}/index.ts:") and said in shown


@pytest.mark.parametrize("script", ["`${" * 100_000, "type A = B | A; type B = A & B;"], ids=len)
def test_endless_nesting_ends(script, tmp_path):
    declared = "declare function draw(text: string, line: A): void;"
    assert signatures(make_package(tmp_path, [DRAW], script=declared + script)) == DRAW_READ


HANDLE = {"kind": "handle", "type": "T"}


@pytest.mark.parametrize(
    ("keys", "said", "marked"),
    [
        ({"functions": {}}, "`functions` must be an array, not an object", "{"),
        ({"functions": [1]}, "each of `functions` must be an object", "1"),
        ({"functions": [{"name": "f", "params": [], "return": "f64"}]}, "`return` a slip", "{"),
        ({"functions": [listed("f", ["strng"])]}, "did you mean `string`?", '"strng"'),
        ({"functions": [listed("f", ["f64<T>"])]}, "unknown kind", '"f64<T>"'),
        ({"functions": [listed("f", [64])]}, "a kind must be a string", "64"),
        ({"functions": [listed("f", ["void"])]}, "cannot be a parameter", '"void"'),
        ({"functions": [listed("f", [], "buffer+len")]}, "cannot be a result", '"buffer+len"'),
        ({"functions": [listed("f"), listed("f")]}, "`f` is declared twice", '"f"'),
        ({"functions": [listed("-o x")]}, "cannot name a native function", '"-o x"'),
        ({"functions": [listed("f", [HANDLE | {"ownership": "mine"}])]}, "`owned`", '"mine"'),
        ({"functions": [listed("f", [], HANDLE | {"finalizer": "g"})]}, "only an owned", '"g"'),
        ({"targets": {"linux": {"libs": ["-Wl,-x"]}}}, "is an option", '"-Wl,-x"'),
        ({"targets": {"linux": {"pkgConfig": ["--help"]}}}, "is an option", '"--help"'),
        ({"targets": {"linux": {"libs": [""]}}}, "cannot be empty", '""'),
        ({"targets": {"linux": {"available": "no"}}}, "must be a boolean", '"no"'),
        ({"stringHeader": 24}, "8, 12, 16 or 20", "24"),
    ],
)
def test_a_fault_in_the_list_is_marked(keys, said, marked, tmp_path):
    shown = faults(make_package(tmp_path, **({"functions": []} | keys)))
    place, line, carets = shown.splitlines()[:3]
    assert re.match(f"{tmp_path}/package.json:\\d+:\\d+: error: ", place) and said in shown
    assert line[carets.index("^") : len(carets)] == marked


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "1:1: error: this is not JSON"),
        ('{"a": 1,\n}', "2:1: error: this is not JSON"),
        ('{"a": 1e999}', "this is not JSON: Number too big"),
        (r'{"\udc00": 1}', "half of a surrogate pair"),
        ("[" * 100_000, "JSON nests deeper than the limit"),
        ("[]", "not a Perry package"),
        ('{"name": "plain"}', "not a Perry package"),
        ('{"perry": {"nativelibrary": {}}}', "is `nativelibrary` a slip"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_not_a_package_is_refused(text, said, tmp_path):
    (tmp_path / "package.json").write_text(text)
    assert said in faults(tmp_path / "package.json")


def test_old_kinds_are_warnings_only_without_an_abi_version(tmp_path):
    functions = [listed("a", ["i32", "i32"]), listed("b", ["i64"]), listed("c", [], "i64"), DRAW]
    script = DRAW_TS + "declare function b(view: number): void;"
    said = re.findall(
        "warning: `(.)` (.{12})", warnings(make_package(tmp_path, functions, script=script))
    )
    assert said == [("a", "uses `i32` i"), ("b", "has a `numbe"), ("c", "is not decla")]
    assert "warning: `" not in warnings(
        make_package(tmp_path, functions, script=script, abiVersion="0.5")
    )


def test_check_warns_of_what_it_cannot_read_or_run(tmp_path):
    functions = [listed("wait", [], "promise")]
    shown = warnings(
        make_package(tmp_path, functions, outer={"types": "gone.d.ts"}, abiVersion="2.0")
    )
    for said in (
        "gone.d.ts, so its",
        "`promise` is not supported",
        "`abiVersion` is unknown",
        "not built",
    ):
        assert said in shown
    assert "error: its static library is not built" in faults(tmp_path / "package.json", "--link")


def test_check_names_each_missing_symbol_and_import(probe):
    assert re.findall("cannot find symbol (.*) in", faults(probe)) == [
        "`__wrapper_getpid` or `getpid`"
    ]
    complete = probe.with_name("complete.package.json")
    complete.write_text(re.sub('.*"getpid".*', "", probe.read_text()))
    assert "imports `js_object_alloc`, `js_promise_new`;" in warnings(complete, "--link")


ANSWER = [listed("answer", [], "f64")]
ANSWER_C = "double answer(void) { return 42; }"


@pytest.mark.parametrize(
    ("keys", "archive"),
    [
        ({"name": "my-crate"}, "target/release/libmy_crate.a"),
        ({"name": "my-crate"}, "libmy-crate.a"),
        ({"targets": {"linux": {"crate": "native/linux/", "lib": "libx.a"}}}, "libx.a"),
        ({"targets": {"linux": {"crate": "c", "lib": "x", "other": 1}}}, "c/target/release/libx.a"),
        ({"targets": {"linux": {"prebuilt": "bin/x.a"}}}, "bin/x.a"),
        ({"targets": {"linux": {"prebuilt": "@a/b/x.a"}}}, "../node_modules/@a/b/x.a"),
        ({"name": None, "targets": {"linux": {"cargo_features": []}}}, "target/release/libany.a"),
    ],
)
def test_the_archive_is_found(keys, archive, tmp_path):
    package = make_package(tmp_path / "package", ANSWER, **keys)
    make_archive(package.parent / archive, ANSWER_C)
    assert output_of(cli("call", package, "answer")) == "42.0\n"


def test_the_packages_folder_comes_before_cargos(tmp_path):
    package = make_package(tmp_path, ANSWER, native=ANSWER_C)
    make_archive(tmp_path / "target/release/libdemo.a", ANSWER_C.replace("42", "1"))
    assert output_of(cli("call", package, "answer")) == "42.0\n"
    (tmp_path / "libdemo.a").unlink()
    (tmp_path / "target").rename(tmp_path / "elsewhere")
    assert (
        output_of(cli("call", package, "answer", CARGO_TARGET_DIR=tmp_path / "elsewhere"))
        == "1.0\n"
    )


def test_an_unnamed_archive_is_not_guessed(tmp_path):
    for name in ("liba.a", "libb.a"):
        make_archive(tmp_path / name, ANSWER_C)
    assert "nothing says which is its library" in faults(make_package(tmp_path, ANSWER, name=None))


def test_the_target_picks_the_crate(tmp_path):
    targets = {
        "macos": {"crate": "mac", "lib": "x", "cargo_features": ["a", "b"]},
        "macos-x64": {"available": False},
        "windows": {"crate": "win", "lib": "x"},
    }
    package = make_package(tmp_path, ANSWER, targets=targets)
    command = f"{tmp_path}/mac/Cargo.toml --features=a,b --target aarch64-apple-darwin`"
    assert command in warnings(package, "--target", "aarch64-macos")
    assert "win/target/release/x.lib" in warnings(package, "--target", "x86_64-windows")
    assert "not available on macos" in faults(package, "--target", "x86_64-macos")
    assert "no native library for linux; its `targets` are macos, " in faults(package)
    assert "UnsupportedError" in cli("call", package, "answer").stderr


def archive_of(name, contents):
    return b"!<arch>\n" + f"{name:48}{len(contents):<10}`\n".encode() + contents


APPLE_INDEX = b"__.SYMDEF SORTED\0\0\0\0" + struct.pack("<4I", 8, 0, 0, 8) + b"_answer\0"


@pytest.mark.parametrize(
    ("contents", "said"),
    [
        (archive_of("#1/20", APPLE_INDEX), None),
        (archive_of("/SYM64/", struct.pack(">2Q", 1, 0) + b"answer\0"), None),
        (archive_of("#1/20", APPLE_INDEX.replace(b"answer", b"others")), "cannot find symbol"),
        (b"!<arch>\n", "cannot find symbol"),
        (archive_of("#1/20", APPLE_INDEX)[:-4], "truncated"),
        (archive_of("/", b"\xff" * 8), "damaged"),
        (archive_of("member.o/", b"data"), "run `ranlib`"),
        (b"version https://git-lfs", "not a static archive"),
    ],
    ids=range(8),
)
def test_any_targets_index_is_read(contents, said, tmp_path):
    package = make_package(tmp_path, ANSWER)
    (tmp_path / "libdemo.a").write_bytes(contents)
    if said is None:
        assert warnings(package, "--target", "aarch64-macos") == ""
    else:
        assert said in faults(package, "--target", "aarch64-macos")


def test_a_changed_declaration_is_read_again_and_documents_its_function(tmp_path):
    script = "/**\n * The answer.\n */\nexport declare function answer(): number;"
    package = make_package(tmp_path, ANSWER, script=script, native=ANSWER_C)
    program = """if True:
        import isthmus, json, pathlib
        first = isthmus.load("package.json")
        pathlib.Path("index.ts").write_text("/** Changed. */ declare function answer();")
        print(json.dumps([first.answer.__doc__, isthmus.load("package.json").answer.__doc__]))
    """
    docs = json.loads(output_of(python("-c", program, cwd=package.parent)))
    assert docs == ["answer() -> f64\n\nThe answer.", "answer() -> f64\n\nChanged."]
