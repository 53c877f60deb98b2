// C's types: how a JavaScript value of each becomes bytes, and comes back. A value that does not fit throws.

import { classOf, mismatch, within } from "./errors.js";

/**
 * A context converts pointers, which only mean something in an instance.
 * @typedef {object} Context
 * @property {(type: PointerType, address: number) => unknown} pointer
 * @property {(type: PointerType, value: unknown) => number} address
 */

/** @typedef {{ new (buffer: ArrayBufferLike): ArrayBufferView, name: string }} ListClass */

/** Type itself is for those that have no values: void, a struct without a body, and a function. */
export class Type {
  /** @type {ListClass | undefined} The typed array of such elements. */
  List;

  /**
   * @param {string} name
   * @param {number} size
   * @param {number} alignment
   */
  constructor(name, size = 0, alignment = 1) {
    this.name = name;
    this.size = size;
    this.alignment = alignment;
  }

  /** @type {(view: DataView, at: number, context: Context) => unknown} */
  decode(_view, _at, _context) {
    throw new TypeError(`${this.name} has no value; cast the pointer`);
  }

  /** @type {(view: DataView, at: number, value: unknown, context: Context) => void} */
  encode(_view, _at, _value, _context) {
    throw new TypeError(`${this.name} has no value; cast the pointer`);
  }

  /**
   * Brings a value up to date with what the library did to its copy. The parts that it left alone stay as they are.
   * @type {(value: unknown, before: DataView, after: DataView, at: number, context: Context) => unknown}
   */
  update(value, before, after, at, context) {
    return areEqual(before, after, at, at + this.size) ? value : this.decode(after, at, context);
  }
}

/** @type {(a: DataView, b: DataView, start: number, end: number) => boolean} */
function areEqual(a, b, start, end) {
  for (let at = start; at < end; at++) {
    if (a.getUint8(at) !== b.getUint8(at)) return false;
  }
  return true;
}

/** @type {(view: ArrayBufferView, at?: number, size?: number) => Uint8Array} */
export const bytesOf = (view, at = 0, size = view.byteLength) => new Uint8Array(view.buffer, view.byteOffset + at, size);

/** @type {(view: DataView, at: number, size: number) => DataView} */
export const copyOf = (view, at, size) => new DataView(bytesOf(view, at, size).slice().buffer);

const encoder = new TextEncoder();

/** @param {string} text */
export function cString(text) {
  if (text.includes("\0")) throw new RangeError("C would end this string at its NUL; pass bytes instead");
  return encoder.encode(`${text}\0`);
}

/** @type {(value: unknown, least: number, most: number) => number} */
export function checkInteger(value, least, most) {
  if (typeof value !== "number") throw mismatch("a number", value);
  if (!Number.isInteger(value) || value < least || value > most) {
    throw new RangeError(`expected an integer from ${least} to ${most}, and got ${value}`);
  }
  return value;
}

/** @type {(value: unknown, bits: number, signed: boolean) => bigint} */
function checkBigInt(value, bits, signed) {
  if (typeof value === "number") value = BigInt(checkInteger(value, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER));
  if (typeof value !== "bigint") throw mismatch("a bigint", value);
  if (value !== (signed ? BigInt.asIntN(bits, value) : BigInt.asUintN(bits, value))) {
    throw new RangeError(`${value} does not fit in ${bits} ${signed ? "signed" : "unsigned"} bits`);
  }
  return value;
}

/** An integer of at most 32 bits, or a bool. */
export class IntegerType extends Type {
  /**
   * @param {string} name
   * @param {number} size
   * @param {boolean} signed
   * @param {ListClass} [List]
   */
  constructor(name, size, signed, List) {
    super(name, size, size);
    this.signed = signed;
    this.List = List;
  }

  /** @type {(value: unknown, bits?: number) => number} */
  check(value, bits = 8 * this.size) {
    const half = (1 << (bits - 1)) >>> 0;
    return this.signed ? checkInteger(value, -half, half - 1) : checkInteger(value, 0, 2 * half - 1);
  }

  /** @type {(view: DataView, at: number) => unknown} */
  decode(view, at) {
    if (this.size === 4) return this.signed ? view.getInt32(at, true) : view.getUint32(at, true);
    if (this.size === 2) return this.signed ? view.getInt16(at, true) : view.getUint16(at, true);
    return this.signed ? view.getInt8(at) : view.getUint8(at);
  }

