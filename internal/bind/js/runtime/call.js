// Calls in both directions, through frames.

import { classOf, mismatch, within } from "./errors.js";
import { Converter, Pointer } from "./pointer.js";
import { frameSignature, frameSlots, trapReasons } from "./sandbox.js";
import {
  ArrayType,
  asBytes,
  basic,
  bytesOf,
  checkInteger,
  copyOf,
  FunctionType,
  IntegerType,
  isPlainObject,
  PointerType,
  RecordType,
} from "./types.js";

/** @import { Sandbox } from "./sandbox.js" */
/** @import { Context, Passing, Type } from "./types.js" */

/** A variadic argument that is a double. */
export class Double {
  /** @param {number} value */
  constructor(value) {
    if (typeof value !== "number") throw mismatch("a number", value);
    this.value = value;
  }
}

/** Copies go on the library's stack up to this size, while they take at most a quarter of what is left of it. */
const largestOnStack = 64 << 10;

/**
 * @typedef {object} Copy
 * @property {number} start
 * @property {number} end
 * @property {Uint8Array} [source]
 * @property {() => void} [copyBack]
 * @property {DataView} [snapshot]
 */

/** What one call lends to the library: copies of its arguments, and pointers to its functions. */
class Loan extends Converter {
  /** @type {Copy[]} */
  #copies = [];
  /** @type {(() => void)[]} */
  #releases = [];

  /** @type {(size: number, alignment: number) => Copy} */
  reserve(size, alignment) {
    const { sandbox } = this;
    const padded = size + 1; // so that a pointer past the end of one copy is not in another
    let start;
    if (alignment <= 16 && size <= largestOnStack && size < sandbox.stackRoom / 4) {
      start = sandbox.push(padded);
      this.#bytesAt(start, padded).fill(0);
    } else {
      const { address, block } = sandbox.allocate(padded, alignment);
      this.#releases.push(() => sandbox.free(block));
      start = address;
    }
    const copy = { start, end: start + size };
    this.#copies.push(copy);
    return copy;
  }

