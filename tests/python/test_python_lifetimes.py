"""Reference counts, collection, threads and processes."""

import contextlib
import gc
import sys
import threading
import weakref

import harness
import pytest

import isthmus

DECLARATIONS = """
struct Vec2 { x: f64, y: f64 }
struct Person { name: string?, age: c_int }
struct Node { value: c_int, next: ref Node? }
struct Task { apply: fn(x: c_int) -> c_int, argument: c_int }
extern var stored_real: f64
extern var per_thread: c_int
extern fn add(a: c_int, b: c_int) -> c_int
extern fn echo_i128(x: i128) -> i128
extern fn echo(text: string?) -> string symbol("echo_pointer")
extern fn echo_wide(text: wstring) -> wstring symbol("echo_pointer")
extern fn measure_all(texts: [string], count: usize = len(texts)) -> usize
extern fn sum_bytes(data: [u8], count: usize = len(data)) -> u64
extern fn divide(a: c_int, b: c_int, remainder: out c_int) -> c_int
extern fn squares(data: out [i32; count], count: c_int)
extern fn sum_vectors(a: Vec2, b: Vec2) -> Vec2
extern fn person_named(name: string) -> Person
extern fn list_from(first: c_int, is_ring: bool) -> ref Node
extern fn apply_int(f: scoped fn(x: c_int) -> c_int, x: c_int) -> c_int
extern fn run_task(task: ref Task) -> c_int
extern fn tripler(is_present: bool) -> fn(x: c_int) -> c_int
extern fn is_waiting() -> bool
extern fn dismiss()
extern fn wait_holding(patience: c_int) -> bool symbol("wait_for_dismissal")
extern fn wait_for_dismissal(patience: c_int) -> bool blocking
extern fn wait_with(patience: c_int, data: [u8], n: usize = len(data)) -> bool
  symbol("wait_for_dismissal") blocking
"""


@pytest.fixture
def lib(declare):
    return declare(DECLARATIONS)


def exercise(lib, number, text, data, vector, function):
    lib.add(number, b=number)
    lib.echo_i128(number << 80)
    lib.echo(text)
    lib.echo_wide(text)
    lib.measure_all([text, text])
    lib.sum_bytes(data)
    lib.divide(number, 3)
    lib.squares(20)
    lib.sum_vectors(vector, {"x": number})
    lib.person_named(text).name = text
    lib.list_from(number, False)
    lib.apply_int(function, number)
    lib.run_task(lib.Task(apply=function))
    lib.tripler(True)(number)
    memoryview(isthmus.buffer(lib.Vec2, [vector]))
    for failing in (
        lambda: lib.add(number, text),
        lambda: lib.add(number, c=number),
        lambda: lib.echo(None),
        lambda: lib.measure_all([text, data, number]),
        lambda: lib.list_from(number, True),
        lambda: lib.apply_int(lambda _: text, number),
        lambda: lib.Person(name=text, age=text),
    ):
        with contextlib.suppress(TypeError, ValueError):
            failing()


def test_calls_leave_reference_counts_and_memory_flat(lib):
    values = [int("1000"), "é" * int("9"), bytearray(9), lib.Vec2(), lambda x: x]
    watched = [*values, lib.Vec2, lib.Person, lib.Node, lib.add]

    def counts_after(rounds):
        for _ in range(rounds):
            exercise(lib, *values)
        gc.collect()
        return [sys.getrefcount(value) for value in watched], sys.getallocatedblocks()

    counts, blocks = counts_after(50)
    later_counts, later_blocks = counts_after(400)
    assert later_counts == counts
    assert later_blocks - blocks < 100


def test_a_dropped_library_is_collected_with_its_classes(declare):
    lib = declare(DECLARATIONS)
    exercise(lib, 1, "a", b"", lib.Vec2(), abs)
    watched = [weakref.ref(value) for value in (lib, type(lib), lib.Vec2, lib.Node, lib.Task)]
    del lib
    gc.collect()
    gc.collect()
    assert [reference() for reference in watched] == [None] * len(watched)


def test_what_a_library_gave_outlives_it(declare):
    lib = declare(DECLARATIONS)
    total, triple, people = lib.sum_vectors, lib.tripler(True), isthmus.buffer(lib.Person, 1)
    vector = lib.Vec2(x=1)
    del lib
    gc.collect()
    people[0].name = "Ann"
    assert (total(vector, vector).x, triple(2), people[0].name) == (2, 6, "Ann")
    assert type(total(vector, {})) is type(vector)


def test_a_cycle_through_a_struct_is_collected(lib):
    class Owner:
        def apply(self, x):
            return x

    owner = Owner()
    owner.task = lib.Task(apply=owner.apply)
    watched = weakref.ref(owner)
    del owner
    gc.collect()
    assert watched() is None


def test_a_ring_of_structs_can_be_shown_and_compared(lib):
    one, other = lib.Node(value=1), lib.Node(value=1)
    one.next, other.next = one, other
    assert repr(one).startswith("Node(value=1")
    assert one == one


