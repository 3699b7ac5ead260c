// The generated wrapper gives what the general tier does. test_node_host.py also runs this with
// code generation forbidden, and as if V8's layout were unknown.
"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const isthmus = require("isthmus");
const { declare, giveAway, open } = require("./fixture.js");
const { ODD, onEveryTier, outcomeOf } = require("./tiers.js");

test("each odd value in each place", () => {
  const usual = [1, 2, 3, true, 5, 6];
  const calls = usual.flatMap((_, at) =>
    ODD.map((odd) => (lib) => lib.spread(...usual.with(at, odd))),
  );
  const fields = ["on", "count", "weight", "port", "other"];
  calls.push(
    ...fields.flatMap((name) => ODD.map((odd) => (lib) => lib.echo_mixed({ [name]: odd }))),
  );
  for (const name of ["echo_text", "echo_pointer", "sum", "norm", "thing_sum"]) {
    calls.push(...ODD.map((odd) => (lib) => lib[name](odd)));
  }
  calls.push(
    (lib) => lib.add(1),
    (lib) => lib.add(1, 2, 3),
  );
  const outcomes = onEveryTier(
    (lib) => (lib.spread(...usual), lib.echo_mixed({ count: 1 })),
    calls,
  );
  assert.deepEqual(outcomes.slice(0, 3), [17, 17, 18]);
});

test("a getter runs once, whatever the call goes on to do", () => {
  const withLog = (call) => (lib) => {
    const log = [];
    const vector = (name, x) => ({
      get y() {
        return (log.push(`${name}.y`), 1);
      },
      get x() {
        return (log.push(`${name}.x`), x);
      },
    });
    return [outcomeOf(() => call(lib, vector)), log.join(" ")];
  };
  const outcomes = onEveryTier(
    (lib) => lib.dot({ x: 1, y: 2 }, { x: 3, y: 4 }),
    [
      withLog((lib, vector) => lib.dot(vector("a", 2), vector("b", 3))),
      withLog((lib, vector) => lib.dot(vector("a", 2n), vector("b", 3))),
      withLog((lib, vector) => lib.dot(vector("a", "wrong"), vector("b", 3))),
      withLog((lib, vector) =>
        lib.dot(Object.setPrototypeOf(vector("a", 2), null), vector("b", 3)),
      ),
    ],
  );
  assert.deepEqual(new Set(outcomes.map(([, log]) => log)), new Set(["a.x a.y b.x b.y"]));
  assert.equal(outcomes[1][0], 7);
});

test("a getter or a proxy that calls the same function disturbs nothing", () => {
  const meddle = (lib) => lib.dot({ x: 100, y: 100 }, lib.plus({ x: 50 }, { y: 50 }));
  const outcomes = onEveryTier(meddle, [
    (lib) =>
      lib.dot(lib.Vec2({ x: 1, y: 2 }), {
        x: 3,
        get y() {
          return (meddle(lib), 4);
        },
      }),
    (lib) =>
      lib.dot(
        { x: 1, y: 2 },
        new Proxy({ x: 3, y: 4 }, { get: (target, key) => (meddle(lib), target[key]) }),
      ),
  ]);
  assert.deepEqual(outcomes, [11, 11]);
});

test("a callback that calls the same function disturbs nothing", () => {
  const descend = (lib, depth) => {
    lib.save((at) => (at === 0 ? 0 : descend(lib, at - 1)[0]));
    return lib.describe_after_saved("x".repeat(depth), { x: depth }, depth);
  };
  const bare = (lib) => lib.describe_after_saved("", {}, 0);
  const [outcome] = onEveryTier(bare, [(lib) => descend(lib, 3)]);
  assert.deepEqual(outcome, [606, 3]);
});

test("a detached buffer is refused, and a resized one is taken as it now is", () => {
  const resized = (size, length) => (lib) => {
    const memory = new ArrayBuffer(8, { maxByteLength: 16 });
    const view = new Uint8Array(memory, 0, length);
    lib.sum(view);
    memory.resize(size);
    new Uint8Array(memory).fill(1);
    return lib.sum(view);
  };
  const detached = (lib) => {
    const view = new Uint8Array(8);
    giveAway(view);
    return lib.sum(view);
  };
  const data = new Uint8Array(8);
  const outcomes = onEveryTier(
    (lib) => lib.sum(data),
    [resized(4), resized(16), resized(0), resized(4, 8), detached],
  );
  assert.deepEqual(outcomes.slice(0, 3), [4, 16, 0]);
  assert.match(outcomes[3], /^TypeError.*out of bounds.*size of 4/);
  assert.match(outcomes[4], /^TypeError.*detached/);
});