  /** @type {Type["encode"]} */
  encode(view, at, value) {
    if (this.size === 4) view.setInt32(at, this.check(value), true);
    else if (this.size === 2) view.setInt16(at, this.check(value), true);
    else view.setInt8(at, this.check(value));
  }
}

class BoolType extends IntegerType {
  /** @type {IntegerType["check"]} */
  check(value) {
    if (typeof value !== "boolean") throw mismatch("a boolean", value);
    return Number(value);
  }

  /** @type {IntegerType["decode"]} */
  decode(view, at) {
    return view.getUint8(at) !== 0;
  }
}

class BigIntType extends Type {
  /**
   * @param {string} name
   * @param {boolean} signed
   */
  constructor(name, signed) {
    super(name, 8, 8);
    this.signed = signed;
    this.List = signed ? BigInt64Array : BigUint64Array;
  }

  /** @type {Type["decode"]} */
  decode(view, at) {
    return this.signed ? view.getBigInt64(at, true) : view.getBigUint64(at, true);
  }

  /** @type {Type["encode"]} */
  encode(view, at, value) {
    view.setBigInt64(at, checkBigInt(value, 64, this.signed), true);
  }
}

class FloatType extends Type {
  /**
   * @param {string} name
   * @param {number} size
   */
  constructor(name, size) {
    super(name, size, size);
    this.List = size === 4 ? Float32Array : Float64Array;
  }

  /** @type {Type["decode"]} */
  decode(view, at) {
    return this.size === 4 ? view.getFloat32(at, true) : view.getFloat64(at, true);
  }

  /** @type {Type["encode"]} */
  encode(view, at, value) {
    if (typeof value !== "number") throw mismatch("a number", value);
    if (this.size === 8) view.setFloat64(at, value, true);
    else if (Number.isFinite(Math.fround(value)) === Number.isFinite(value)) view.setFloat32(at, value, true);
    else throw new RangeError(`${value} is too large for a float`);
  }
}

/** The types that every package has. */
export const basic = {
  nothing: new Type("nothing"),
  bool: new BoolType("bool", 1, false),
  int8: new IntegerType("int8", 1, true, Int8Array),
  uint8: new IntegerType("uint8", 1, false, Uint8Array),
  int16: new IntegerType("int16", 2, true, Int16Array),
  uint16: new IntegerType("uint16", 2, false, Uint16Array),
  int32: new IntegerType("int32", 4, true, Int32Array),
  uint32: new IntegerType("uint32", 4, false, Uint32Array),
  int64: new BigIntType("int64", true),
  uint64: new BigIntType("uint64", false),
  float: new FloatType("float", 4),
  double: new FloatType("double", 8),
};

/** @param {Type} type */
export const isByte = (type) => type === basic.uint8 || type === basic.int8;

export class PointerType extends Type {
  /**
   * @param {Type} target
   * @param {boolean} isConst says that the library only reads the target
   */
  constructor(target, isConst = false) {
    super("pointer", 4, 4);
    this.target = target;
    this.isConst = isConst;
  }

  /** @type {Type["decode"]} */
  decode(view, at, context) {
    return context.pointer(this, view.getUint32(at, true));
  }

  /** @type {Type["encode"]} */
  encode(view, at, value, context) {
    view.setUint32(at, context.address(this, value), true);
  }
}

/**
 * Gives the bytes of a typed array, a buffer or a string that can stand for elements of a type.
 * @param {Type} element
 * @param {unknown} value
 */
export function asBytes(element, value) {
  const takesBytes = isByte(element) || element === basic.nothing;
  if (typeof value === "string") return takesBytes ? cString(value) : undefined;
  const name = classOf(value);
  if (ArrayBuffer.isView(value)) {
    const isBytes = name === "Uint8Array" || name === "Uint8ClampedArray" || name === "Int8Array";
    return element === basic.nothing || name === element.List?.name || (takesBytes && isBytes) ? bytesOf(value) : undefined;
  }
  return takesBytes && name === "ArrayBuffer" ? new Uint8Array(/** @type {ArrayBuffer} */ (value)) : undefined;
}

