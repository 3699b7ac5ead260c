"""`isthmus check` against C headers."""

import pytest
from harness import ROOT, cli

HEADER = """
    #include <stdarg.h>
    #include <stddef.h>
    #define LIMIT 10
    #define NAME "lib"
    #define RATIO 0.1f
    typedef unsigned long amount;
    enum mode { SLOW, FAST = 4 };
    struct point { int x; double y; };
    struct flags { unsigned low : 3, high : 5; };
    struct db;
    extern long total;
    int scale(int value, amount by);
    void measure(const struct point *p, size_t *size);
    int open_db(const char *path, struct db **db, enum mode mode);
    void each(int (*visit)(void *data, int value), void *data);
    int print(const char *format, ...);
    int print_listed(const char *format, va_list rest);
    int sum(const int *values, size_t count);
    int redirected(void) __asm__("redirected_v2");
    void close_db(struct db *db);
    int width_8(void);
    #define SUFFIXED(name) name##8
    #define width SUFFIXED(width_)
    #define breadth (width)
"""

RIGHT = """
    const LIMIT = 10
    const NAME = "lib"
    const RATIO = 0.1
    const OUR_OWN = 1
    enum Mode: c_int { SLOW, FAST = 4 }
    struct Point { across: c_int, y: f64 }
    struct flags { low: bits(3) c_uint, high: bits(5) c_uint }
    handle Db free(free)
    extern var total: i64
    extern fn scaled(value: i32, by: usize) -> c_int symbol("scale")
    extern fn measure(p: ref Point, size: out usize)
    extern fn open_db(path: string, db: out owned Db, mode: Mode) -> c_int
    extern fn each(visit: scoped fn(_: Ptr, value: c_int) -> c_int, data: Ptr = null)
    extern fn print(format: string = "%d", ..., value: c_int) -> c_int
    extern fn sum(values: [c_int], count: usize = len(values)) -> c_int
"""


@pytest.fixture
def check(tmp_path):
    (tmp_path / "lib.h").write_text(HEADER)

    def run_check(source, *options, name="lib.ffi"):
        (tmp_path / name).write_text(source)
        return cli("check", tmp_path / name, *options)

    return run_check


@pytest.mark.parametrize("path", sorted(ROOT.glob("libraries/*.ffi")), ids=lambda path: path.stem)
def test_a_shipped_library_agrees_with_its_header(path):
    finished = cli("check", path, "--require-header")
    assert (finished.returncode, finished.stderr) == (0, "")


def test_a_tightened_file_agrees(check):
    finished = check("// @header: lib.h\n" + RIGHT)
    assert (finished.returncode, finished.stderr) == (0, "")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        (
            "value: i32",
            "value: i64",
            "`scaled`: parameter `value` is `i64` here, but `int` (i32) in",
        ),
        ("value: i32", "value: c_uint", "`value` is `c_uint` (u32) here, but `int` (i32) in lib.h"),
        ("value: i32", "value: f32", "`value` is `f32` here"),
        ("value: i32", "value: Ptr", "`value` is `Ptr` here"),
        ("by: usize", "by: c_uint", "`by` is `c_uint` (u32) here, but `amount` (u64)"),
        ("usize) -> c_int", "usize) -> i64", "`scaled`: the result is `i64` here, but `int` (i32)"),
        ("usize) -> c_int", "usize)", "the result is `Unit` here, but `int`"),
        (", by: usize", "", "`scaled` has 1 parameter here, but 2 parameters in lib.h"),
        (" ...,", "", "`print` has 2 parameters here, but 1 parameter and `...`"),
        ("out usize", "out c_uint", "`size` is `out c_uint` (u32) here, but `size_t *`"),
        ("out usize", "usize", "`size` is `usize` (u64) here, but `size_t *`"),
        ("[c_int]", "[i64]", "`values` is `[i64]` here, but `int *`"),
        ("[c_int]", "[u8]", "`values` is `[u8]` here, but `int *`"),
        ("path: string", "path: wstring", "`path` is `wstring` here, but `char *`"),
        ("p: ref Point", "p: Point", "`p` is `Point` here, but `point *`"),
        ("_: Ptr, value: c_int", "_: Ptr, value: i64", "`visit`, as a function: parameter `value`"),
        ("y: f64", "y: f32", "`Point` is 8 bytes aligned to 4 here, but `point` is 16 bytes"),
        ("y: f64", "y: i64", "`Point`: field `y` is `i64` here, but `double` (f64)"),
        ("across: c_int, y: f64", "y: f64, x: c_int", "field `y` is at byte 0 here, but at byte 8"),
        (
            "bits(3)",
            "bits(2)",
            "`flags`: field `high` is 5 bits at bit 2 here, but 5 bits at bit 3",
        ),
        ("Mode: c_int", "Mode: u8", "`mode` is `Mode` (u8) here, but `mode` (u32)"),
        ("LIMIT = 10", "LIMIT = 11", "`LIMIT` is 11 here, but 10 in lib.h"),
        ("FAST = 4", "FAST", "`FAST` is 1 here, but 4"),
        ('"lib"', '"lob"', '`NAME` is "lob" here, but "lib"'),
        ("0.1", "0.2", "`RATIO` is 0.2 here"),
        ("total: i64", "total: c_int", "`total` is `c_int` (i32) here, but `long` (i64)"),
    ],
)
def test_a_mismatch_names_both_sides(check, right, wrong, message):
    assert right in RIGHT
    finished = check("// @header: lib.h\n" + RIGHT.replace(right, wrong, 1))
    assert finished.returncode == 1 and message in finished.stderr, finished.stderr


