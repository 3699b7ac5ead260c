// Memory stays where C expects it, and goes when nothing needs it.
"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const isthmus = require("isthmus");
const { LARGE, churn, collect, giveAway, ones, open } = require("./fixture.js");

const lib = open();
const resizable = () => ones({ maxByteLength: LARGE });

/** Each runs `meddle` in the middle of a call that sums `view`. */
const interruptions = {
  "a scoped callback": (view, meddle) => lib.sum_after(view, () => (meddle(), 0)),
  "a kept callback": (view, meddle) => {
    lib.save(() => (meddle(), 0));
    try {
      return lib.sum_after_saved(view);
    } finally {
      lib.save(null);
    }
  },
  "a later argument's getter": (view, meddle) =>
    lib.sum_after_texts(view, Object.defineProperty([], 0, { get: () => (meddle(), "") })),
};

for (const [name, interrupt] of Object.entries(interruptions)) {
  test(`a buffer that ${name} transfers stays for the call`, () => {
    const view = ones();
    assert.equal(
      interrupt(view, () => (giveAway(view), churn())),
      LARGE,
    );
  });

  test(`a buffer that ${name} shrinks fails the call`, () => {
    const view = resizable();
    assert.throws(() => interrupt(view, () => view.buffer.resize(0)), {
      name: "BusyError",
      message: /shrank an ArrayBuffer to 0 bytes while a call was using its first 1048576 bytes/,
    });
    assert.equal(interrupt(resizable(), churn), LARGE);
  });
}

test("a resizable buffer that a callback transfers fails the call", () => {
  const view = resizable();
  assert.throws(() => lib.sum_after(view, () => (giveAway(view), 0)), {
    name: "BusyError",
    message: /transferred a resizable ArrayBuffer/,
  });
});

test("a view that is out of bounds is refused wherever a buffer goes, and an empty one is not", () => {
  const { add, echo_text, sum, sum_after, sum_generally } = lib;
  const { ByteQueue } = isthmus.load("buffer");
  const uses = [sum, sum_generally, echo_text, isthmus.unsafe.address];
  uses.push((view) => sum_after(view, () => 0));
  uses.push((view) => isthmus.buffer("u8", view));
  uses.push((view) => new ByteQueue(view));
  for (const Class of [Uint8Array, DataView]) {
    const memory = new ArrayBuffer(16, { maxByteLength: 16 });
    const [lost, empty] = [
      [[0, 8], [8]],
      [[0, 0], [4]],
    ].map((ranges) => ranges.map((range) => new Class(memory, ...range)));
    memory.resize(4);
    for (const use of uses) {
      for (const view of lost) assert.throws(() => use(view), /TypeError.*out of bounds/);
      empty.forEach((view) => use(view));
    }
  }
  const numbers = new Int32Array(new ArrayBuffer(8, { maxByteLength: 8 }), 0, 2);
  isthmus.map(add, numbers, 1);
  numbers.buffer.resize(4);
  assert.throws(() => isthmus.map(add, numbers, 1), /TypeError.*out of bounds/);
  assert.throws(() => isthmus.map(add, [], 1, { out: numbers }), /TypeError.*out of bounds/);
});

test("an asynchronous call keeps a buffer that is dropped or transferred", async () => {
  const view = ones();
  const sums = [lib.sum_at_gate.async(view), lib.sum_at_gate.async(ones())];
  giveAway(view);
  churn();
  sums.forEach(() => (lib.await_arrival(), lib.open_gate()));
  assert.deepEqual(await Promise.all(sums), [LARGE, LARGE]);
});

test("a field and a handle keep a buffer that is transferred", () => {
  const [inField, kept] = [ones(), ones()];
  const [span, thing] = [lib.Span({ data: inField }), lib.thing_new()];
  thing.thing_keep(kept);
  [inField, kept].forEach(giveAway);
  churn();
  assert.deepEqual([lib.sum_span(span), thing.thing_sum()], [LARGE, LARGE]);
  thing.close();
});

test("what could shrink unseen is refused", async () => {
  const thing = lib.thing_new();
  assert.throws(() => lib.Span({ data: resizable() }), /field `data`.*resizable/);
  assert.throws(() => thing.thing_keep(resizable()), /parameter `data`.*resizable/);
  await assert.rejects(lib.sum.async(resizable()), /parameter `data`.*resizable/);
  thing.close();
});

test("what a dropped handle keeps lasts until its release", async () => {
  lib.thing_new().thing_keep(ones().fill(2));
  churn();
  await collect();
  assert.deepEqual([lib.things(), lib.sum_at_last_free()], [0, 2 * LARGE]);
});

test("a handle that C gives back between its collection and its release is usable", async () => {
  lib.thing_remembered().thing_keep([4, 5]);
  await null;
  gc();
  const revived = lib.thing_last();
  await collect();
  assert.deepEqual([lib.things(), revived.thing_sum()], [1, 9]);
  revived[Symbol.dispose]();
  assert.deepEqual([lib.things(), revived.closed], [0, true]);
});

test("a new handle is held until the script yields, and C can give it back meanwhile", async () => {
  const seen = new WeakSet([lib.thing_remembered()]);
  churn();
  assert.ok(seen.has(lib.thing_last()));
  for (let made = 0; made < 100; made++) lib.thing_new()[made % 3 ? "close" : "thing_sum"]();
  await collect();
  assert.equal(lib.things(), 0);
});

test("dropped handles are released in a loop that never yields", async () => {
  for (let made = 0; made < 20_000; made++) {
    lib.thing_new();
    assert.ok(lib.things() <= 400, `${lib.things()} are unreleased`);
  }
  await collect();
  assert.equal(lib.things(), 0);
});

test("a library lasts as long as anything that came from it", async () => {
  const take = (make) => make(open());
  const [add, made, buffer, thing, Vec2] = [
    take((own) => own.add),
    take((own) => own.plus({ x: 1 }, {})),
    take((own) => isthmus.buffer(own.Vec2, 1)),
    take((own) => own.thing_new()),
    take((own) => own.Vec2),
  ];
  const sum = take((own) => own.add.async(1, 2));
  await collect();
  assert.deepEqual([add(1, 2), await sum, thing.thing_sum(), buffer[0].x], [3, 3, 0, 0]);
  assert.equal(String(made), String(Vec2({ x: 1 })));
  thing.close();
});

test("a library that nothing uses is collected", async () => {
  const dropped = new WeakRef(((own) => (own.thing_new().close(), own.Thing.prototype))(open()));
  await collect();
  assert.equal(dropped.deref(), undefined);
});
