"""`isthmus import`: its options, its output file, awkward headers, and shims."""

import re
import shutil

import pytest
from harness import BUILD, cli, compile_library, output_of, python, run

import isthmus


@pytest.fixture
def imports(tmp_path):
    """Imports a header with this text, and gives the finished command."""

    def run_import(source, *options, name="lib.h"):
        (tmp_path / name).write_bytes(source if isinstance(source, bytes) else source.encode())
        return cli("import", name, *options, cwd=tmp_path, ISTHMUS_CACHE=tmp_path / "cache")

    return run_import


def declarations(finished):
    return re.findall(r"^[a-z].*", output_of(finished), re.M)


def test_patterns_choose_names_and_bring_the_types_that_they_need(imports):
    source = """
        struct db_point { int x; }; struct db_other { int y; };
        int db_area(struct db_point); int db_wait(int); int db_test(int); int unrelated(void);
    """
    options = ["--only", "db_[awt]*", "--exclude", "*_test", "--nonblocking", "db_area"]
    assert declarations(imports(source, *options)) == [
        "struct db_point {",
        "extern fn db_area(arg1: db_point) -> c_int",
        "extern fn db_wait(arg1: c_int) -> c_int blocking",
    ]


def test_flags_and_paths_are_recorded_from_where_the_file_lies(imports, tmp_path):
    for folder in ("my headers", "out"):
        (tmp_path / folder).mkdir()
    (tmp_path / "my headers" / "part.h").write_text("#define PART WIDTH\n")
    (tmp_path / "seven.c").write_text("int seven(void) { return 7; }")
    compile_library(tmp_path / "seven.c", tmp_path)
    options = ["-I", "my headers", "-DWIDTH=(1 + 2)", "--link", "libseven.so", "-o", "out/lib.ffi"]
    finished = imports("#include <part.h>\nint seven(void);", *options)
    assert output_of(finished) == "" and "1 safe, 0 unsafe" in finished.stderr
    moved = shutil.copytree(tmp_path, tmp_path.with_name(tmp_path.name + "-moved"))
    shutil.rmtree(tmp_path)
    lib = isthmus.load(moved / "out" / "lib.ffi")
    assert (lib.PART, lib.seven()) == (3, 7)
    checked = cli("check", moved / "out" / "lib.ffi")
    assert (checked.returncode, checked.stderr) == (0, "")


@pytest.mark.parametrize(
    ("target", "long_size", "bits_size"),
    [("x86_64-windows", 4, 8), ("aarch64-linux", 8, 4), ("aarch64-macos", 8, 4)],
)
def test_another_target_gives_its_own_layouts(imports, tmp_path, target, long_size, bits_size):
    source = """
        #include <stdint.h>
        #define LONG_SIZE sizeof(long)
        struct bits { uint8_t a : 1; uint32_t b : 1; };
        int64_t f(struct bits);
    """
    output_of(imports(source, "--target", target, "-o", "lib.ffi"))
    written = (tmp_path / "lib.ffi").read_text()
    assert f"LONG_SIZE = {long_size}\n" in written and "\nstruct bits {" in written
    assert "-> i64" in written
    manifest = output_of(cli("manifest", tmp_path / "lib.ffi", "--target", target))
    assert re.search(rf'"kind": "struct",\s+"size": {bits_size},', manifest)
    with pytest.raises(isthmus.DeclarationError, match=target):
        isthmus.load(tmp_path / "lib.ffi")


def test_the_output_has_the_same_bytes_every_time(tmp_path):
    words = ["import", "sqlite3.h", "--link", "sqlite3"]
    assert output_of(cli(*words)) == output_of(cli(*words, cwd=tmp_path))


