"""The buffer protocol in both directions, with the standard library and NumPy."""

import array
import copy
import ctypes
import gc
import mmap

import numpy as np
import pytest

import isthmus

DECLARATIONS = """
struct Vec2 { x: f64, y: f64 }
struct Segment { start: Vec2, end: Vec2 }
struct Padded { tag: u8, value: f64, name: [c_char; 3], grid: [[i16; 2]; 2] }
packed struct Packed { tag: u8, size: u32 }
struct Person { name: string?, age: c_int }
struct Stream { input: ref [u8; count], count: u8 }
extern fn sum_bytes(data: [u8], count: usize = len(data)) -> u64
extern fn sum_start(data: [u8; count], count: usize) -> u64 symbol("sum_bytes")
extern fn sum_i32(data: [i32], count: c_int = len(data)) -> i64
extern fn count_up(data: mut [u8], count: usize = len(data))
extern fn negate_all(data: mut [i32], count: usize = len(data))
extern fn is_null(data: [u8], count: usize = len(data)) -> bool
extern fn scale_all(vectors: mut [Vec2], count: usize = len(vectors), by: f64)
extern fn scale(v: mut Vec2, by: f64)
extern fn sum_vectors(a: Vec2, b: Vec2) -> Vec2
extern fn cross(a: ref Vec2, b: ref Vec2) -> f64
extern fn where_padded(all: [Padded], n: usize = len(all)) -> usize symbol("echo_pointer")
extern fn where_packed(all: [Packed], n: usize = len(all)) -> usize symbol("echo_pointer")
extern fn where_people(all: [Person], n: usize = len(all)) -> usize symbol("echo_pointer")
extern fn save(f: fn(x: c_int) -> c_int)
extern fn run_saved_on(data: [u8], count: usize = len(data)) -> f64
extern fn let_fill(f: scoped fn(data: mut [u8; n], n: usize)) -> c_int
"""
VECTOR = np.dtype([("x", "f8"), ("y", "f8")])
PADDED = np.dtype([("tag", "u1"), ("value", "f8"), ("name", "S3"), ("grid", "i2", (2, 2))], True)


@pytest.fixture
def lib(declare):
    return declare(DECLARATIONS)


WRITABLE_BYTES = {
    "bytearray": lambda: bytearray(3),
    "memoryview": lambda: memoryview(bytearray(9))[2:5],
    "array": lambda: array.array("B", bytes(3)),
    "numpy": lambda: np.zeros(3, "u1"),
    "mmap": lambda: mmap.mmap(-1, 3),
    "ctypes": lambda: ctypes.create_string_buffer(3),
    "isthmus": lambda: isthmus.buffer("u8", 3),
}


@pytest.mark.parametrize("kind", WRITABLE_BYTES)
def test_c_reads_and_writes_any_buffer_in_place(lib, kind):
    for _ in ("cold", "hot"):
        data = WRITABLE_BYTES[kind]()
        lib.count_up(data)
        assert bytes(data) == b"\1\2\3"
        assert lib.sum_bytes(data) == 6


@pytest.mark.parametrize(
    "data",
    [
        array.array("i", [1, 2, 3]),
        np.array([[1, 2], [3, 0]], "i4"),
        np.array([9, 1, 2, 3], "<i4")[1:],
        np.array(6, "i4"),
        memoryview(array.array("i", [6]).tobytes()).cast("i"),
        (ctypes.c_int * 2)(1, 5),
        (1, 2, 3),
        [np.int64(1), 5],
    ],
    ids=lambda data: type(data).__name__,
)
def test_a_length_counts_elements(lib, data):
    assert lib.sum_i32(data) == lib.sum_i32(data) == 6


@pytest.mark.parametrize(
    "data",
    [b"", bytearray(), memoryview(b""), array.array("B"), np.zeros((0, 3), "u1"), ()],
    ids=lambda data: type(data).__name__,
)
def test_no_empty_buffer_is_null(lib, data):
    assert lib.is_null(data) is lib.is_null(data) is False


def read_only_array():
    data = np.zeros(3, "i4")
    data.flags.writeable = False
    return data


@pytest.mark.parametrize(
    ("data", "error", "words"),
    [
        (np.zeros(2, "i8"), TypeError, "i32.*i64"),
        (np.zeros(2, "f4"), TypeError, "i32.*f32"),
        (np.zeros(2, "u4"), TypeError, "i32.*u32"),
        (np.zeros(2, ">i4"), TypeError, "i32.*>i"),
        (np.zeros(2, object), TypeError, "i32"),
        (np.zeros(2, "M8[s]"), TypeError, "i32"),
        (array.array("f", [1]), TypeError, "i32.*f32"),
        (bytearray(8), TypeError, "i32.*bytearray"),
        (read_only_array(), TypeError, "read-only"),
        (memoryview(array.array("i", [1])).toreadonly(), TypeError, "read-only"),
        (np.zeros(4, "i4")[::2], ValueError, "contiguous"),
        (np.zeros(4, "i4")[::-1], ValueError, "contiguous"),
        (np.zeros((2, 2), "i4").T, ValueError, "contiguous"),
        (np.zeros(9, "u1")[1:].view("i4"), ValueError, "aligned"),
    ],
)
def test_memory_that_c_would_misread_is_refused(lib, data, error, words):
    for _ in ("cold", "hot"):
        with pytest.raises(error, match=f"negate_all.*`data`.*{words}"):
            lib.negate_all(data)


