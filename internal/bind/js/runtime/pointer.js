// Pointers. Every access is checked against the library's memory, and against the allocation if the host made it.

// call.js imports this file too, and extends Converter, so it must be the first of the two to be imported.
import { call } from "./call.js";
import { mismatch, PointerError } from "./errors.js";
import { memorySize } from "./sandbox.js";
import {
  ArrayType,
  areAlike,
  asBytes,
  BitFieldType,
  basic,
  bytesOf,
  checkInteger,
  checkType,
  copyOf,
  FunctionType,
  isByte,
  RecordType,
} from "./types.js";

/** @import { Sandbox } from "./sandbox.js" */
/** @import { Context, PointerType, Type } from "./types.js" */

/**
 * What a pointer, and those that are made from it, may reach.
 * @typedef {object} Region
 * @property {number} start
 * @property {number} end
 * @property {() => void} [release]
 * @property {boolean} [isFreed]
 * @property {DataView} [snapshot] the bytes of an argument's copy, which the library no longer has
 */

const mostElements = 2 ** 32;
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export class Pointer {
  #sandbox;
  #region;

  /**
   * @param {Sandbox} sandbox
   * @param {Type} type
   * @param {number} address
   * @param {Region} region
   */
  constructor(sandbox, type, address, region = { start: 0, end: Infinity }) {
    this.#sandbox = sandbox;
    this.#region = region;
    this.type = type;
    this.address = address;
    Object.freeze(this);
  }

  get [Symbol.toStringTag]() {
    return "Pointer";
  }

  /**
   * Checks that a pointer can be given to an instance, for a pointer to the target.
   * @type {(pointer: Pointer, sandbox: Sandbox, target: Type) => Region}
   */
  static admit(pointer, sandbox, target) {
    if (pointer.#sandbox !== sandbox) throw new PointerError("the pointer belongs to another instance");
    if (target !== basic.nothing && pointer.type !== basic.nothing && !areAlike(target, pointer.type)) {
      throw new TypeError(`expected a pointer to ${target.name}, and got one to ${pointer.type.name}`);
    }
    return pointer.#live;
  }

  get #live() {
    if (this.#region.isFreed) throw new PointerError("the pointer was freed");
    return this.#region;
  }

  get #element() {
    if (this.type.size === 0) throw new TypeError(`${this.type.name} has no size; cast the pointer`);
    return this.type;
  }

  /** @type {(size: number) => { view: DataView, at: number }} */
  #window(size) {
    const { start, end, snapshot } = this.#live;
    const offset = this.address - start;
    if (offset < 0 || this.address + size > end) {
      throw new PointerError(`${size} bytes at offset ${offset} are outside an allocation of ${end - start} bytes`);
    }
    if (snapshot) return { view: snapshot, at: offset };
    return { at: this.#sandbox.locate(this.address, size), view: this.#sandbox.view };
  }

  /** @param {Type} type */
  #load(type) {
    const { view, at } = this.#window(type.size);
    return type.decode(view, at, new Converter(this.#sandbox));
  }

  /**
   * Writes all of the value or nothing.
   * @type {(type: Type, value: unknown) => void}
   */
  #store(type, value) {
    const { view, at } = this.#window(type.size);
    const copy = copyOf(view, at, type.size);
    type.encode(copy, 0, value, new Converter(this.#sandbox));
    bytesOf(view, at, type.size).set(bytesOf(copy));
  }

  load() {
    return this.#load(this.type);
  }

  /** @param {unknown} value */
  store(value) {
    this.#store(this.type, value);
  }

  /** @param {number} count */
  read(count) {
    return this.#load(new ArrayType(this.#element, checkInteger(count, 0, mostElements)));
  }

  /** @param {unknown} list */
  write(list) {
    if (Array.isArray(list)) return this.#store(new ArrayType(this.#element, list.length), list);
    const bytes = asBytes(this.type, list);
    if (!bytes) throw mismatch(`an array of ${this.type.name}`, list);
    const { view, at } = this.#window(bytes.length);
    bytesOf(view, at, bytes.length).set(bytes);
  }

  /** @param {number} [length] */
  text(length) {
    if (!isByte(this.type) && this.type !== basic.nothing) throw new TypeError(`${this.type.name} is not text; cast the pointer`);
    const room = Math.max(Math.min(this.#region.end, memorySize) - this.address, 1);
    const size = length === undefined ? room : checkInteger(length, 0, mostElements);
    const { view, at } = this.#window(size);
    const bytes = bytesOf(view, at, size);
    const end = length ?? bytes.indexOf(0);
    if (end < 0) throw new PointerError("the string has no NUL at its end");
    return decoder.decode(bytes.subarray(0, end));
  }

  /** @type {(type: Type, offset: number) => Pointer} */
  #derive(type, offset) {
    const address = this.address + offset;
    if (address <= 0 || address >= 2 ** 32) throw new PointerError("the pointer would leave the address space");
    return new Pointer(this.#sandbox, type, address, this.#region);
  }

  /** @param {number} count */
  add(count) {
    return this.#derive(this.type, checkInteger(count, -mostElements, mostElements) * this.#element.size);
  }

  /** @param {string} name */
  field(name) {
    if (!(this.type instanceof RecordType)) throw new TypeError(`${this.type.name} has no members`);
    const { type, offset } = this.type.member(name);
    if (type instanceof BitFieldType) throw new TypeError(`${name} is a bit-field, which has no address`);
    return this.#derive(type instanceof ArrayType ? type.element : type, offset);
  }

  /** @param {Type} type */
  cast(type) {
    return this.#derive(checkType(type), 0);
  }

  /** @param {unknown[]} args */
  call(...args) {
    if (!(this.type instanceof FunctionType)) throw new TypeError(`${this.type.name} is not a function`);
    Pointer.admit(this, this.#sandbox, this.type);
    return call(this.#sandbox, this.type.name, this.type, this.address, args);
  }

  free() {
    const region = this.#live;
    if (region.release && this.address !== region.start) throw new PointerError("the pointer is not the start of its allocation");
    if (!region.release && (region.snapshot || this.type instanceof FunctionType || this.address >= memorySize)) {
      throw new PointerError("the pointer is not from the library's heap, nor from callback()");
    }
    if (region.release) region.release();
    else this.#sandbox.free(this.address);
    region.isFreed = true;
  }
}

/** @type {WeakMap<object, Pointer>} The pointer of each method of an instance, which can stand for it. */
export const exportedFunctions = new WeakMap();

/**
 * Converts the pointers of values that outlast a call.
 * @implements {Context}
 */
export class Converter {
  /** @param {Sandbox} sandbox */
  constructor(sandbox) {
    this.sandbox = sandbox;
  }

  /** @type {(type: PointerType, address: number) => Pointer | null} */
  pointer(type, address) {
    return address === 0 ? null : new Pointer(this.sandbox, type.target, address);
  }

  /** @type {Context["address"]} */
  address(type, value) {
    if (value === null) return 0;
    const pointer = (typeof value === "function" && exportedFunctions.get(value)) || value;
    if (!(pointer instanceof Pointer)) return this.lend(type, value);
    const { start, snapshot } = Pointer.admit(pointer, this.sandbox, type.target);
    return snapshot ? this.lendAgain(type, snapshot) + pointer.address - start : pointer.address;
  }

  /** @type {(type: PointerType, value: unknown) => number} */
  lend(_type, value) {
    throw mismatch("null or a Pointer, as from copy(), alloc() or callback()", value);
  }

  /** @type {(type: PointerType, snapshot: DataView) => number} */
  lendAgain(_type, _snapshot) {
    throw new PointerError("the pointer is into the copy of an argument, which the library no longer has");
  }
}