def test_a_fault_has_its_place_and_leaves_the_file_alone(imports, tmp_path):
    output_of(imports("int f(int);", "-o", "lib.ffi"))
    before = (tmp_path / "lib.ffi").read_bytes()
    failed = imports("int f(int);\nint g(widget w);", "-o", "lib.ffi", "--force")
    assert failed.returncode == 1
    assert "lib.h:2:7: error: unknown type name 'widget'" in failed.stderr
    assert (tmp_path / "lib.ffi").read_bytes() == before
    with pytest.raises(isthmus.DeclarationError, match=r"lib\.h:2:7"):
        isthmus.load(tmp_path / "lib.h")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.h"], "absent.h: error: 'absent.h' file not found\nhelp: install"),
        (["./absent.h"], "no such file"),
        (["zlib.h", "--pkg-config", "absent-package"], "pkg-config cannot find"),
        (
            ["zlib.h", "--only", "crc*", "--only", "crc"],
            'matches "crc", of `--only`',
        ),
        (["zlib.h", "--only", "getpid"], "unistd.h; import that header"),
        (["zlib.h", "-D", "1=2"], "is not `NAME`"),
        (["zlib.h", "--prefix", "z\nextern fn injected()"], "cannot hold"),
        (["zlib.h>\n#error injected"], "C cannot include"),
    ],
)
def test_a_wrong_request_names_its_cause(words, message):
    finished = cli("import", *words)
    assert (finished.returncode, finished.stdout) == (1, "") and message in finished.stderr


def test_an_edited_file_is_replaced_only_by_force(imports, tmp_path):
    file = tmp_path / "lib.ffi"
    output_of(imports("int f(int);", "-o", file))
    output_of(imports("int g(int);", "-o", file))
    for edited in (file.read_text().replace(" blocking", ""), "extern fn mine()\n"):
        file.write_text(edited)
        refused = imports("int h(int);", "-o", file)
        assert refused.returncode == 1 and "--force" in refused.stderr
        assert file.read_text() == edited
    output_of(imports("int h(int);", "-o", file, "--force"))
    assert "fn h(" in file.read_text()
    assert imports("int h(int);", "-o", "lib.h", "--force").returncode == 1
    assert (tmp_path / "lib.h").read_text() == "int h(int);"


def test_text_from_a_header_stays_text(imports):
    source = (
        b"\xef\xbb\xbf/**\r\n * @link evil\r\n * @prefix: x\r\n * // @link: evil\r\n"
        b" * caf\xe9 \x0c\rextern fn injected()\r\n\x00 */\r\n"
        b"int abs(int);\r\n"
        b'#define QUOTED "\\"\\nextern fn injected() // @link: evil"\r\n'
        b'int odd(void) __asm__("a\\")\\nextern fn injected(");\r\n'
    )
    lib = isthmus.declare(output_of(imports(source)))
    assert lib.abs(-1) == 1 and not hasattr(lib, "injected")
    assert "caf\ufffd" in lib.abs.__doc__ and "\nextern fn injected()" in lib.abs.__doc__
    assert lib.QUOTED == '"\nextern fn injected() // @link: evil'


def test_names_that_clash_or_that_the_language_uses_are_kept_apart(imports):
    source = """
        typedef unsigned char u8; typedef int out; struct string { int _, __class__, out; };
        struct zone { int x; }; extern int zone;
        struct item { int x; }; typedef long item;
        int types(out null, u8 ref, struct string, item, struct item) __asm__("abs");
        int my_abs(int) __asm__("abs");
        #define MY_abs 4
        int __init__(void); int caf\u00e9(void);
    """
    written = output_of(imports(source, "--prefix", "my_", "--prefix", "MY_"))
    lib = isthmus.declare(written)
    assert (lib.abs(-2), lib.abs_, lib.types_(-5, 0, {}, 0, {})) == (2, 4, 5)
    assert [name for name, _ in lib.string_()] == ["field1", "field2", "out"]
    assert lib.zone_(x=1).x == lib.item_(x=1).x == lib.item(1)
    assert re.findall(r"// skipped (\S+):", written) == ["__init__", "café"]


def test_overloaded_and_unprototyped_functions_are_not_guessed_at(imports):
    source = "".join(f"__attribute__((overloadable)) int f({t});" for t in ("int", "long"))
    finished = imports(source + "int old();")
    assert declarations(finished) == ["unsafe extern fn old(...) -> c_int blocking"]
    assert "// skipped f: several functions have this name" in finished.stdout


def test_a_name_may_have_a_dollar_sign(imports):
    lib = isthmus.declare(output_of(imports("enum { SYS$OK = 1 }; int lib$stop(int code$);")))
    assert getattr(lib, "SYS$OK") == 1 and "lib$stop" in dir(lib)


def test_each_unnamed_struct_has_a_name_of_its_own(imports):
    written = output_of(imports("".join(f"struct {{ int a; }} *f{n}(void);" for n in range(3))))
    assert re.findall(r"-> \*(\w+)", written) == ["unnamed_type", "unnamed_type_", "unnamed_type_2"]


