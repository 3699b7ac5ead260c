// What the addon asks of JavaScript: `Helper` in runtime.hpp. One that gives a value also leaves its
// kind in the exchange.
"use strict";

const { EventEmitter } = require("node:events");
const { writeSync } = require("node:fs");
const { inspect, types } = require("node:util");
const { addon, exchange, layout, tags } = require("./addon.js");
const { BOX, Box, Details, MISCOPIED, allocate, slabFor } = require("./box.js");
const { bufferClass, handleClass, structClass } = require("./classes.js");
const { makeError } = require("./errors.js");
const { lasting, makeCallable } = require("./functions.js");
const { emptyNursery, nurse } = require("./nursery.js");
const { Fields, Ptr, callables, look, makePointer, put } = require("./values.js");

/** @typedef {import("./shapes.js").Anchor} Anchor */
/** @typedef {import("./shapes.js").Class} Class */
/** @typedef {import("./shapes.js").Core} Core */

/**
 * @template Value
 * @param {Value} value
 */
function reply(value) {
  put(exchange, layout.reply, value, look(value));
  return value;
}

/**
 * @param {Class} ownClass
 * @param {any} slab
 * @param {number} offset
 */
function wrap(ownClass, slab, offset, isDirect = false) {
  const owner = ownClass.create();
  const box = (owner[BOX] = new Box(
    owner,
    ownClass,
    slab,
    isDirect ? offset + layout.headerSize : -1,
    new Details(slab, offset),
  ));
  box.put(exchange, layout.reply);
  return box;
}

/**
 * @param {Class} ownClass
 * @param {number} size
 */
function make(ownClass, size, isDirect = false) {
  const slab = slabFor(size);
  return wrap(ownClass, slab, allocate(slab, size), isDirect);
}

/** @type {(anchor: Anchor, struct: number) => Class} */
const objectClass = (anchor, struct) =>
  struct === 0 ? bufferClass(anchor) : structClass({ anchor, address: struct });

/** @type {Class} Its objects' addresses are those of callbacks. */
const guardClass = { tag: tags.guard, anchor: undefined, prototype: {}, create: () => ({}) };
const globalPins = make(bufferClass(undefined), 0);

/** @type {(owner: any) => import("./shapes.js").Box} */
const rootOf = (owner) => (owner === undefined ? globalPins : owner[BOX].root);

/** @type {WeakMap<ArrayBufferLike, ArrayBufferLike>} */
const retained = new WeakMap();

/**
 * An `ArrayBuffer` over the same memory, which no script can reach and so none can transfer.
 * @param {ArrayBufferLike} memory
 */
function retain(memory) {
  const alias = retained.get(memory) ?? addon.retain(memory);
  retained.set(memory, alias).set(alias, alias);
  return alias;
}

/**
 * What must last for as long as C may point into the value.
 * @param {any} value
 */
function memoryOf(value) {
  const seen = look(value);
  if (typeof seen !== "number") return seen.root.core;
  if (seen === tags.run) return value;
  return seen === tags.view ? retain(value.buffer ?? value) : undefined;
}

/**
 * The two tables of a handle, or the global ones. Its object may have been collected.
 * @param {unknown} owner
 * @param {Core | undefined} core
 */
function holders(owner, core) {
  return {
    details: owner === undefined && core !== undefined ? undefined : rootOf(owner).details,
    core: core ?? globalPins.core,
  };
}

/**
 * Whether a view's buffer has shrunk from under it. JavaScript tells that only by throwing.
 * @param {any} view
 */
function isOutOfBounds(view) {
  try {
    void (types.isTypedArray(view) ? Int8Array.prototype.at.call(view, 0) : view.byteLength);
    return false;
  } catch (error) {
    if (error instanceof RangeError) throw error; // The stack has run out.
    return true;
  }
}

/** @param {any} value */
function describeObject(value) {
  if (value instanceof Ptr) return "a `Ptr`";
  if (Array.isArray(value)) return types.isProxy(value) ? "a proxy of an array" : "an array";
  if (value[BOX] !== undefined) return MISCOPIED;
  if (look(value) === tags.record) return "a plain object";
  const name = value.constructor?.name || "a class";
  if (look(value) !== tags.view) return `an instance of ${name}`;
  const named = `${/^[AI]/.test(name) ? "an" : "a"} ${name}`;
  const memory = types.isArrayBuffer(value) ? value : value.buffer;
  try {
    new Uint8Array(memory, 0, 0);
  } catch {
    return `${named} that has been detached`;
  }
  if (isOutOfBounds(value))
    return `${named} that is out of bounds, since its buffer has shrunk to a size of ${memory.byteLength}`;
  return memory.resizable ? `${named} of a resizable buffer` : named;
}

