"""The rules of `map`, as Python meets them."""

import array
import ctypes
import errno
import gc
import sys
import threading
import time

import harness
import numpy as np
import pytest
from packs.pack_tools import PROBE

import isthmus
from isthmus import map as each

VEC2 = np.dtype([("x", "f8"), ("y", "f8")])


def ints(*values):
    return np.array(values, np.int32)


def failure(kind, words, *arguments, **options):
    with pytest.raises(kind, match=words) as caught:
        each(*arguments, **options)
    return caught.value


def test_the_result_is_of_the_kind_that_was_passed(lib):
    sums = each(lib.add, ints(1, 2), [10, 20])
    assert (type(sums), sums.dtype, sums.tolist()) == (np.ndarray, np.int32, [11, 22])
    for given in [1, 2], (1, 2), array.array("i", [1, 2]), (ctypes.c_int * 2)(1, 2):
        sums = each(lib.add, given, isthmus.buffer("i32", [10, 20]))
        assert (type(sums), sums) == (isthmus.Buffer, [11, 22])


def test_numpy_is_not_imported_for_other_arrays(rows_file):
    script = f"""if True:
        import isthmus, sys
        print(isthmus.map(isthmus.load({str(rows_file)!r}).add, [1], 2), "numpy" in sys.modules)"""
    assert harness.output_of(harness.python("-c", script)) == "buffer(i32, [3]) False\n"


def test_single_values_are_converted_once_by_the_usual_rules(lib):
    class Counted:
        reads = 0

        def __index__(self):
            Counted.reads += 1
            return 5

    assert (each(lib.add, [1, 2, 3], Counted()), Counted.reads) == ([6, 7, 8], 1)
    for single in np.int64(5), np.array(5):
        assert each(lib.add, [1, 2], single) == [6, 7]
    assert each(lib.mix, [1.0], np.float32(2)) == [5]
    assert each(lib.scale, {"x": 1, "y": 2}, [2, 3]) == [lib.Vec2(x=2, y=4), lib.Vec2(x=3, y=6)]
    failure(OverflowError, "parameter `b`: 4294967296 is out of range", lib.add, [1], 2**32)
    failure(TypeError, "parameter `a`, element 1: expected an integer", lib.add, [1, 1.5], 0)


def test_with_no_array_it_is_one_call_unless_out_gives_a_length(lib):
    assert each(lib.add, 1, 2) == 3
    assert each(lib.next, out=ints(0, 0, 0)).tolist() == [1, 2, 3]


def test_empty_arrays_make_no_call_and_are_still_checked(lib):
    assert each(lib.positive, []) == []
    assert each(lib.positive, np.zeros((3, 0), np.int32)).shape == (3, 0)
    failure(TypeError, "expected elements of `c_int`", lib.positive, np.zeros(0))
    assert lib.take_calls() == 0


def test_lengths_and_types_are_checked_before_any_call(lib):
    failure(ValueError, "`b`: it has 1 element, but `a` has 2", lib.divide, [1, 2], ints(1))
    square = np.ones((2, 2), np.int32)
    failure(ValueError, r"`b`: it has 4 .* the shape \(2, 2\)", lib.divide, square, [1] * 4)
    failure(ValueError, "result: it has 3 elements", lib.positive, [1], out=ints(0, 0, 0))
    for wrong in np.ones(2, np.int64), np.ones(2, np.uint32), np.ones(2, ">i4"), b"12345678":
        failure(TypeError, "parameter `b`: expected elements of `c_int`", lib.divide, 1, wrong)
    failure(TypeError, "expected elements of `c_int`", lib.positive, np.zeros(2, "M8[s]"))
    failure(TypeError, "expected elements of `i8`", lib.negate, bytes([200]))
    failure(TypeError, "parameter `b` is missing", lib.divide, [1])
    failure(TypeError, "no option `thread`", lib.positive, [1], thread=2)
    for threads in 0, -1, 2**64 + 1:
        failure(ValueError, "`threads` is an integer from 1", lib.positive, [1], threads=threads)
    assert lib.take_calls() == 0