def test_options_name_the_header_and_its_flags(check, tmp_path):
    (tmp_path / "wide.h").write_text("WIDTH f(void);")
    source = "// @header: absent.h\nextern fn f() -> i64"
    options = ["--header", "wide.h", "-I", tmp_path]
    assert check(source, *options, "-DWIDTH=long").returncode == 0
    assert "the result is `i64`" in check(source, *options, "-DWIDTH=int").stderr
    assert (
        "`long` (i32)" in check(source, *options, "-DWIDTH=long", "--target=x86_64-windows").stderr
    )
    assert check(source, "--no-header").returncode == 0


@pytest.mark.parametrize(
    ("header", "cause"),
    [("absent.h", "'absent.h' file not found"), ("lib.h --pkg-config absent", "pkg-config")],
)
def test_a_header_that_is_not_installed_fails_only_when_asked_for(check, header, cause):
    source = f"// @header: {header}\n{RIGHT}"
    warned, required = check(source), check(source, "--require-header")
    assert warned.returncode == 0 and "warning" in warned.stderr and cause in warned.stderr
    assert required.returncode == 1 and cause in required.stderr
    assert check(RIGHT, "--header", "absent.h").returncode == 1
    assert check(RIGHT, "--require-header").returncode == 1


@pytest.mark.parametrize("theirs", ["", "as"])
@pytest.mark.parametrize("ours", ["_", "value"])
def test_either_side_may_leave_a_union_unnamed(check, tmp_path, ours, theirs):
    (tmp_path / "tagged.h").write_text(
        f"struct tagged {{ int kind; union {{ int whole; double real; char *text; }} {theirs}; }};"
    )
    source = f"""// @header: tagged.h
        struct tagged {{ kind: c_int, {ours}: Either }}
        union Either {{ whole: c_int, fraction: f64, words: Ptr }}
    """
    finished = check(source)
    assert (finished.returncode, finished.stderr) == (0, "")
    wrong = check(source.replace("whole: c_int", "whole: c_uint"))
    assert wrong.returncode == 1 and "field `whole` is `c_uint`" in wrong.stderr


def test_a_json_manifest_is_compared_when_asked(check, tmp_path):
    manifest = tmp_path / "lib.json"
    check("// @header: lib.h\n" + RIGHT.replace("value: i32", "value: i64"))
    assert cli("manifest", tmp_path / "lib.ffi", "-o", manifest).returncode == 0
    assert cli("check", manifest).returncode == 0
    finished = cli("check", manifest, "--header", tmp_path / "lib.h")
    assert finished.returncode == 1 and "`value` is `i64` here" in finished.stderr


def test_a_header_line_takes_no_other_flags(check):
    finished = check("// @header: lib.h -Xclang -load\n" + RIGHT)
    assert finished.returncode == 1 and "cannot take `-Xclang`" in finished.stderr


def test_what_cannot_be_compared_is_said(check):
    more = """
        extern fn elsewhere()
        extern fn print_listed(format: string, rest: Ptr) -> c_int
        extern fn redirected() -> c_int
    """
    finished = check("// @header: lib.h\n" + RIGHT + more)
    assert finished.returncode == 0
    assert "warning: `elsewhere` is not compared: lib.h does not declare it" in finished.stderr
    assert "`print_listed` is not compared: it takes a `va_list`" in finished.stderr
    assert "gives `redirected` the symbol `redirected_v2`" in finished.stderr
    unrelated = check("// @header: lib.h\nextern fn elsewhere()")
    assert unrelated.returncode == 1 and "nothing in this file is declared" in unrelated.stderr


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("main.osp", "extern fn sqlite3_step(stmt: Ptr) -> int\n"),
        ("main.ospml", "extern sqlite3_step (stmt : Ptr) -> int\n"),
    ],
)
def test_an_osprey_int_that_is_a_c_int_is_caught(check, name, source):
    finished = check(source, "--header", "sqlite3.h", name=name)
    assert finished.returncode == 1
    assert "`sqlite3_step`: the result is `i64` here, but `int` (i32)" in finished.stderr
    wide = source.replace("step", "last_insert_rowid")
    assert check(wide, "--header", "sqlite3.h", name=name).returncode == 0


def test_a_policy_keeps_a_file_from_naming_what_to_read(check):
    source = "// @header: absent.h --pkg-config absent\nconst LIMIT = 1"
    assert "pkg-config" in check(source).stderr
    sandboxed = check(source, "--sandbox")
    assert (sandboxed.returncode, sandboxed.stderr) == (0, "")


@pytest.mark.parametrize(
    ("source", "status", "words"),
    [
        ("handle Db free(scale)", 1, "the release `scale` has 1 parameter here, but 2"),
        ("handle Fd: c_int free(close_db)", 1, "the release `close_db`: parameter `value` is `Fd`"),
        ("extern fn name() -> owned(sum) string", 1, "the release `sum` has 1 parameter"),
        ("handle Db free(close_bd)", 0, "`close_bd` is not compared: lib.h does not declare it"),
    ],
)
def test_a_release_that_is_not_declared_is_compared_too(check, source, status, words):
    finished = check("// @header: lib.h\nconst LIMIT = 10\n" + source)
    assert finished.returncode == status
    assert words in finished.stderr


def test_a_macro_that_pastes_a_functions_name_is_that_function(check, tmp_path):
    finished = check("// @header: lib.h\nextern fn width() -> c_int")
    assert "lib.h gives `width` the symbol `width_8`" in finished.stderr
    imported = cli("import", tmp_path / "lib.h").stdout
    for name in ("width", "breadth"):
        assert f'extern fn {name}() -> c_int symbol("width_8")' in imported
