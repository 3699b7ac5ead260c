"""`isthmus call`: words become arguments, and results become lines."""

import harness
import pytest
from corpus.fixture_library import link_line

DECLARATIONS = """
// @link: m
// @link: z
const FOUR = 4
struct Vec2 { x: f64, y: f64 }
struct Person { name: string?, age: c_int }
extern fn ldexp(x: f64, exp: c_int) -> f64
extern fn crc32(crc: c_ulong, data: [u8], n: c_uint = len(data)) -> c_ulong
extern fn reset()
extern fn echo_bool(x: bool) -> bool
extern fn echo_i32(x: i32) -> i32
extern fn echo_u64(x: u64) -> u64
extern fn echo_i128(x: i128) -> i128
extern fn echo_f32(x: f32) -> f32
extern fn echo_f64(x: f64) -> f64
extern fn echo(text: string) -> string symbol("echo_pointer")
extern fn echo_maybe(text: string?) -> string? symbol("echo_pointer")
extern fn divide(a: c_int, b: c_int, remainder: out c_int) -> c_int
extern fn sum_i32(data: [i32], count: c_int = len(data)) -> i64
extern fn counted(data: out [u8; count], count: usize) symbol("count_up")
extern fn count_up(data: mut [u8], count: usize = len(data))
extern fn negate_all(data: mut [i32], count: usize = len(data))
extern fn squares(data: out [i32; count], count: c_int)
extern fn colours() -> [string; nul]
extern fn sum_vectors(a: Vec2, b: Vec2) -> Vec2
extern fn person_named(name: string) -> Person
extern fn succeed(x: i32) -> i32 symbol("echo_i32") ok(0)
extern fn absent()
"""


@pytest.fixture(scope="module")
def call(native, tmp_path_factory):
    path = tmp_path_factory.mktemp("call") / "fixture.ffi"
    path.write_text(link_line(native) + DECLARATIONS)
    return lambda words: harness.cli("call", path, *words.split(" "))


PRINTED = {
    "ldexp 1.5 FOUR": "24.0",
    "ldexp -1.5 -2": "-0.375",
    "crc32 0 hello": "907060870",
    "echo_bool false": "false",
    "echo_u64 18446744073709551615": "18446744073709551615",
    "echo_i128 -170141183460469231731687303715884105728": str(-(2**127)),
    "echo_f32 0.1": "0.1",
    "echo_f64 0.30000000000000004": "0.30000000000000004",
    "echo_f64 -inf": "-inf",
    "echo é": "é",
    "echo --help": "--help",
    "echo 007": "007",
    "echo null": "null",
    "echo ": "",
    "echo_maybe null": "null",
    "divide 7 2": "3\n1",
    "sum_i32 [1,-2,4]": "3",
    "counted 3": "010203",
    "squares 3": "[0, 1, 4]",
    "colours": '["red", "green"]',
    'sum_vectors {"x":1} {"x":2,"y":0.5}': "Vec2(x=3.0, y=0.5)",
    "person_named Ann": 'Person(name="Ann", age=30)',
}


@pytest.mark.parametrize("words", PRINTED)
def test_it_prints_one_value_a_line(call, words):
    finished = call(words)
    assert (harness.output_of(finished), finished.stderr) == (PRINTED[words] + "\n", "")


def test_no_result_prints_nothing(call):
    assert harness.output_of(call("reset")) == ""


@pytest.mark.parametrize("eight", ["+8", "0x8", "010", "0o10", "0b1000"])
def test_integers_are_spelled_as_in_declarations(call, eight):
    assert harness.output_of(call(f"echo_i32 {eight}")) == "8\n"


def test_a_mut_argument_is_made_and_printed(call):
    assert harness.output_of(call("negate_all [1,-2]")) == "[-1, 2]\n"
    assert harness.output_of(call("count_up 3")) == "010203\n"


REFUSED = {
    "ldexp 1 4294967301": "OverflowError ldexp `exp`",
    "ldexp 1 " + "9" * 42: "OverflowError ldexp `exp`",
    "ldexp 1e999 1": "OverflowError ldexp `x`",
    "ldexp 1 1.9": "TypeError ldexp `exp` 1.9",
    "ldexp 1,5 1": "TypeError ldexp `x` 1,5",
    "ldexp 1": "TypeError ldexp `exp`",
    "ldexp 1 2 3": "TypeError ldexp 3",
    "echo_u64 -1": "OverflowError echo_u64 `x`",
    "sum_i32 [1,null,2]": "sum_i32 `data`",
    "sum_i32 [1,null]": "sum_i32 `data`",
    "sum_i32 [1,": "TypeError sum_i32 `data`",
    "sum_i32 " + "[" * 1000 + "]" * 1000: "deep",
    'sum_vectors {"z":1} {}': "TypeError sum_vectors `a` `z`",
    'sum_vectors {"x":null} {}': "TypeError sum_vectors `a` `x`",
    "succeed 7": "StatusError succeed 7",
    "absent": "LinkError `absent`",
    "ldxep 1 2": "`ldxep` `ldexp`",
}


@pytest.mark.parametrize("words", REFUSED, ids=lambda words: words[:30])
def test_a_fault_is_named_and_exits_with_1(call, words):
    finished = call(words)
    assert (finished.returncode, finished.stdout) == (1, "")
    assert all(word in finished.stderr for word in REFUSED[words].split()), finished.stderr
    assert "traceback" not in finished.stderr