VIEWS = {
    "reversed": lambda block: block[::-1, :, ::-1],
    "transposed": lambda block: block.T,
    "gapped": lambda block: block[::2, 1:, 1::2],
    "one wide": lambda block: block[:, 2:3, :],
    "repeated": lambda block: np.broadcast_to(block[0, :, :1], (2, 4, 3)),
    "unaligned": lambda block: np.frombuffer(b"." + block.tobytes(), block.dtype, offset=1),
}


@pytest.mark.parametrize("view", VIEWS)
def test_any_strides_give_what_numpy_computes(lib, view):
    a = VIEWS[view](np.arange(60.0).reshape(3, 4, 5))
    b = np.sqrt(a).copy(order="F")
    assert np.array_equal(each(lib.mix, a, b), a + 2 * b)
    assert np.array_equal(each(lib.triple, a), 3 * a)
    out = np.zeros((*a.shape, 2))
    each(lib.mix, a, b, out=out[..., 1])
    assert np.array_equal(out[..., 1], a + 2 * b) and not out[..., 0].any()


def test_structured_arrays_are_structs(lib):
    points = np.array([(1, 2), (3, 4), (5, 6)], VEC2)
    scaled = each(lib.scale, points[::2], 2)
    assert (scaled.dtype, scaled.tolist()) == (VEC2, [(2, 4), (10, 12)])
    swapped = np.zeros(1, [("y", "f8"), ("x", "f8")])
    failure(TypeError, "`v`: expected elements of `Vec2`", lib.scale, swapped, 2)

    records = isthmus.buffer(lib.Record, [{"a": 1, "tag": 2, "small": [7, 8, 9], "w": 1.5}] * 2)
    twice = each(lib.promote, each(lib.promote, np.asarray(records)))
    assert (twice["a"].tolist(), twice["w"].tolist()) == ([5, 5], [6, 6])
    assert twice["small"].tolist() == [[7, 8, 7]] * 2
    assert each(lib.flip, ints(1, 2).view("V4")).view(np.int32).tolist() == [-2, -3]


def test_c_gets_aligned_references(lib):
    shifted = np.frombuffer(b"." + np.array([(1, 2), (3, 4)], VEC2).tobytes(), VEC2, offset=1)
    assert each(lib.cross, shifted, {"x": 1, "y": 1}).tolist() == [-1, -1]
    assert each(lib.cross, [{"x": 2}], None) == [-1]
    assert [made.n for made in each(lib.aligned, [{"n": 1}, {"n": 2}])] == [2, 3]


def test_wide_numbers_enums_and_function_pointers(lib):
    thirds = each(lib.thirds, np.ones(20, np.longdouble))
    assert np.array_equal(thirds, np.ones(20, np.longdouble) / 3)
    assert each(lib.widen, np.array([2**62, -1])) == [2**64, -4]
    assert each(lib.turn, [lib.Side.Left, 9]) == [lib.Side.Right, 13]
    assert each(lib.adder(), [1, 2], 3) == each(lib.unsafe.raw_add, [1, 2], 3) == [4, 5]
    assert (each(lib.note, [1, 2]), lib.take_calls()) == (None, 3)


def test_a_bool_is_zero_or_one(lib):
    truths = each(lib.either, np.array([False, True]), False)
    assert (truths.dtype, truths.tolist(), lib.take_calls()) == (bool, [False, True], 2)
    wrong = np.array([0, 1, 2, 1], np.uint8).view(bool)
    error = failure(OverflowError, "at index 2: either: parameter `b`: 2 is", lib.either, 0, wrong)
    assert (error.index, lib.take_calls()) == (2, 2)


def test_out_values_start_as_zero_and_follow_the_result(lib):
    rests = ints(9, 9, 9)
    quotients, same = each(lib.divide, ints(7, 8, 9), 2, out=(None, rests))
    assert (quotients.tolist(), rests.tolist()) == ([3, 4, 4], [1, 0, 1])
    assert same is rests


def test_inout_changes_its_argument_only_if_that_is_out(lib):
    points = np.array([(1, 2), (3, 4)], VEC2)
    assert each(lib.grow, points, 1).tolist() == [(2, 1), (4, 3)]
    assert points.tolist() == [(1, 2), (3, 4)]
    each(lib.grow, points, [1, 2], out=points)
    assert points.tolist() == [(2, 1), (5, 2)]