  /** @type {(address: number, size: number) => Uint8Array} */
  #bytesAt(address, size) {
    return bytesOf(this.sandbox.view, this.sandbox.locate(address, size), size);
  }

  /** @type {Converter["lend"]} */
  lend({ target, isConst }, value) {
    if (target instanceof FunctionType) {
      const pointer = this.sandbox.addFunction(adapt(this.sandbox, target, value));
      this.#releases.push(() => this.sandbox.removeFunction(pointer));
      return pointer;
    }
    const bytes = asBytes(target, value);
    if (bytes) return this.#lendBytes(bytes, isConst || typeof value === "string");
    if (target.size > 0 && Array.isArray(value)) return this.lendValue(new ArrayType(target, value.length), value, isConst);
    if (target instanceof RecordType && isPlainObject(value)) return this.lendValue(target, value, isConst);
    throw mismatch(`null, a Pointer or data for a pointer to ${target.name}`, value);
  }

  /** @type {Converter["lendAgain"]} */
  lendAgain({ isConst }, snapshot) {
    return this.#lendBytes(bytesOf(snapshot), isConst);
  }

  /**
   * The same bytes get the same copy, so that a function can work in place.
   * @type {(source: Uint8Array, isConst: boolean) => number}
   */
  #lendBytes(source, isConst) {
    const { buffer, byteOffset, length } = source;
    let copy;
    for (const each of this.#copies) {
      const other = each.source;
      if (other?.buffer !== buffer) continue;
      if (other.byteOffset === byteOffset && other.length === length) copy = each;
      else if (Math.max(other.byteOffset, byteOffset) < Math.min(other.byteOffset + other.length, byteOffset + length)) {
        if (!isConst || each.copyBack) throw new TypeError("it overlaps another argument; use copy() and add()");
      }
    }
    if (!copy) {
      copy = this.reserve(length, 1);
      copy.source = source;
      this.#bytesAt(copy.start, length).set(source);
    }
    const { start } = copy;
    if (!isConst) copy.copyBack = () => source.set(this.#bytesAt(start, length));
    return start;
  }

  /** @type {(type: Type, value: unknown, isConst: boolean) => number} */
  lendValue(type, value, isConst) {
    const { size } = type;
    const copy = this.reserve(size, type.alignment);
    const before = new DataView(new ArrayBuffer(size));
    type.encode(before, 0, value, this);
    this.#bytesAt(copy.start, size).set(bytesOf(before));
    if (!isConst) copy.copyBack = () => type.update(value, before, this.#snapshot(copy), 0, this);
    return copy.start;
  }

  /**
   * Packs variadic arguments as a C caller would.
   * @type {(args: unknown[], first: number) => number}
   */
  lendVariadic(args, first) {
    const view = new DataView(new ArrayBuffer(8 * (args.length - first)));
    for (let i = first, at = 0; i < args.length; i++) {
      try {
        const [type, value] = promote(args[i]);
        at += at % type.size;
        type.encode(view, at, value, this);
        at += type.size;
      } catch (error) {
        throw within(`argument ${i + 1}`, error);
      }
    }
    return this.#lendBytes(bytesOf(view), true);
  }

  /** @param {Copy} copy */
  #snapshot(copy) {
    const size = copy.end - copy.start;
    if (copy.source) return new DataView(copy.source.buffer, copy.source.byteOffset, size);
    copy.snapshot ??= copyOf(this.sandbox.view, this.sandbox.locate(copy.start, size), size);
    return copy.snapshot;
  }

  /**
   * A pointer into a copy, as strchr returns, would dangle. So it points into the typed array that was copied, or keeps the bytes.
   * @type {Converter["pointer"]}
   */
  pointer(type, address) {
    const copy = this.#copies.find(({ start, end }) => start <= address && address <= end);
    if (!copy) return super.pointer(type, address);
    return new Pointer(this.sandbox, type.target, address, { start: copy.start, end: copy.end, snapshot: this.#snapshot(copy) });
  }

  copyBack() {
    for (const copy of this.#copies) copy.copyBack?.();
  }

  release() {
    for (const release of this.#releases) release();
  }
}

const anyPointer = new PointerType(basic.nothing);

/**
 * A number is always an int, since a type that depended on its value would pass 2.0 and 2.5 differently.
 * @type {(value: unknown) => [Type, unknown]}
 */
function promote(value) {
  if (value instanceof Double) return [basic.double, value.value];
  if (typeof value === "boolean") return [basic.int32, Number(value)];
  if (typeof value === "bigint") return [value < 0n ? basic.int64 : basic.uint64, value];
  if (typeof value !== "number") return [anyPointer, value];
  if (!Number.isInteger(value)) throw new TypeError(`a variadic number is an int; write double(${value})`);
  return [basic.int32, checkInteger(value, -(2 ** 31), 2 ** 32 - 1) | 0];
}

/**
 * Fills a slot. A narrow integer is extended to 32 bits, and a small struct with zeros.
 * @type {(view: DataView, at: number, type: Type, value: unknown, context: Context) => void}
 */
function encodeSlot(view, at, type, value, context) {
  view.setFloat64(at, 0);
  if (type instanceof IntegerType) view.setInt32(at, type.check(value), true);
  else type.encode(view, at, value, context);
}

/** @type {(sandbox: Sandbox, passing: Passing, slot: number, context: Context) => unknown} */
function decodeSlot(sandbox, { type, byAddress }, slot, context) {
  const { view } = sandbox;
  if (type === basic.nothing) return undefined;
  return type.decode(view, byAddress ? sandbox.locate(view.getUint32(slot, true), type.size) : slot, context);
}

/** Takes the empty structs, which have no slot. */
const nowhere = new DataView(new ArrayBuffer(0));

/**
 * Calls the library.
 * @type {(sandbox: Sandbox, name: string, type: FunctionType, pointer: number, args: unknown[]) => unknown}
 */
export function call(sandbox, name, type, pointer, args) {
  const { parameters, result, varargs } = type;
  sandbox.admit();
  if (args.length < parameters.length || (args.length > parameters.length && varargs === undefined)) {
    const least = varargs === undefined ? "" : "at least ";
    throw new TypeError(`${name}: expected ${least}${parameters.length} arguments, and got ${args.length}`);
  }
  const { view, stackPointer: top } = sandbox;
  const loan = new Loan(sandbox);
  try {
    const size = frameSlots + 8 * Math.max(type.slots, 1);
    let frame = sandbox.push(size);
    let at = sandbox.locate(frame, size);
    view.setUint32(at, pointer, true);
    view.setBigUint64(at + frameSignature, type.signature, true);
    try {
      encodeArguments(loan, type, at + frameSlots, args);
    } catch (error) {
      throw within(name, error);
    }
    const room = result.byAddress ? loan.reserve(result.type.size, result.type.alignment).start : 0;
    if (room) view.setUint32(at + frameSlots, room, true);
    if (sandbox.stackPointer !== frame) {
      // The library's own stack starts right below the frame, so the frame moves below the copies.
      frame = sandbox.push(size);
      const draft = bytesOf(view, at, size);
      at = sandbox.locate(frame, size);
      bytesOf(view, at, size).set(draft);
    }
    sandbox.call(frame);
    if (room) view.setUint32(at + frameSlots, room, true);
    loan.copyBack();
    return decodeSlot(sandbox, result, at + frameSlots, loan);
  } finally {
    sandbox.stackPointer = top;
    loan.release();
  }
}

/** @type {(loan: Loan, type: FunctionType, slots: number, args: unknown[]) => void} */
function encodeArguments(loan, { parameters, varargs }, slots, args) {
  const { view } = loan.sandbox;
  for (let i = 0; i < parameters.length; i++) {
    const { type, slot, byAddress } = parameters[i];
    try {
      if (slot === undefined) type.encode(nowhere, 0, args[i], loan);
      else if (byAddress) view.setUint32(slots + 8 * slot, loan.lendValue(type, args[i], true), true);
      else encodeSlot(view, slots + 8 * slot, type, args[i], loan);
    } catch (error) {
      throw within(`argument ${i + 1}`, error);
    }
  }
  if (varargs === undefined) return;
  view.setFloat64(slots + 8 * (varargs - 1), 0);
  view.setUint32(slots + 8 * varargs, loan.lendVariadic(args, parameters.length), true);
}

/**
 * Makes what serves the library's calls to a JavaScript function.
 * @type {(sandbox: Sandbox, type: FunctionType, callback: unknown) => (frame: number) => void}
 */
export function adapt(sandbox, type, callback) {
  if (typeof callback !== "function") throw mismatch("a function", callback);
  const { parameters, result, varargs, signature } = type;
  const context = new Converter(sandbox);
  // The ABI lets a call pass more arguments, and ignore the result.
  const parameterBits = (1n << BigInt(3 * type.slots + 3)) - 8n;
  return (frame) => {
    const { view } = sandbox;
    const at = sandbox.locate(frame, frameSlots + 8 * Math.max(type.slots, 1));
    const wanted = view.getBigUint64(at + frameSignature, true);
    if (wanted !== signature && (wanted ^ signature) & (wanted & 7n ? parameterBits | 7n : parameterBits)) {
      throw sandbox.trap(trapReasons.signature);
    }
    const slots = at + frameSlots;
    const args = parameters.map((p) => decodeSlot(sandbox, p, slots + 8 * (p.slot ?? 0), context));
    if (varargs !== undefined) args.push(anyPointer.decode(view, slots + 8 * varargs, context));
    const room = result.byAddress ? sandbox.locate(view.getUint32(slots, true), result.type.size) : 0;
    const value = callback(...args);
    if (classOf(value) === "Promise") throw new TypeError("it returned a promise, for which C cannot wait");
    if (result.slot === undefined || sandbox.isUnwinding) return;
    try {
      if (result.byAddress) {
        bytesOf(view, room, result.type.size).fill(0);
        result.type.encode(view, room, value, context);
      } else encodeSlot(view, slots, result.type, value, context);
    } catch (error) {
      throw within("its result", error);
    }
  };
}