const helpers = {
  classify: reply,
  emptyNursery,
  isOutOfBounds,
  makeError,
  makePointer,

  /** @param {unknown} value */
  describe(value) {
    if (value === null || value === undefined) return String(value);
    if (typeof value === "number" || typeof value === "bigint")
      return `the ${typeof value} ${value}`;
    if (typeof value === "string" && value.length <= 40)
      return `the string ${JSON.stringify(value)}`;
    return typeof value === "object" ? describeObject(value) : `a ${typeof value}`;
  },

  /**
   * Its keys and values, in turn.
   * @param {any} record
   */
  entries(record) {
    if (record instanceof Fields) return record.entries;
    const entries = [];
    for (const key of Object.keys(record)) entries.push(key, record[key]);
    return entries;
  },

  /** @param {unknown} value */
  toJson: (value) => reply(JSON.stringify(value ?? null)),
  /** @param {Function} callback */
  identify: (callback) => reply(lasting.get(callback) ?? 0),
  /** @param {Function} callable */
  readCallable: (callable) => reply(callables.get(callable)?.pointer),
  /** @type {(anchor: Anchor, plan: number, pointer: unknown) => unknown} */
  makeCallable: (anchor, plan, pointer) => reply(makeCallable(anchor, plan, pointer)),
  /** @type {(library: number) => Anchor} */
  makeAnchor: (library) => ({ library, classes: new Map(), extended: [] }),

  /** @type {(anchor: Anchor, struct: number, size: number, isDirect: boolean) => unknown} */
  makeObject(anchor, struct, size, isDirect) {
    const ownClass = objectClass(anchor, struct);
    try {
      return make(ownClass, size, isDirect).owner;
    } catch (error) {
      if (size < 2 ** 20) throw error;
      return put(exchange, layout.reply, {}, tags.none);
    }
  },

  /** @type {(anchor: Anchor, struct: number, viewed: any) => unknown} */
  makeView(anchor, struct, viewed) {
    const box = make(objectClass(anchor, struct), layout.headerSize);
    if (viewed !== undefined) box.details.root = viewed[BOX].root;
    return box.owner;
  },

  /** @type {(anchor: Anchor, address: number, size: number) => unknown} */
  makeHandle: (anchor, address, size) =>
    nurse(make(anchor.classes.get(address) ?? handleClass({ anchor, address }), size)),

  /** @type {(anchor: Anchor, address: number, core: Core, state: number) => unknown} */
  reviveHandle(anchor, address, core, state) {
    const box = wrap(handleClass({ anchor, address }), core.slab, state - Number(core.slab?.base));
    box.details.core = core;
    return box.owner;
  },

  /** @type {(callback: Function, address: number) => unknown} */
  makeGuard(callback, address) {
    const box = wrap(guardClass, { base: address }, 0);
    box.details.pins = new Map([[0, callback]]);
    return box.owner;
  },

  /** @param {unknown} owner */
  coreOf: (owner) => rootOf(owner).core,

  /** @param {any} value */
  lock: (value) =>
    reply(new Uint8Array(retain(value.buffer ?? value), value.byteOffset ?? 0, value.byteLength)),

  /** @type {(owner: unknown, key: number, value: unknown) => void} */
  pin(owner, key, value) {
    const root = rootOf(owner);
    (root.core.pins ??= new Map()).set(key, memoryOf(value));
    (root.details.pins ??= new Map()).set(key, value);
  },

  /** @type {(owner: unknown, key: number) => void} */
  unpin(owner, key) {
    const root = rootOf(owner);
    if (root.details.pins?.delete(key)) root.core.pins?.delete(key);
  },

  /** @type {(owner: unknown, key: number) => unknown} */
  pinned: (owner, key) => reply(rootOf(owner).details.pins?.get(key)),

  /** @type {(key: number, from: unknown, fromCore: Core, to: unknown, toCore: Core) => void} */
  movePin(key, from, fromCore, to, toCore) {
    const [source, target] = [holders(from, fromCore), holders(to, toCore)];
    (target.core.pins ??= new Map()).set(key, source.core.pins?.get(key));
    if (target.details)
      (target.details.pins ??= new Map()).set(key, source.details?.pins?.get(key));
    helpers.dropPin(key, from, fromCore);
  },

  /** @type {(key: number, owner: unknown, ownCore: Core) => void} */
  dropPin(key, owner, ownCore) {
    const { details, core } = holders(owner, ownCore);
    details?.pins?.delete(key);
    core.pins?.delete(key);
  },

  /** @type {(owner: unknown, ownCore: Core) => void} */
  dropPins(owner, ownCore) {
    const { details, core } = holders(owner, ownCore);
    details?.pins?.clear();
    core.pins = undefined;
  },

  /** About 512 KiB, in pieces that are small enough for the young generation. */
  makeGarbage: () => Array.from({ length: 16 }, () => new Array(4096)),

  /**
   * With no listener the program goes on, as in the other hosts: C is still in the middle of a call.
   * @type {(error: any, source: string) => void}
   */
  report(error, source) {
    try {
      if (
        EventEmitter.prototype.emit.call(process, "uncaughtException", error, "uncaughtException")
      )
        return;
    } catch (thrown) {
      // The listener means to end the program, which it can once C has returned.
      return process.nextTick(() => {
        throw thrown;
      });
    }
    writeSync(
      2,
      `isthmus: uncaught error in ${source}: ${error instanceof Error ? error : inspect(error)}\n`,
    );
  },
};

module.exports = { helpers };
