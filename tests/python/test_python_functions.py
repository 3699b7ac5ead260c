"""A declared function behaves as a Python function does."""

import ctypes
import decimal
import enum
import fractions
import inspect
import os
import pickle
import pydoc
from pathlib import Path

import harness
import numpy as np
import pytest

import isthmus

DECLARATIONS = """
const LIMIT = 3
enum Align: c_int { Left, Right = 4 }
/// A point.
struct Vec2 { x: f64, y: f64 }
/// Takes `b` from `a`.
///
/// Größe is kept.
extern fn difference(a: c_int, b: c_int) -> c_int
extern fn span(from: c_int, lambda: c_int) -> c_int symbol("difference")
extern fn unnamed(_: c_int, _: c_int) -> c_int symbol("difference")
extern fn divide(a: c_int, b: c_int, remainder: out c_int) -> c_int
extern fn sum_bytes(data: [u8], count: usize = len(data)) -> u64
extern fn echo_u64(x: u64) -> u64
extern fn echo_f64(x: f64) -> f64
extern fn echo_bool(x: bool) -> bool
extern fn echo_pointer(x: Ptr) -> Ptr
extern fn bytes_of(text: string) -> [u8; nul] symbol("echo_pointer")
extern fn echo_wide(text: wstring) -> wstring symbol("echo_pointer")
extern fn reset()
extern fn absent()
extern var stored_real: f64
"""


@pytest.fixture
def lib(declare):
    return declare(DECLARATIONS)


def test_keywords_go_to_their_parameters(lib):
    assert lib.difference(b=1, a=5) == lib.difference(5, b=1) == 4
    assert lib.divide(b=2, a=7) == (3, 1)
    assert lib.difference(5, 1) == 4
    assert lib.span(from_=5, lambda_=1) == lib.span(**{"from": 5, "lambda": 1}) == 4


@pytest.mark.parametrize(
    ("name", "arguments", "keywords", "words"),
    [
        ("difference", (1,), {"a": 1}, "`a`.*twice"),
        ("difference", (), {"a": 1}, "`b`.*missing"),
        ("difference", (1, 2, 3), {"a": 1}, "2 arguments"),
        ("difference", (1,), {"b": "2"}, "`b`.*str"),
        ("sum_bytes", (), {"dta": b""}, "`dta`.*`data`"),
        ("sum_bytes", (b"",), {"count": 0}, "`count`"),
        ("divide", (7, 2), {"remainder": 0}, "`remainder`"),
        ("reset", (), {"x": 1}, "`x`"),
        ("reset", (), {"\udc80": 1}, "no parameter"),
    ],
)
def test_wrong_keywords_are_named(lib, name, arguments, keywords, words):
    with pytest.raises(TypeError, match=f"{name}.*{words}"):
        getattr(lib, name)(*arguments, **keywords)


def test_signatures_show_what_the_caller_passes(lib):
    shown = [str(inspect.signature(f)) for f in (lib.divide, lib.sum_bytes, lib.reset, lib.span)]
    assert shown == ["(a, b)", "(data)", "()", "(from_, lambda_)"]
    names = inspect.signature(lib.unnamed).parameters
    assert lib.unnamed(**dict(zip(names, (5, 1), strict=True))) == 4


def test_dir_lists_the_declarations(lib):
    names = [name for name in dir(lib) if not name.startswith("__")]
    assert names == sorted(lib.__all__)
    assert {"LIMIT", "Align", "Right", "Vec2", "absent", "stored_real", "types"} <= set(names)
    assert {"Left", "Right"} <= set(dir(lib.Align))
    assert {"x", "y"} <= set(dir(lib.Vec2()))


def test_help_shows_the_declaration_and_its_comment(lib):
    assert lib.difference.__name__ == "difference"
    assert lib.difference.__doc__ == (
        "difference(a: c_int, b: c_int) -> c_int\n\nTakes `b` from `a`.\n\nGröße is kept."
    )
    page = pydoc.plaintext.document(lib)
    for part in ("difference(a, b)", "Größe is kept.", "A point.", "LIMIT = 3", "absent()"):
        assert part in page


def test_help_on_a_struct_shows_its_fields(lib):
    assert list(inspect.signature(lib.Vec2).parameters) == ["x", "y"]
    assert "f64" in pydoc.plaintext.document(lib.Vec2)


def test_a_keyword_takes_an_underscore_unless_that_name_is_declared(declare):
    lib = declare("struct K { class: i32, class_: i32 }\nenum Side: c_int { Some, None }")
    both = lib.K(class_=4)
    assert (both.class_, getattr(both, "class"), lib.Side.None_) == (4, 0, 1)


def test_a_field_named_by_a_keyword_takes_an_underscore_as_a_parameter_does(declare):
    edge = declare("struct Edge { from: c_int }").Edge(from_=1)
    edge.from_ += 1
    assert getattr(edge, "from") == 2


