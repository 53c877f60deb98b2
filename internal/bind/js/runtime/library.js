// What a package's index.js uses: the loader, and the object that stands for an instance.

import { adapt, call, Double } from "./call.js";
import { classOf, mismatch, within } from "./errors.js";
import { compile } from "./module.js";
import { exportedFunctions, Pointer } from "./pointer.js";
import { pageSize, Sandbox } from "./sandbox.js";
import { ArrayType, asBytes, basic, bytesOf, checkInteger, checkType, FunctionType, PointerType } from "./types.js";

/** @import { Options } from "./api.js" */
/** @import { Type } from "./types.js" */

/** @param {number} value */
export const double = (value) => new Double(value);

/** @param {Type} type */
export const pointerTo = (type) => new PointerType(checkType(type));

class Library {
  #sandbox;

  /** @param {Sandbox} sandbox */
  constructor(sandbox) {
    this.#sandbox = sandbox;
  }

  /** @param {Type} type */
  alloc(type, count = 1) {
    if (checkType(type).size === 0) throw new TypeError(`${type.name} has no size`);
    const size = checkInteger(count, 0, 2 ** 32) * type.size;
    const { address, block } = this.#sandbox.allocate(size, type.alignment);
    const release = () => this.#sandbox.free(block);
    return new Pointer(this.#sandbox, type, address, { start: address, end: address + size, release });
  }

  /** @param {unknown} data */
  copy(data) {
    const bytes = asBytes(basic.nothing, data);
    if (!bytes) throw mismatch("a string, a typed array or an ArrayBuffer", data);
    const type = Object.values(basic).find(({ List }) => List?.name === classOf(data)) ?? basic.uint8;
    const pointer = this.alloc(type, bytes.length / type.size);
    bytesOf(this.#sandbox.view, this.#sandbox.locate(pointer.address, bytes.length), bytes.length).set(bytes);
    return pointer;
  }

  /** @type {(type: Type, callback: unknown) => Pointer} */
  callback(type, callback) {
    const sandbox = this.#sandbox;
    const target = checkType(type instanceof PointerType ? type.target : type);
    if (!(target instanceof FunctionType)) throw new TypeError(`${target.name} is not a function type`);
    sandbox.admit();
    const start = sandbox.addFunction(adapt(sandbox, target, callback));
    return new Pointer(sandbox, target, start, { start, end: start, release: () => sandbox.removeFunction(start) });
  }

  /** @type {(type: Type, address: number) => Pointer | null} */
  pointer(type, address) {
    checkType(type);
    return checkInteger(address, -(2 ** 31), 2 ** 32 - 1) === 0 ? null : new Pointer(this.#sandbox, type, address >>> 0);
  }

  close() {
    this.#sandbox.close();
  }

  [Symbol.dispose]() {
    this.close();
  }
}

/** @type {Record<string, [string, (value: unknown) => boolean]>} */
const optionTypes = {
  imports: ["an object", (value) => typeof value === "object" && value !== null],
  stdin: ["a Uint8Array", (value) => classOf(value) === "Uint8Array"],
  stdout: ["a function", (value) => typeof value === "function"],
  stderr: ["a function", (value) => typeof value === "function"],
  env: ["an object of strings", (value) => classOf(value) === "Object" && Object.entries(Object(value)).every(isVariable)],
  directories: ["an array of PreopenDirectory", (value) => Array.isArray(value) && value.every((each) => each?.fd_prestat_get)],
  memoryLimit: [`a whole number of bytes from ${pageSize}`, (value) => Number.isInteger(value) && Number(value) >= pageSize],
  wasm: [
    "bytes or a WebAssembly.Module",
    (value) => ["Uint8Array", "ArrayBuffer", "WebAssembly.Module"].includes(classOf(value)),
  ],
};

/** @param {[string, unknown]} variable */
const isVariable = ([name, value]) => /^[^=\0]+$/.test(name) && typeof value === "string" && !value.includes("\0");

/** @param {Options} options */
function checkOptions(options) {
  if (classOf(options) !== "Object") throw mismatch("an object of options", options);
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(optionTypes, name)) throw new TypeError(`there is no option ${name}`);
    const [wanted, fits] = optionTypes[name];
    if (value !== undefined && !fits(value)) throw within(`the option ${name}`, mismatch(wanted, value));
  }
}

/** @typedef {[name: string, type: number] | null} SymbolRow It is null if it has no binding. */

/**
 * Returns a package's load function.
 * @param {{ url: URL, checksum: number, types: Type[], exports: SymbolRow[], imports: SymbolRow[] }} description
 */
export function loader({ url, checksum, types, exports, imports }) {
  /** @type {Promise<WebAssembly.Module> | undefined} Instances share it. */
  let compiled;
  const compileOnce = () => {
    compiled ??= compile(url, checksum).catch((error) => {
      compiled = undefined;
      throw error;
    });
    return compiled;
  };
  return async (/** @type {Options & { imports?: Record<string, unknown> }} */ options = {}) => {
    checkOptions(options);
    const sandbox = new Sandbox();
    for (const row of imports) addImport(sandbox, row && [row[0], types[row[1]]], options.imports ?? {});
    await sandbox.start(await (options.wasm ? compile(options.wasm, checksum) : compileOnce()), options);
    const library = new Library(sandbox);
    exports.forEach((row, index) => {
      if (!row) return;
      const value = exported(sandbox, row[0], types[row[1]], sandbox.addressOfExport(index));
      Object.defineProperty(library, row[0], { value, enumerable: true });
    });
    return library;
  };
}

/** @type {(sandbox: Sandbox, symbol: [string, Type] | null, given: Record<string, unknown>) => void} */
function addImport(sandbox, symbol, given) {
  if (!symbol) {
    sandbox.addFunction(() => {
      throw new Error("it is an import that pnacl bind could not bind");
    });
    return;
  }
  const [name, type] = symbol;
  try {
    sandbox.addFunction(adapt(sandbox, /** @type {FunctionType} */ (type), Object.hasOwn(given, name) ? given[name] : undefined));
  } catch (error) {
    throw within(`the library needs imports.${name}`, error);
  }
}

/** @type {(sandbox: Sandbox, name: string, type: Type, address: number) => unknown} */
function exported(sandbox, name, type, address) {
  const pointer = new Pointer(sandbox, type instanceof ArrayType ? type.element : type, address);
  if (!(type instanceof FunctionType)) return pointer;
  const method = (/** @type {unknown[]} */ ...args) => call(sandbox, name, type, address, args);
  exportedFunctions.set(method, pointer);
  return method;
}
