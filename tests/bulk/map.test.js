// What is JavaScript's own in `map`.
"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const isthmus = require("isthmus");

const { map } = isthmus;
const lib = isthmus.load(process.env.ROWS);

test("results are typed arrays, and buffers for what has none", () => {
  // The second time, the package makes the result.
  for (const length of [2, 3, 0, 1000]) {
    const numbers = Int32Array.from({ length }, (_, index) => index);
    assert.deepEqual(
      map(lib.add, 5, numbers),
      numbers.map((number) => number + 5),
    );
  }
  assert.equal(map(lib.add, 1, 2), 3);
  assert.deepEqual(map(lib.mix, [1, 2], isthmus.buffer("f64", [3, 4])), Float64Array.of(7, 10));
  assert.deepEqual(map(lib.either, Uint8Array.of(0, 1), false), Uint8Array.of(0, 1));
  assert.deepEqual([...map(lib.widen, BigInt64Array.of(2n ** 62n))], [2n ** 64n]);
  assert.deepEqual(isthmus.toObject(map(lib.scale, { x: 1, y: 2 }, [3])), [{ x: 3, y: 6 }]);
  assert.deepEqual(map(lib.divide, [7], 2), [Int32Array.of(3), Int32Array.of(1)]);
  assert.deepEqual(map(lib.adder(), [1], 2), map(lib.unsafe.raw_add, [2], 1));
});

test("a function that has been mapped before is checked all the same", () => {
  const numbers = Int32Array.from({ length: 20 }, (_, index) => index);
  for (let turn = 0; turn < 3; turn++) {
    assert.deepEqual(map(lib.add, Int32Array.of(1, 2), Int32Array.of(3, 4)), Int32Array.of(4, 6));
    assert.deepEqual(map(lib.turn, Int32Array.of(1)), Int32Array.of(5));
    assert.deepEqual(map(lib.positive, Int32Array.of(1)), Int32Array.of(1));
    const copy = numbers.slice();
    map(lib.add, copy.subarray(0, 19), 7, { out: copy.subarray(1) });
    assert.deepEqual(
      copy,
      numbers.map((number) => number && number + 6),
    );
  }
  assert.throws(() => map(lib.positive, Int32Array.of(0)), { index: 0 });
  assert.throws(() => map(lib.add, numbers, 0.5), /`b`: expected an integer/);
  assert.throws(() => map(lib.add, numbers, 2 ** 31), /`b`: 2147483648 is out of range/);
  assert.throws(() => map(lib.add, numbers, new Float32Array(20)), /`b`: expected elements/);
  assert.throws(() => map(lib.add, numbers, 1, { out: new Int8Array(20) }), /an `out` with/);
  const short = Object.defineProperty(new Int32Array(2), "length", { value: 20 });
  assert.throws(() => map(lib.add, numbers, 1, { out: short }), /result: it has 2 elements/);
  assert.throws(() => map(lib.add, numbers, short), /`b`: it has 2 elements/);
});

test("options follow the arguments", () => {
  const out = new Int32Array(new SharedArrayBuffer(12), 4);
  assert.equal(map(lib.add, [1, 2], 1, { out }), out);
  assert.deepEqual([...out], [2, 3]);
  assert.equal(map(lib.divide, [5, 6], 4, { out: [null, out] })[1], out);
  assert.deepEqual([...out], [1, 2]);
  assert.deepEqual(map(lib.meet, [2, 2], { threads: 2 }), Uint8Array.of(1, 1));
  for (const none of [undefined, null])
    assert.deepEqual(map(lib.add, Int32Array.of(1, 2), 1, none), Int32Array.of(2, 3));
  assert.throws(() => map(lib.add, [1], 1, { thread: 2 }), /no option `thread`/);
  assert.throws(() => map(lib.add, [1], 1, [1]), /expected 2 arguments/);
  assert.throws(() => map(lib.add, [1], 1, {}, {}), /expected 2 arguments/);
  assert.throws(() => map(Math.abs, [1]), /^TypeError: map: expected a function of a library/);
  assert.throws(() => map(lib.missing, [1]), isthmus.LinkError);
});

test("errors have the index", () => {
  assert.throws(() => map(lib.positive, [1, 0]), { name: "RangeError", index: 1 });
  assert.throws(() => map(lib.either, Uint8Array.of(2), true), { kind: "OverflowError", index: 0 });
  const status = { name: "StatusError", index: 1, code: 7, reason: "nine by zero" };
  assert.throws(() => map(lib.divide, 9, [1, 0]), status);
  assert.throws(() => map(lib.add, new Uint32Array(1), 1), /`a`: expected elements of `i32`/);
  assert.throws(() => map(lib.add, new Int32Array(1), new Int32Array(2)), /`b`: it has 2 elements/);
});

const detach = ({ buffer }) => structuredClone(buffer, { transfer: [buffer] });

test("a detached array is refused, and one that a getter detaches is still read", () => {
  const numbers = new Int32Array(100_000).fill(2);
  const list = new Array(numbers.length).fill(1);
  Object.defineProperty(list, 0, { get: () => (detach(numbers), global.gc(), 1) });
  assert.ok(map(lib.add, numbers, list).every((sum) => sum === 3));
  assert.throws(() => map(lib.add, numbers, 1), /Int32Array that has been detached/);
});

test("a callback can neither free nor shrink what the loop reads", () => {
  const numbers = new Int32Array(100_000).fill(2);
  lib.set_hook((number) => (numbers.length > 0 && (detach(numbers), global.gc()), number));
  assert.ok(map(lib.hooked, numbers).every((number) => number === 2));

  const memory = new ArrayBuffer(400_000, { maxByteLength: 400_000 });
  lib.set_hook((number) => (memory.resize(0), number));
  lib.take_calls();
  assert.throws(() => map(lib.hooked, new Int32Array(memory)), isthmus.BusyError);
  assert.equal(lib.take_calls(), 1);
});