def test_an_out_that_cannot_serve_is_refused(lib):
    fixed = ints(0)
    fixed.flags.writeable = False
    failure(TypeError, "result: .* which is read-only", lib.positive, [1], out=fixed)
    failure(TypeError, "an `out` with elements of `c_int`", lib.positive, [1], out=np.zeros(1))
    failure(TypeError, "at least one dimension for `out`", lib.positive, [1], out=[0])
    failure(TypeError, "it has 2 results", lib.divide, [1], 1, out=ints(0))
    failure(TypeError, "it has 0 results", lib.note, [1], out=ints(0))
    shared = ints(0, 0, 0)
    overlapping = (shared[1:], shared[:2])
    failure(ValueError, "overlaps that of `quotient`", lib.divide, [1, 2], 1, out=overlapping)
    repeated = np.lib.stride_tricks.as_strided(shared, (2, 2), (4, 4))
    failure(ValueError, "the elements of its `out` overlap", lib.positive, 1, out=repeated)
    assert lib.take_calls() == 0


def test_outputs_may_lie_among_one_another(lib):
    block = np.zeros((2, 4), np.int32)
    each(lib.divide, [7, 9], 2, out=(block[:, 0], block[:, 1]))
    assert block.tolist() == [[3, 1, 0, 0], [4, 1, 0, 0]]
    each(lib.divide, ints(5, 6, 7, 8).reshape(2, 2), 3, out=(block[:, :2], block[:, 2:]))
    assert block.tolist() == [[1, 2, 2, 0], [2, 2, 1, 2]]


@pytest.mark.parametrize("source", [slice(0, 8), slice(1, 9), slice(2, 10), slice(8, 0, -1)])
def test_inputs_are_read_as_they_were_whatever_out_overlaps(lib, source):
    numbers = np.arange(10, dtype=np.int32)
    expected = numbers[source] + 100
    assert np.array_equal(each(lib.add, numbers[source], 100, out=numbers[1:9]), expected)


def test_requires_holds_for_every_element_that_c_sees(lib):
    numbers, out = np.arange(1, 2001, dtype=np.int32), np.zeros(2000, np.int32)
    numbers[[1500, 1700]] = -3
    words = r"^at index 1500: positive: the arguments break `requires\(a > 0\)` \(a = -3\)$"
    assert failure(ValueError, words, lib.positive, numbers, out=out).index == 1500
    assert lib.take_calls() == 1500
    assert np.array_equal(out[:1500], numbers[:1500]) and not out[1500:].any()
    assert failure(ValueError, "a < limit", lib.limited, numbers).index == 9
    assert failure(ValueError, "a.y >= 0", lib.upper_cross, [{}, {"y": -1}], {}).index == 1


def test_expressions_that_call_run_once_for_each_element_in_order(lib):
    assert each(lib.numbered, [10] * 600) == list(range(11, 611))


def test_a_failed_status_names_its_index_and_stores_nothing_from_there(lib):
    numbers = ints(7, 8, 9, 10)
    words = "^at index 2: divide failed with status 7: nine by zero$"
    error = failure(
        isthmus.StatusError, words, lib.divide, numbers, [2, 2, 0, 2], out=(numbers, None)
    )
    assert (error.index, error.code, error.message) == (2, 7, "nine by zero")
    assert (numbers.tolist(), lib.take_calls()) == ([3, 4, 9, 10], 3)
    assert each(lib.picky, [0, 5, 5, 1, 5]) == [0, 5, 5, 1, 5]
    grid = ints(0, 5, 1, 5, 2, 0).reshape(3, 2).T
    assert failure(isthmus.StatusError, "status 2", lib.picky, grid).index == 2


def test_errno_is_that_of_the_element(lib):
    error = failure(isthmus.StatusError, "No such file", lib.descriptor, [1, 2, -1])
    assert (error.index, error.code) == (2, errno.ENOENT)
    assert failure(isthmus.StatusError, "errno 0: no cause", lib.descriptor, [1, 0]).index == 1


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("explain", "explain: result: `map` cannot take a `string`"),
        ("boxed", "boxed: parameter `box`: `map` cannot take a `Box`"),
        ("set_hook", "set_hook: parameter `hook`: `map` cannot take a `fn"),
        ("named", "parameter `value`: .* it holds pointers"),
        ("grow_in_place", "parameter `v`: .* declare it `inout`"),
    ],
)
def test_what_cannot_be_mapped_is_refused_by_name(lib, name, words):
    failure(isthmus.UnsupportedError, words, getattr(lib, name), [1])


