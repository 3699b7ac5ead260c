"""Which Python functions become callbacks, and what becomes of their exceptions."""

import functools
import operator
import traceback

import harness
import pytest

import isthmus

DECLARATIONS = """
// @link: c
type Unary = fn(x: c_int) -> c_int
extern fn apply_int(f: scoped Unary, x: c_int) -> c_int
extern fn save(f: Unary)
extern fn run_saved(x: c_int) -> c_int
extern fn address_of(f: Unary) -> usize symbol("echo_pointer")
extern fn qsort(base: mut [c_int], n: usize = len(base), size: usize = sizeof(c_int),
                compare: scoped fn(a: ref c_int, b: ref c_int) -> c_int)
"""


@pytest.fixture
def lib(declare):
    return declare(DECLARATIONS)


def top_level(x, amount=1):
    return x + amount


class Adder:
    def __call__(self, x):
        return x + 1


def capturing():
    amount = 1
    return [
        lambda x: x + amount,
        lambda x, amount=1: x + amount,
        lambda x, *, amount=1: x + amount,
        functools.partial(operator.add, 1),
        Adder(),
        Adder().__call__,
        {4: 5}.get,
    ]


@pytest.mark.parametrize("function", [top_level, lambda x: x + 1, abs])
def test_a_function_that_holds_nothing_lasts(lib, function):
    lib.save(function)
    assert lib.run_saved(4) == function(4)
    assert lib.address_of(function) == lib.address_of(function)


@pytest.mark.parametrize("function", capturing(), ids=lambda function: type(function).__name__)
def test_a_function_that_holds_values_needs_a_lifetime(lib, function):
    with pytest.raises(TypeError, match=r"save.*`f`.*scoped.*isthmus.pin"):
        lib.save(function)
    assert lib.apply_int(function, 4) == 5
    lib.save(isthmus.pin(function))
    assert lib.run_saved(4) == 5


def test_functions_share_a_pointer_only_with_the_same_code_and_globals(lib):
    assert len({lib.address_of(lambda x: x) for _ in range(100)}) == 1
    code = compile("lambda x: x + amount", "<test>", "eval")
    for amount in range(100):
        lib.save(eval(code, {"amount": amount}))
        assert lib.run_saved(0) == amount


def test_thousands_of_sorts_each_get_their_own_comparator(lib):
    numbers = isthmus.buffer("c_int", [1, 2, 3])
    for sign in [1, -1] * 1500:
        lib.qsort(numbers, lambda a, b, sign=sign: sign * (a - b))
        assert numbers == [1, 2, 3][::sign]


@pytest.mark.parametrize("kind", [KeyError, KeyboardInterrupt, SystemExit, StopIteration])
def test_the_very_exception_is_raised_with_its_traceback(lib, kind):
    error = kind("inside")

    def raising(x):
        raise error

    with pytest.raises(kind) as caught:
        lib.apply_int(raising, 1)
    assert caught.value is error
    assert traceback.extract_tb(error.__traceback__)[-1].name == "raising"


def test_a_function_with_other_parameters_raises(lib):
    with pytest.raises(TypeError, match="0 positional"):
        lib.apply_int(lambda: 1, 1)


def test_endless_recursion_through_c_raises(link):
    script = """if True:
        import sys, isthmus
        lib = isthmus.declare(sys.argv[1])
        def again(x): return lib.apply_int(again, x)
        try: again(0)
        except RecursionError: print("raised")
    """
    assert harness.output_of(harness.python("-c", script, link + DECLARATIONS)) == "raised\n"