def test_a_released_view_is_refused(lib):
    view = memoryview(b"abc")
    view.release()
    with pytest.raises((TypeError, ValueError), match=r"sum_bytes.*`data`"):
        lib.sum_bytes(view)


def test_a_structured_array_passes_without_a_copy(lib):
    vectors = np.array([(1, 2), (3, 4)], VECTOR)
    lib.scale_all(vectors, 2)
    lib.scale(vectors[1:], 10)
    assert vectors.tolist() == [(2, 4), (60, 80)]
    padded = np.zeros(2, PADDED)
    assert lib.where_padded(padded) == padded.ctypes.data
    packed = np.zeros(2, [("tag", "u1"), ("size", "u4")])
    assert lib.where_packed(packed) == packed.ctypes.data


@pytest.mark.parametrize(
    "dtype",
    [
        [("y", "f8"), ("x", "f8")],
        [("x", "f8"), ("y", "i8")],
        [("x", ">f8"), ("y", ">f8")],
        [("x", "f4"), ("y", "f4")],
        [("x", "f8"), ("y", "f8"), ("z", "f8")],
        "c16",
    ],
    ids=str,
)
def test_a_structured_array_of_another_layout_is_refused(lib, dtype):
    with pytest.raises(TypeError, match=r"scale_all.*`vectors`.*Vec2"):
        lib.scale_all(np.zeros(2, dtype), 2)


def test_an_unaligned_dtype_is_told_how_to_align(lib):
    with pytest.raises(TypeError, match=r"where_padded.*`all`.*`align=True`"):
        lib.where_padded(np.zeros(2, [(name, PADDED[name]) for name in PADDED.names]))


def test_one_record_of_a_structured_array_is_a_struct(lib):
    vectors = np.array([(1, 2), (3, 4)], VECTOR)
    assert lib.sum_vectors(*vectors) == lib.Vec2(4, 6)
    assert lib.cross(*vectors) == -2
    assert lib.Segment(start=vectors[1]).start == lib.Vec2(3, 4)
    with pytest.raises(TypeError, match=r"sum_vectors.*`a`.*got an array of 2"):
        lib.sum_vectors(vectors, vectors[0])
    for other in (np.zeros(1, [("y", "f8"), ("x", "f8")])[0], bytes(16)):
        with pytest.raises(TypeError, match=r"sum_vectors.*`a`.*Vec2"):
            lib.sum_vectors(other, vectors[0])


def test_a_slice_cannot_replace_a_pointer_that_c_will_free():
    libc = isthmus.declare("""
        struct glob_t { n: usize, paths: [ref [string; nul]; 1], _: [Ptr; 7] }
        handle Glob = glob_t free(globfree)
        extern fn glob(pattern: string, flags: c_int = 0, on_error: Ptr = null,
                       found: out owned Glob) -> c_int ok(0)
    """)
    with libc.glob("/") as found:
        with pytest.raises(ValueError, match="element 0: C set this pointer"):
            found.paths[:] = [["mine"]]
        assert found.paths[0] == ["/"]


def test_a_slice_is_whole_before_what_it_replaced_is_finalized(declare):
    lib = declare("struct Task { apply: fn(x: c_int) -> c_int }")
    seen = []

    class Watcher:
        def __call__(self, x):
            return x

        def __del__(self):
            seen.append([task.apply for task in tasks])

    tasks = isthmus.buffer(lib.Task, [{"apply": Watcher()}, {"apply": abs}])
    tasks[:] = [{"apply": int}, {"apply": round}]
    assert seen == [[int, round]]


def test_no_array_can_forge_pointer_fields(lib):
    for dtype in ("V16", np.dtype([("name", "u8"), ("age", "i4")], True)):
        with pytest.raises(TypeError, match=r"where_people.*`all`"):
            lib.where_people(np.ones(1, dtype))
    for holder in (isthmus.buffer(lib.Person, 1), lib.Person()):
        with pytest.raises(TypeError, match="pointers"):
            memoryview(holder)