test("names that mean something to JavaScript stay names", () => {
  const lib = declare(`
    /// \${globalThis.escaped = 1} */ "
    struct constructor { constructor: f64, toString: f64 }
    extern fn hasOwnProperty(this: c_int, arguments: c_int) -> c_int symbol("add")
    extern fn eval(general: ref constructor) -> f64 symbol("norm")
    extern fn return(a0: constructor, entry: constructor) -> constructor symbol("plus")
  `);
  assert.equal(lib.hasOwnProperty.call(null, 1, 2), 3);
  assert.equal(lib.eval({ constructor: 3, toString: 4 }), 25);
  assert.equal(lib.eval({}), 0);
  const made = lib.return({ toString: 1 }, { constructor: 2 });
  assert.deepEqual(Object.entries(isthmus.toObject(made)), [
    ["constructor", 2],
    ["toString", 1],
  ]);
  assert.equal(globalThis.escaped, undefined);
});

test("no text of a declaration reaches generated code", (context) => {
  const compile = context.mock.method(globalThis, "Function");
  declare(`
    struct Needle { needle_x: f64, needle_y: f64 }
    extern fn needle(needle_a: Needle, needle_b: Needle) -> Needle symbol("plus")
  `).needle({}, {});
  const texts = compile.mock.calls.flatMap((call) => call.arguments);
  assert.notEqual(texts.length, 0);
  assert.doesNotMatch(texts.join(), /needle|plus/i);
});

test("text arrives whole in each of V8's forms, and past each of our blocks", () => {
  const forms = (text) => {
    const key = [...text].join("");
    return [
      text,
      text.slice(0, 7) + text.slice(7),
      `<${text}>`.slice(1, -1),
      key in {} ? "" : key,
      Buffer.from(text, "utf16le").toString("utf16le"),
    ];
  };
  const texts = [7, 8, 9, 63, 64, 65, 126, 127, 128, 511, 512, 1 << 20].flatMap((count) =>
    ["", "é", "€", "😀", "\ud83d", "\ude00", "\0"].map((odd) => `${"a".repeat(count)}${odd}`),
  );
  const lib = open();
  for (const text of texts.flatMap((each) => [each, `${each}bc`])) {
    for (const form of text.length < 1000 ? forms(text) : [text]) {
      const wanted = text.includes("\0") ? /embedded NUL/ : !text.isWellFormed() && /valid Unicode/;
      // The first call may join its pieces.
      for (let round = 0; round < 2; round++) {
        if (wanted) assert.throws(() => lib.echo_text(form), wanted);
        else assert.ok(lib.echo_text(form) === text, `${text.length}: ${text.slice(-4)}`);
      }
    }
  }
});

test("a typed array is found wherever its elements are, and whatever it claims to be", () => {
  const disguised = (view) => Object.setPrototypeOf(view, Uint8Array.prototype);
  const shrinking = (lib) => {
    const memory = new ArrayBuffer(8, { maxByteLength: 8 });
    const list = Object.defineProperty([], 0, { get: () => (memory.resize(3), 0) });
    return lib.sum_after_list(new Uint8Array(memory).fill(1), list);
  };
  const outcomes = onEveryTier(
    (lib) => lib.sum(Uint8Array.of(1, 2)),
    [
      (lib) => lib.sum(Uint8Array.of(1, 2)),
      (lib) => lib.sum(new Uint8Array(1000).fill(1).subarray(997)),
      (lib) => lib.sum(disguised(new DataView(Uint8Array.of(1, 2).buffer))),
      shrinking,
      (lib) => lib.sum(disguised(Int32Array.of(1))),
    ],
  );
  assert.deepEqual(outcomes.slice(0, 4), [3, 3, 3, 3]);
  assert.match(outcomes[4], /^TypeError: sum: .*expected elements of `u8`/);
});

test("V8's values are read in place just where its layout is known", () => {
  const { isDirect } = require(require.resolve("isthmus").replace(/index\.js$/, "addon.js"));
  assert.equal(isDirect, /^(11\.3|12\.4|13\.6|14\.6)\./.test(process.versions.v8));
});