def test_other_functions_are_refused(lib, rows_file):
    failure(isthmus.UnsupportedError, "open_ended: .* variadic", lib.unsafe.open_ended, [1])
    failure(isthmus.LinkError, "missing", lib.missing, [1])
    for other in abs, lambda a: a, None:
        failure(TypeError, "map: expected a function of a library", other, [1])
    failure(TypeError, "got nothing")
    failing = isthmus.declare(f"{rows_file.read_text()} init picky(2)")
    failure(isthmus.StatusError, "`init` failed", failing.add, [1], 2)


def test_callbacks_run_during_the_loop_and_cannot_move_its_memory(lib):
    numbers = array.array("i", range(1000))
    box = lib.box_new()

    def hook(number):
        if number == 700:
            numbers.append(0)
        box.close()
        return number * 2

    items = box.items
    lib.set_hook(hook)
    failure(TypeError, "which is only lent", lib.hooked, items, out=items)
    assert each(lib.hooked, items) == [2, 4, 6, 8]
    failure(isthmus.ClosedError, "parameter `a`", lib.hooked, items)
    failure(BufferError, "cannot resize", lib.hooked, numbers, threads=4)
    assert lib.take_calls() == 4 + 701
    numbers.append(0)


def test_it_holds_nothing_afterwards(lib):
    numbers, out = ints(1, -1), ints(0, 0)
    before = sys.getrefcount(numbers), sys.getrefcount(out)
    each(lib.add, numbers, numbers, out=out)
    failure(ValueError, "at index 1", lib.positive, numbers, out=out)
    gc.collect()  # The traceback.
    assert (sys.getrefcount(numbers), sys.getrefcount(out)) == before


def test_a_packs_typed_binding(engine):
    probe = isthmus.load(PROBE)
    assert each(probe.halve, [2, 8]) == [1, 4]
    error = failure(isthmus.StatusError, "at index 1: probe.halve", probe.halve, [2, 3, 5])
    assert (error.index, error.code, error.message) == (1, 9, "it is odd")


@pytest.fixture
def unhooked(rows_file, engine, tmp_path):
    """A copy of the library with no live callback, which would decide about locks and threads."""
    library = tmp_path / "librows.so"
    library.write_bytes(rows_file.with_name("librows.so").read_bytes())
    return isthmus.declare(rows_file.read_text().replace(str(rows_file.parent), str(tmp_path)))


@pytest.mark.threads
def test_other_threads_run_meanwhile(unhooked):
    def arrive():
        while unhooked.waiting() == 0:
            time.sleep(0.001)
        unhooked.meet(1)

    other = threading.Thread(target=arrive)
    other.start()
    assert all(each(unhooked.meet, [2] * 600))
    other.join()


@pytest.mark.threads
def test_threads_share_the_work(unhooked):
    assert each(unhooked.meet, [3, 3, 3], threads=3) == [True] * 3
    assert len(set(each(unhooked.thread_of, [0] * 5000))) == 1
    numbers = np.arange(1, 30001, dtype=np.int32).reshape(100, 300)[:, 1:].T
    assert np.array_equal(each(unhooked.positive, numbers, threads=3), numbers)
    assert unhooked.take_calls() == numbers.size
    assert each(unhooked.limited, [1] * 100, threads=1024) == [1] * 100


@pytest.mark.threads
def test_threads_report_the_lowest_failure_even_if_it_comes_last(unhooked):
    numbers = [0] * 100
    numbers[20], numbers[90] = 1, 2
    error = failure(isthmus.StatusError, "status 1", unhooked.fail_in_turn, numbers, threads=2)
    assert error.index == 20
    halve = isthmus.load(PROBE).halve
    assert failure(isthmus.StatusError, "odd", halve, [2] * 50 + [3] * 50, threads=4).index == 50