def test_numpy_sees_a_buffer_of_structs_without_a_copy(lib):
    structs = isthmus.buffer(lib.Padded, [{"tag": 1, "name": "ab"}, {"grid": [[1, 2], [3, 4]]}])
    seen = np.asarray(structs)
    assert seen.dtype == PADDED
    seen["value"][1] = 2.5
    structs[0].tag = 7
    assert (structs[1].value, seen["tag"][0], seen["name"][0]) == (2.5, 7, b"ab")
    assert seen["grid"][1].tolist() == [[1, 2], [3, 4]]
    assert lib.where_padded(seen) == lib.where_padded(structs)
    assert np.asarray(isthmus.buffer(lib.Segment, 1)).dtype["end"] == VECTOR


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("bool", "?"), ("i8", "i1"), ("u16", "u2"), ("c_int", "i4"), ("u64", "u8"), ("f32", "f4")],
)
def test_numpy_sees_the_element_type(name, dtype):
    assert np.asarray(isthmus.buffer(name, 2)).dtype == dtype


def test_an_export_keeps_the_memory_alive(lib):
    seen = np.asarray(isthmus.buffer("i32", [1, 2]))
    row = memoryview(lib.Padded(grid=[[1, 2], [3, 4]]).grid[1])
    gc.collect()
    assert (seen.tolist(), row.tolist()) == ([1, 2], [3, 4])


def test_a_buffer_is_a_sequence():
    row = isthmus.buffer("i16", [1, 2, 3, 4])
    assert (row[-1], row[1:3], row[::-2], row.tolist()) == (4, [2, 3], [4, 2], list(row))
    assert 3 in row
    row[::2] = [7, 8]
    row[1:] = memoryview(row)[:3]
    assert row == [7, 7, 2, 8]
    assert "i16" in repr(row)
    assert isthmus.buffer("u8", b"abc")[1:] == b"bc"


@pytest.mark.parametrize(
    ("key", "value", "error"),
    [
        (-3, 1, IndexError),
        (2**70, 1, IndexError),
        ("0", 1, TypeError),
        (slice(None), [9], ValueError),
        (slice(None), [9, 2**15], OverflowError),
    ],
)
def test_a_failed_assignment_leaves_a_buffer_as_it_was(key, value, error):
    row = isthmus.buffer("i16", [1, 2])
    with pytest.raises(error):
        row[key] = value
    assert row == [1, 2]


def test_a_buffer_made_from_another_is_a_copy():
    source = np.array([5], "i4")
    made = isthmus.buffer("i32", source)
    source[0] = 6
    assert made == [5]
    assert len(isthmus.buffer("i32", np.int64(3))) == 3


def test_a_struct_copies_and_exports_its_bytes(lib):
    original = lib.Segment(end={"x": 1})
    for duplicate in (copy.copy(original), copy.deepcopy(original), lib.Segment(original)):
        assert duplicate == original
        duplicate.end.x = 2
        assert original.end.x == 1
    assert bytes(lib.Packed(tag=1, size=2)) == b"\1\2\0\0\0"
    assert eval(repr(original), vars(lib).copy()) == original
    with pytest.raises(TypeError):
        hash(original)
    with pytest.raises((TypeError, AttributeError)):
        del original.end


@pytest.mark.parametrize("make", [bytearray, lambda data: array.array("B", data)])
def test_a_callback_cannot_resize_a_buffer_in_use(lib, make):
    data = make(b"\1\2")
    lib.save(isthmus.pin(lambda _: data.extend(bytes(100_000))))
    for _ in ("cold", "hot"):
        with pytest.raises(BufferError):
            lib.run_saved_on(data)
    data.append(3)
    assert bytes(data) == b"\1\2\3"


def test_a_later_argument_cannot_resize_an_earlier_buffer(lib):
    data = bytearray(b"\1" * 1000)

    class Shrinking:
        def __index__(self):
            data.clear()
            return 1000

    assert lib.sum_start(data, 1000) == 1000
    with pytest.raises(BufferError):
        lib.sum_start(data, Shrinking())
    data.clear()


def test_a_list_that_shrinks_as_it_is_converted_raises(lib):
    class Shrinking:
        def __index__(self):
            items.clear()
            return 1

    items = [Shrinking(), 2, 3]
    with pytest.raises(ValueError, match=r"sum_i32.*`data`.*shrank"):
        lib.sum_i32(items)


def test_a_field_pins_its_buffer_until_it_lets_go(lib):
    data = bytearray(b"abc")
    stream = lib.Stream(input=data)
    assert stream.input is data
    with pytest.raises(BufferError):
        data.clear()
    stream.input = b""
    data.clear()


def test_a_view_that_outlives_its_callback_no_longer_reaches_c(lib):
    views = []

    def fill(data):
        views.append(np.asarray(data))
        views[0][0] = 7

    assert lib.let_fill(fill) == 702
    assert lib.let_fill(lambda data: views[0].fill(9)) == 102