def test_help_survives_a_variable_that_is_missing(declare):
    assert "reset()" in pydoc.plaintext.document(declare("extern var gone: i32 extern fn reset()"))


def test_an_unknown_name_is_an_attribute_error(lib):
    assert not hasattr(lib, "diference")
    assert not hasattr(lib.Align, "Middle")


def test_a_specialised_call_site_keeps_its_checks(lib):
    def call(number):
        return lib.difference(number, 1)

    assert [call(number) for number in range(2000)] == list(range(-1, 1999))
    for wrong, error in ((2**32 + 5, OverflowError), (1.9, TypeError), (None, TypeError)):
        with pytest.raises(error, match=r"difference.*`a`"):
            call(wrong)


class Four:
    def __index__(self):
        return 4


@pytest.mark.parametrize(
    "four", [Four(), enum.IntEnum("E", {"A": 4}).A, np.int8(4), np.uint64(4), np.array(4)]
)
def test_whatever_is_an_index_is_an_integer(lib, four):
    assert lib.difference(four, 1) == 3
    assert lib.echo_f64(four) == 4.0


@pytest.mark.parametrize(
    "number",
    [np.float64(4), np.float32(4), decimal.Decimal(4), fractions.Fraction(4), np.array([4, 4])],
)
def test_other_numbers_are_no_integers(lib, number):
    with pytest.raises(TypeError, match=r"difference.*`a`"):
        lib.difference(number, 1)


def test_numpy_scalars_keep_their_values(lib):
    assert lib.echo_u64(np.uint64(2**64 - 1)) == 2**64 - 1
    assert lib.echo_f64(np.float32(0.25)) == lib.echo_f64(fractions.Fraction(1, 4)) == 0.25
    assert lib.echo_bool(np.True_) is True
    with pytest.raises(OverflowError, match=r"echo_u64.*`x`"):
        lib.echo_u64(np.int8(-1))


@pytest.mark.parametrize(
    "value",
    [1j, np.complex64(1j), np.str_("1"), np.array("1"), np.array(b"1"), np.array(1j)],
)
def test_no_text_or_complex_number_becomes_a_real(lib, value):
    with pytest.raises(TypeError, match=r"echo_f64.*`x`"):
        lib.echo_f64(value)


def test_a_numpy_long_double_never_becomes_infinite(lib):
    with pytest.raises(OverflowError, match=r"echo_f64.*`x`"):
        lib.echo_f64(np.longdouble(1e300) ** 2)


def test_an_error_inside_a_conversion_is_passed_on(lib):
    class Broken:
        def __index__(self):
            raise KeyError("inside")

    with pytest.raises(KeyError, match="inside"):
        lib.difference(Broken(), 1)


def test_paths_are_text(lib):
    assert lib.bytes_of(Path("/a/é")) == "/a/é".encode()
    assert lib.bytes_of(Path(os.fsdecode(b"/\xff"))) == b"/\xff"
    assert lib.echo_wide(Path("é")) == "é"
    with pytest.raises(ValueError, match=r"bytes_of.*`text`.*NUL"):
        lib.bytes_of(Path("a\0b"))


def test_a_lone_surrogate_is_refused(lib):
    for function in (lib.bytes_of, lib.echo_wide):
        with pytest.raises(ValueError, match=r"`text`.*Unicode"):
            function("\ud800")


def test_a_ptr_is_hashable_and_has_no_arithmetic(lib):
    pointer = lib.echo_pointer(isthmus.unsafe.pointer(16))
    assert {pointer: 1}[isthmus.unsafe.pointer(16)] == 1
    assert "0x10" in repr(pointer)
    for misuse in (lambda: pointer + 1, lambda: int(pointer), isthmus.Ptr):
        with pytest.raises(TypeError):
            misuse()


def test_load_takes_any_kind_of_path(tmp_path):
    path = tmp_path / os.fsdecode(b"m\xe4th.ffi")
    path.write_text("// @link: m\nextern fn ldexp(x: f64, exp: c_int) -> f64")
    for spelling in (path, str(path), bytes(path)):
        assert isthmus.load(spelling).ldexp(1.5, 4) == 24.0


def test_load_names_the_file_that_it_cannot_read(tmp_path):
    with pytest.raises(isthmus.DeclarationError, match=r"none\.ffi.*No such file"):
        isthmus.load(tmp_path / "none.ffi")
    with pytest.raises(ValueError, match="null"):
        isthmus.load("a\0.ffi")


@pytest.mark.parametrize(
    ("function", "value"), [(isthmus.load, 5), (isthmus.declare, None), (isthmus.pin, 5)]
)
def test_the_module_refuses_wrong_types(function, value):
    with pytest.raises(TypeError):
        function(value)


def test_a_missing_library_gives_the_paths_tried(tmp_path):
    with pytest.raises(isthmus.LinkError, match=f"(?s)`no_such`.*{tmp_path}/libno_such"):
        isthmus.declare(f"// @link: no_such\n// @linkdir: {tmp_path}")