def test_a_long_list_is_freed_without_recursion(link):
    script = """if True:
        import sys, isthmus
        lib, head = isthmus.declare(sys.argv[1]), None
        for value in range(100_000): head = lib.Node(value=value, next=head)
        assert len(repr(head)) < 100_000
        del head
    """
    harness.output_of(harness.python("-c", script, link + DECLARATIONS))


@contextlib.contextmanager
def dismissed_by_a_thread(lib, before=lambda: None):
    """A thread that waits until C is waiting too, which it can only see if the GIL is free."""
    is_over = threading.Event()

    def dismiss():
        while not is_over.wait(0.001):
            if lib.is_waiting():
                before()
                return lib.dismiss()
        return None

    thread = threading.Thread(target=dismiss)
    thread.start()
    yield
    is_over.set()
    thread.join()


@pytest.mark.threads
def test_a_blocking_call_lets_other_threads_run(lib):
    for _ in ("cold", "hot"):
        with dismissed_by_a_thread(lib):
            assert lib.wait_for_dismissal(60_000)


@pytest.mark.threads
def test_any_other_call_keeps_the_gil(link):
    # In a process of its own, since a callback that is still alive would release the GIL too.
    script = """if True:
        import sys, isthmus
        from python.test_python_lifetimes import dismissed_by_a_thread
        lib = isthmus.declare(sys.argv[1])
        with dismissed_by_a_thread(lib): print(lib.wait_holding(50))
    """
    assert harness.output_of(harness.python("-c", script, link + DECLARATIONS)) == "False\n"


@pytest.mark.threads
def test_another_thread_cannot_resize_the_buffer_of_a_blocking_call(lib):
    data = bytearray(8)

    def resize():
        with contextlib.suppress(BufferError):
            data.clear()

    with dismissed_by_a_thread(lib, resize):
        assert lib.wait_with(60_000, data)
    assert len(data) == 8


@pytest.mark.threads
def test_threads_bind_and_call_back_at_once(lib):
    results = {}

    def work(amount):
        results[amount] = sum(lib.apply_int(lambda x: lib.add(x, amount), 0) for _ in range(200))

    threads = [threading.Thread(target=work, args=(amount,)) for amount in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {amount: 200 * amount for amount in range(4)}


@pytest.mark.threads
def test_a_thread_local_variable_is_each_threads_own(link):
    script = """if True:
        import sys, threading, isthmus
        lib = isthmus.declare(sys.argv[1])
        def work():
            lib.per_thread += 1
            print(lib.per_thread)
        for _ in range(2):
            thread = threading.Thread(target=work)
            thread.start()
            thread.join()
        print(lib.per_thread)
    """
    assert harness.output_of(harness.python("-c", script, link + DECLARATIONS)) == "8\n8\n7\n"


def test_forked_workers_call_and_call_back(link):
    script = """if True:
        import multiprocessing, sys, isthmus
        lib = isthmus.declare(sys.argv[1])
        task = lib.Task(apply=lambda x: x + 100, argument=1)
        def work(amount): return lib.apply_int(lambda x: x + amount, lib.run_task(task))
        with multiprocessing.get_context("fork").Pool(2) as pool: print(pool.map(work, range(3)))
        print(work(3))
    """
    finished = harness.python("-c", script, link + DECLARATIONS)
    assert harness.output_of(finished) == "[101, 102, 103]\n104\n"


def test_finalizers_can_call_c_while_python_exits(link):
    script = """if True:
        import os, sys, isthmus
        class Late:
            lib, write = isthmus.declare(sys.argv[1]), os.write
            def __del__(self):
                self.write(1, b"%d" % self.lib.apply_int(lambda x: self.lib.add(x, 1), 41))
        late = Late()
        late.cycle = late
    """
    finished = harness.python("-c", script, link + DECLARATIONS)
    assert (harness.output_of(finished), finished.stderr) == ("42", "")


IN_A_SUBINTERPRETER = """
import sys
{before}
if sys.version_info < (3, 13):
    import _xxsubinterpreters as interpreters
    other = interpreters.create(isolated=False)
else:
    import _interpreters as interpreters
    other = interpreters.create("legacy")
interpreters.run_string(other, '''
try:
    import isthmus
except ImportError as error:
    print(error, flush=True)
''')
interpreters.destroy(other)
import isthmus
print(isthmus.load("libm").sqrt(4))
"""


@pytest.mark.parametrize("before", ["", "import isthmus"])
def test_a_subinterpreter_is_refused_and_the_main_one_goes_on(before):
    ran = harness.python("-c", IN_A_SUBINTERPRETER.format(before=before))
    assert ran.stdout == "isthmus works only in the main interpreter\n2.0\n", ran.stderr


def test_importing_again_gives_the_same_types():
    script = """if True:
        import sys, isthmus as first
        for name in [name for name in sys.modules if name.startswith("isthmus")]:
            del sys.modules[name]
        import isthmus
        print(isthmus.Error is first.Error, isthmus.load("libm").sqrt(4))
    """
    assert harness.python("-c", script).stdout == "True 2.0\n"