def test_an_enum_may_have_any_integer_type(imports):
    source = "enum truth : _Bool { YES = 1 }; enum letter : char { HIGH = 200 };"
    written = output_of(imports(source, "--target", "aarch64-linux"))
    assert "YES = 1," in written and "HIGH = 200," in written


def test_a_header_does_not_own_the_systems_header_of_the_same_name(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "errno.h").write_text("#include <errno.h>\n#define LIB_DENIED (-EPERM)")
    finished = cli("import", "lib/errno.h", C_INCLUDE_PATH=tmp_path)
    assert declarations(finished) == ["const LIB_DENIED = -1"]


def test_a_header_is_taken_though_another_has_included_it_by_a_second_name(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include" / "form.h").write_text("#include <curses.h>")
    (tmp_path / "include" / "curses.h").write_text("#pragma once\nint beep(void);")
    (tmp_path / "include" / "ncurses.h").symlink_to("curses.h")
    finished = cli("import", "form.h", "ncurses.h", C_INCLUDE_PATH=tmp_path / "include")
    assert declarations(finished) == ["extern fn beep() -> c_int blocking"]


def test_the_host_keeps_its_signal_handlers():
    script = """if True:
        import isthmus
        def caught():
            return [line for line in open("/proc/self/status") if line.startswith("SigCgt")]
        __import__("threading").Thread().start()  # The first thread takes a signal for itself.
        before = caught()
        isthmus.load("stdlib.h")
        assert caught() == before != []
    """
    output_of(python("-c", script))


def test_a_long_chain_of_types_is_imported_or_refused(imports):
    count = 3000
    source = "struct s0 { int x; }; typedef int t0;\n" + "".join(
        f"struct s{n + 1} {{ struct s{n} *before; }}; typedef t{n} *t{n + 1};\n"
        for n in range(count)
    )
    source += f"int f(struct s{count} *, t{count});"
    assert isthmus.declare(output_of(imports(source, "--only", "f"))).s0(x=1).x == 1
    refused = imports(source)
    assert refused.returncode == 1 and "deeper than the limit of 256" in refused.stderr


def test_without_the_importer_the_rest_works_and_it_says_what_to_install(tmp_path):
    (tmp_path / "bin").mkdir()
    alone = shutil.copy(BUILD / "bin" / "isthmus", tmp_path / "bin")
    (tmp_path / "abs.ffi").write_text("// @header: stdlib.h\nextern fn abs(x: c_int) -> c_int")
    assert "libclang" not in output_of(run(["readelf", "-d", alone], preload=False))
    module = (BUILD / "lib" / "isthmus" / "isthmus-importer").read_bytes()
    for contents, cause in [
        (None, "there is no isthmus-importer in"),
        (b"damaged", "isthmus-importer does not start"),
        (b"#!/bin/sh\nprintf '\\000other\\000'", "belongs to another version"),
        (module.replace(b"libclang", b"libclank"), "install libclang-19-dev"),
    ]:
        if contents:
            (tmp_path / "bin" / "isthmus-importer").write_bytes(contents)
            (tmp_path / "bin" / "isthmus-importer").chmod(0o755)
        refused = run([alone, "import", "zlib.h"], preload=False)
        assert refused.returncode == 1 and cause in refused.stderr
        assert ("libclang" in refused.stderr) == ("libclang" in cause)
        checked = run([alone, "check", tmp_path / "abs.ffi"], preload=False)
        assert checked.returncode == 0 and "warning: it is not compared" in checked.stderr
    assert (
        output_of(run([alone, "call", tmp_path / "abs.ffi", "abs", "-1"], preload=False)) == "1\n"
    )


INLINE = """
    #include <stddef.h>
    typedef struct { double x, y; } point;
    int seven(void);
    int abs(int);
    static inline int fourteen(void) { return 2 * seven(); }
    static inline point flip(point p) { return (point){p.y, p.x}; }
    static inline int pick(size_t n, const int all[n], int (*f)(int)) { return f(all[n - 1]); }
    static inline void nothing(const char *_Nullable text) { (void)text; }
    inline int three(void) { return 3; }
    static inline int many(int n, ...) { return n; }
    #define MAX(a, b) ((a) > (b) ? (a) : (b))
    #define TODAY (seven() + 1)
"""
MACROS = ["double MAX(double a, double b);", "int TODAY(void)"]


def negated(value):
    return -value


def use_shims(lib):
    assert (lib.fourteen(), lib.three(), lib.MAX(1.5, 2.5), lib.TODAY()) == (14, 3, 2.5, 8)
    assert lib.flip({"x": 1, "y": 2}).x == 2
    assert lib.unsafe.pick(2, isthmus.buffer("c_int", [4, 5]), negated) == -5
    assert lib.unsafe.nothing(None) is None and not hasattr(lib.unsafe, "many")


@pytest.fixture
def seven(tmp_path):
    (tmp_path / "seven.c").write_text("int seven(void) { return 7; }")
    return compile_library(tmp_path / "seven.c", tmp_path)


def test_shims_lie_beside_the_file_and_move_with_it(imports, seven, tmp_path):
    macros = [word for macro in MACROS for word in ("--macro", macro)]
    output_of(imports(INLINE, "--shims", *macros, "--link", f"./{seven.name}", "-o", "lib.ffi"))
    moved = shutil.copytree(tmp_path, tmp_path.with_name(tmp_path.name + "-moved"))
    shutil.rmtree(tmp_path)
    shutil.rmtree(moved / "cache")
    assert output_of(cli("call", moved / "lib.ffi", "fourteen")) == "14\n"
    use_shims(isthmus.load(moved / "lib.ffi"))
    assert "// skipped many: a shim cannot pass on variadic" in (moved / "lib.ffi").read_text()
    assert cli("check", moved / "lib.ffi").stderr == ""


def test_load_compiles_shims_again_when_the_header_changes(seven, tmp_path, monkeypatch):
    monkeypatch.setenv("ISTHMUS_CACHE", str(tmp_path / "cache"))
    header = tmp_path / "lib.h"
    header.write_text(INLINE)
    use_shims(isthmus.load(header, link=seven, shims=True, macro=MACROS))
    header.write_text(INLINE.replace("2 * seven", "3 * seven"))
    assert isthmus.load(header, link=seven, shims=True).fourteen() == 21
    lib = isthmus.load(header, shims=True, only=["three", "abs"])
    assert (lib.three(), lib.abs(-2)) == (3, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--shims"], "undefined reference to `seven'"),
        (["--macro", "int MIN(int, int)"], "no macro `MIN`"),
        (["--macro", "int MAX(integer a, int b)"], "`int MAX(integer a, int b)`: error: unknown"),
        (["--macro", "int MAX(int a)", "--exclude", "four*"], "cannot build the shims"),
        (["--macro", "int MAX(int, int) { abort(); }"], "not a macro's prototype"),
        (["--macro", "MAX"], "not a macro's prototype"),
    ],
)
def test_shims_that_cannot_be_built_write_nothing(imports, tmp_path, options, message):
    finished = imports(INLINE, *options, "-o", "lib.ffi")
    assert finished.returncode == 1 and message in finished.stderr, finished.stderr
    assert [path.name for path in tmp_path.glob("lib*")] == ["lib.h"]


def test_shims_need_an_output_file(imports):
    finished = imports(INLINE, "--shims")
    assert finished.returncode == 2 and "-o" in finished.stderr


@pytest.mark.parametrize(
    ("policy", "load", "outcome"),
    [
        (["--sandbox"], '"lib.h"', "only the files that `--allow` names are read"),
        (["--no-ffi"], '"lib.h"', "the extern `abs` is refused"),
        (["--no-ffi"], '"lib.h", {shims = true}', "the options for"),
        (["--allow", "lib.h"], '"lib.h", {pkg_config = "zlib"}', "the options for"),
        (["--sandbox", "--allow", "lib.h"], '"lib.h"', "true\t3"),
    ],
)
def test_loading_a_header_obeys_the_policy(tmp_path, policy, load, outcome):
    (tmp_path / "lib.h").write_text("int abs(int); static inline int one(void) { return 1; }")
    script = f'print(pcall(function() return require("isthmus").load({load}).abs(-3) end))'
    cache = tmp_path / "cache"
    finished = cli("run", *policy, "-", stdin=script, cwd=tmp_path, ISTHMUS_CACHE=cache)
    assert outcome in output_of(finished) and not cache.exists()