export class ArrayType extends Type {
  /**
   * @param {Type} element
   * @param {number} length
   */
  constructor(element, length, alignment = element.alignment) {
    super("array", length * element.size, alignment);
    this.element = element;
    this.length = length;
  }

  /** @type {Type["decode"]} */
  decode(view, at, context) {
    const { element, length } = this;
    if (element.List) return new element.List(copyOf(view, at, this.size).buffer);
    return Array.from({ length }, (_, i) => element.decode(view, at + i * element.size, context));
  }

  /** @type {Type["encode"]} */
  encode(view, at, value, context) {
    const { element } = this;
    const list = Array.isArray(value) ? value : asBytes(element, value);
    if (!list) throw mismatch(`an array of ${element.name}`, value);
    const length = Array.isArray(list) ? list.length : list.length / element.size;
    if (length > this.length) throw new RangeError(`${length} elements do not fit in ${this.length}`);
    if (!Array.isArray(list)) return bytesOf(view, at, this.size).set(list);
    for (let i = 0; i < length; i++) {
      try {
        element.encode(view, at + i * element.size, list[i], context);
      } catch (error) {
        throw within(`element ${i}`, error);
      }
    }
  }

  /** @type {Type["update"]} */
  update(value, before, after, at, context) {
    if (!Array.isArray(value) || value.length !== this.length) return super.update(value, before, after, at, context);
    for (let i = 0; i < this.length; i++) {
      const updated = this.element.update(value[i], before, after, at + i * this.element.size, context);
      if (!Object.is(updated, value[i])) value[i] = updated;
    }
    return value;
  }
}

/** A bit-field, as the bytes that it touches. */
export class BitFieldType extends Type {
  /**
   * @param {Type} base
   * @param {number} shift
   * @param {number} bits
   */
  constructor(base, shift, bits) {
    super("bit-field", Math.ceil((shift + bits) / 8));
    this.base = /** @type {IntegerType | BigIntType} */ (base);
    this.shift = BigInt(shift);
    this.bits = bits;
  }

  /** @type {(view: DataView, at: number) => bigint} */
  #load(view, at) {
    return bytesOf(view, at, this.size).reduceRight((all, byte) => (all << 8n) | BigInt(byte), 0n);
  }

  /** @type {Type["decode"]} */
  decode(view, at) {
    const { base, bits } = this;
    const all = this.#load(view, at) >> this.shift;
    const value = base.signed ? BigInt.asIntN(bits, all) : BigInt.asUintN(bits, all);
    return base === basic.bool ? value !== 0n : base.size === 8 ? value : Number(value);
  }

  /** @type {Type["encode"]} */
  encode(view, at, value) {
    const { base, bits } = this;
    const number = base instanceof IntegerType ? BigInt(base.check(value, bits)) : checkBigInt(value, bits, base.signed);
    const mask = ((1n << BigInt(bits)) - 1n) << this.shift;
    let all = (this.#load(view, at) & ~mask) | ((number << this.shift) & mask);
    for (let i = 0; i < this.size; i++, all >>= 8n) view.setUint8(at + i, Number(all & 255n));
  }
}

/** @typedef {{ name: string, type: Type, offset: number, start: number, end: number }} Member Its start and end are in bits. */
/** @typedef {Record<string, unknown>} Members */

/**
 * @param {unknown} value
 * @returns {value is Members}
 */