@pytest.mark.parametrize("name", ["Declaration", "Link", "Unsupported", "Policy", "Closed", "Busy"])
def test_the_engines_errors_share_a_base_and_cross_processes(name):
    error = getattr(isthmus, f"{name}Error")("why")
    assert isinstance(error, isthmus.Error)
    assert isinstance(error, Exception)
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy)) == (type(error), "why")


def test_a_status_error_keeps_its_code_across_processes(declare):
    with pytest.raises(isthmus.StatusError) as caught:
        declare("extern fn echo_i32(x: i32) -> i32 ok(0)").echo_i32(7)
    assert pickle.loads(pickle.dumps(caught.value)).code == 7


@pytest.mark.parametrize("name", ["__class__", "__dict__", "__name__", "__getattr__", "__doc__"])
def test_a_declared_name_cannot_break_the_library_object(name):
    source = f"extern var optind: c_int\nstruct S {{ {name}: u8 }}\nconst {name} = 1"
    try:
        lib = isthmus.declare(source)
    except isthmus.DeclarationError as error:
        assert name in str(error)
    else:
        assert getattr(lib, name) == getattr(lib.S({name: 1}), name) == 1
        assert not hasattr(lib, "other")


def test_importing_pulls_in_nothing_heavy():
    script = "import sys; old = set(sys.modules); import isthmus; print(*set(sys.modules) - old)"
    loaded = harness.output_of(harness.python("-c", script)).split()
    assert {name.partition(".")[0] for name in loaded} - {"atexit"} == {"isthmus"}


def test_a_function_does_not_take_the_name_of_a_handles_own_attribute():
    libc = isthmus.declare("""
        handle File free(fclose)
        extern fn tmpfile() -> owned File
        extern fn closed(file: File) -> c_int symbol("feof")
    """)
    with libc.tmpfile() as file:
        assert (file.closed, libc.closed(file)) == (False, 0)


def test_what_c_receives_from_a_raising_callback_is_declared_or_zero(declare, monkeypatch):
    reported = []
    monkeypatch.setattr("sys.unraisablehook", lambda report: reported.append(report.exc_type))
    lib = declare("""
        // A struct of one pointer travels as that pointer does.
        struct Operations { f: raises(-1) fn(x: c_int) -> c_int }
        extern fn apply_field(operations: Operations) symbol("apply_thrice")
        extern fn apply_thrice(f: scoped raises(255 + x * 2) fn(x: c_int) -> u8)
        extern fn last_received() -> [c_int; 3]
    """)
    with pytest.raises(ZeroDivisionError):
        lib.apply_field({"f": lambda x: 1 // x})
    assert lib.last_received() == [-1, 1, 0]
    with pytest.raises(ZeroDivisionError):
        lib.apply_thrice(lambda x: 1 // x)
    assert lib.last_received() == [255, 0, 0]
    assert reported == [OverflowError, OverflowError]


@pytest.mark.parametrize("bits", [29, 30, 31, 59, 60, 61, 62, 63, 64, 90])
@pytest.mark.parametrize("kind", [int, type("Subclass", (int,), {"__index__": lambda _: 0})])
def test_integers_are_exact_around_each_digit(declare, bits, kind):
    lib = declare("extern fn echo_i64(x: i64) -> i64 extern fn echo_u64(x: u64) -> u64")
    near = [sign * (2**bits + step) for sign in (1, -1) for step in (-1, 0, 1)]
    for echo, held in ((lib.echo_i64, range(-(2**63), 2**63)), (lib.echo_u64, range(2**64))):
        for value in near:
            if value in held:
                assert echo(kind(value)) == value
            else:
                with pytest.raises(OverflowError, match=str(value)):
                    echo(kind(value))


def test_large_out_bytes_are_ordinary_bytes(declare):
    lib = declare("extern fn count_up(data: out [u8; count], count: usize)")
    expected = bytes((at + 1) % 256 for at in range(5000))
    first, second = lib.count_up(5000), lib.count_up(5000)
    assert type(first) is bytes
    assert first is not second
    assert {expected: True}[first]


def test_an_empty_tuple_of_keywords_is_no_keywords():
    """The vectorcall protocol allows one, and compiled callers pass it."""
    libc = isthmus.declare("unsafe extern fn snprintf(to: *u8, n: usize, f: string, ...) -> c_int")
    given = (None, 0, "%d", "c_int", 12345)
    items = (ctypes.py_object * len(given))(*given)
    vectorcall = ctypes.PYFUNCTYPE(
        ctypes.py_object, ctypes.py_object, ctypes.c_void_p, ctypes.c_size_t, ctypes.py_object
    )(("PyObject_Vectorcall", ctypes.pythonapi))
    assert vectorcall(libc.unsafe.snprintf, items, len(given), ()) == 5