export function isPlainObject(value) {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/**
 * Finds the members that share bits with another.
 * @param {Member[]} members
 */
function findOverlapping(members) {
  /** @type {Set<Member>} */
  const found = new Set();
  let furthest;
  for (const member of members.filter((m) => m.end > m.start).sort((a, b) => a.start - b.start)) {
    if (furthest && member.start < furthest.end) found.add(furthest).add(member);
    if (!furthest || member.end > furthest.end) furthest = member;
  }
  return found;
}

/** A struct or a union. Its value is a plain object, which has the members of its anonymous members too. */
export class RecordType extends Type {
  /** @type {Map<string, Member>} */
  members = new Map();
  /** @type {WeakMap<object, DataView> | undefined} If members overlap: the bytes from which each value was made. */
  #origins;
  /** @type {Set<Member>} */
  #overlapping = new Set();

  /** @param {Member[]} members */
  define(members) {
    this.members = new Map(members.map((m) => [m.name, m]));
    this.#overlapping = findOverlapping(members);
    if (this.#overlapping.size > 0) this.#origins = new WeakMap();
  }

  /** @param {string} name */
  member(name) {
    const member = this.members.get(name);
    if (!member) throw new TypeError(`${this.name} has no member ${String(name)}`);
    return member;
  }

  /** @type {Type["decode"]} */
  decode(view, at, context) {
    return this.update({}, view, view, at, context);
  }

  /** @type {Type["update"]} */
  update(value, before, after, at, context) {
    const object = /** @type {Members} */ (value);
    for (const member of this.members.values()) {
      const { name, type, offset } = member;
      if (type.size === 0) continue;
      const has = Object.hasOwn(object, name);
      // A member that overlaps the one that was set does not say what the copy held.
      const isCurrent = has && !this.#overlapping.has(member);
      const updated = isCurrent
        ? type.update(object[name], before, after, at + offset, context)
        : type.decode(after, at + offset, context);
      if (!has || !Object.is(updated, object[name])) object[name] = updated;
    }
    this.#origins?.set(object, copyOf(after, at, this.size));
    return object;
  }

  /** @type {Type["encode"]} */
  encode(view, at, value, context) {
    if (!isPlainObject(value)) throw mismatch(`a plain object for ${this.name}`, value);
    let given = Object.keys(value).map((name) => this.member(name));
    const origin = this.#origins?.get(value);
    if (origin) {
      bytesOf(view, at, this.size).set(bytesOf(origin));
      given = given.filter((member) => !this.#overlapping.has(member) || this.#wasChanged(member, value[member.name], origin));
    }
    const [first, second] = this.#origins ? findOverlapping(given) : [];
    if (first) throw new TypeError(`the members ${first.name} and ${second.name} of ${this.name} overlap; set only one`);
    for (const member of given) this.#encodeMember(member, view, at, value[member.name], context);
  }

  /** @type {(member: Member, view: DataView, at: number, value: unknown, context: Context) => void} */
  #encodeMember({ name, type, offset }, view, at, value, context) {
    try {
      type.encode(view, at + offset, value, context);
    } catch (error) {
      throw within(name, error);
    }
  }

  /**
   * Compares with the member as it was decoded, and not with its bytes, since a bool or a NaN does not keep them.
   * @type {(member: Member, value: unknown, origin: DataView) => boolean}
   */
  #wasChanged(member, value, origin) {
    let needsCopy = false;
    /** @type {Context} It only takes addresses, since the bytes may be those of another member. */
    const context = {
      pointer: (_type, address) => ({ address, [Symbol.toStringTag]: "Pointer" }),
      address(_type, pointer) {
        if (classOf(pointer) === "Pointer") return Object(pointer).address;
        needsCopy ||= pointer !== null;
        return 0;
      },
    };
    const [then, now] = [member.type.decode(origin, member.offset, context), value].map((each) => {
      const view = copyOf(origin, 0, this.size);
      this.#encodeMember(member, view, 0, each, context);
      return view;
    });
    return needsCopy || !areEqual(then, now, member.offset, member.offset + member.type.size);
  }
}

/**
 * How a parameter or a result travels in a frame. An empty struct, or no result, has no slot.
 * @typedef {{ type: Type, slot?: number, byAddress?: boolean }} Passing
 */

export class FunctionType extends Type {
  /** @type {Passing[]} */
  parameters = [];
  /** @type {Passing} */
  result = { type: basic.nothing };
  /** @type {number | undefined} The slot that points to the arguments of a variadic function. */
  varargs;
  slots = 0;
  signature = 0n;
}

/**
 * Says whether C would take a pointer to one type for a pointer to the other.
 * @type {(a: Type, b: Type) => boolean}
 */
export function areAlike(a, b) {
  if (a === b || (isByte(a) && isByte(b))) return true;
  if (a instanceof PointerType && b instanceof PointerType) return areAlike(a.target, b.target);
  if (a instanceof ArrayType && b instanceof ArrayType) return a.length === b.length && areAlike(a.element, b.element);
  return a instanceof FunctionType && b instanceof FunctionType && a.signature === b.signature;
}

/** @param {unknown} type */
export function checkType(type) {
  if (!(type instanceof Type)) throw mismatch("one of the package's types", type);
  return type;
}
