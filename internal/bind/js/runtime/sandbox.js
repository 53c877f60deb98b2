// One WebAssembly instance of a library: its memory, the way in, the way out, and how it fails.

import { ConsoleStdout, File, OpenFile, WASI, WASIProcExit } from "@bjorn3/browser_wasi_shim";
import {
  CallbackError,
  ClosedError,
  ExitError,
  LibraryError,
  OutOfMemoryError,
  PointerError,
  SignalError,
  TrapError,
  UnwindingError,
} from "./errors.js";

export const pageSize = 0x10000;
export const memorySize = 2 ** 30;

/** The host's function pointers are the 2^29 from here. */
const firstHostFunction = 2 ** 30;
const hostFunctions = 2 ** 29;

/** Offsets in a frame. */
export const frameSignature = 8;
export const frameSlots = 16;

const stackPointer = 0;
const stackLimit = 1;
const unwindingWord = 3;

/** The exports that every library starts with, and their signatures. */
const services = {
  malloc: { index: 0, signature: 0o11n },
  free: { index: 1, signature: 0o10n },
  close: { index: 2, signature: 0n },
  unwound: { index: 4, signature: 0n },
};
const firstExport = 5;

const traps = [
  "unknown trap",
  "explicit trap",
  "unreachable code was reached",
  "integer division by zero",
  "stack overflow",
  "invalid memory access",
  "misaligned atomic access",
  "call through a pointer that is not a function",
  "call with a signature that does not match the function's",
  "longjmp to a setjmp that is not live",
];
export const trapReasons = { stackOverflow: 4, memory: 5, noFunction: 7, signature: 8, longjmp: 9 };

/** @type {(reason: number, detail?: string, options?: ErrorOptions) => TrapError} */
function trap(reason, detail = "", options = {}) {
  return new TrapError(`trap: ${traps[reason] ?? traps[0]}${detail}`, reason, options);
}

const closed = () => new ClosedError("the instance is closed");

/**
 * @typedef {object} Exports
 * @property {WebAssembly.Memory} memory
 * @property {() => void} _initialize
 * @property {(frame: number) => void} pnacl_call
 * @property {() => number} pnacl_bias
 * @property {() => number} pnacl_exports
 * @property {(which: number) => number} pnacl_thread_word
 * @property {(which: number, value: number) => void} pnacl_set_thread_word
 * @property {() => number} pnacl_trap_reason
 * @property {(mostPages: number, cpus: number) => void} pnacl_configure
 */

/** @typedef {(frame: number) => void} HostFunction */

export class Sandbox {
  /** All of the memory. An offset in it comes from locate. */
  view = new DataView(new ArrayBuffer(0));

  /** @type {Exports | undefined} Gone after close, so that the engine can free the memory. */
  #wasm;
  #bias = 0;
  /** @type {Map<number, HostFunction>} */
  #functions = new Map();
  #nextFunction = 0;

  /** The number of calls under way. */
  #depth = 0;
  #isInStream = false;
  /** The unwinding word with which a call from the innermost callback has ended, or 0. */
  #unwinding = 0;
  /** @type {{ thrown: unknown, error?: LibraryError } | undefined} */
  #failure;
  #lastOutput = "";

  /**
   * Runs the library's constructors. Its imports must have been added.
   * @param {WebAssembly.Module} module
   * @param {import("./api.js").Options} options
   */
  async start(module, { stdin = new Uint8Array(), stdout, stderr, env = {}, directories = [], memoryLimit = 0 }) {
    const decoder = new TextDecoder();
    const streams = [
      new OpenFile(new File(stdin)),
      new ConsoleStdout((bytes) => this.#write(stdout, bytes)),
      new ConsoleStdout((bytes) => {
        this.#lastOutput = (this.#lastOutput + decoder.decode(bytes.subarray(-500), { stream: true })).slice(-500);
        this.#write(stderr, bytes);
      }),
    ];
    const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const wasi = new WASI([], variables, [...streams, .../** @type {never[]} */ (directories)], { debug: false });
    const instance = await WebAssembly.instantiate(module, {
      wasi_snapshot_preview1: wasi.wasiImport,
      pnacl: { call_host: (/** @type {number} */ frame) => this.#callHost(frame >>> 0) },
    });
    const wasm = /** @type {Exports} */ (/** @type {unknown} */ (instance.exports));
    this.#wasm = wasm;
    this.view = new DataView(wasm.memory.buffer);
    this.#bias = wasm.pnacl_bias();
    wasm.pnacl_configure(Math.floor(Math.min(memoryLimit, memorySize) / pageSize), 1);
    wasi.inst = { exports: wasm };
    this.#enter(wasm._initialize, 0);
  }

  get #open() {
    if (!this.#wasm) throw closed();
    return this.#wasm;
  }

  /** @param {number} index */
  #entry(index) {
    return this.view.getUint32(this.locate((this.#open.pnacl_exports() >>> 0) + 4 * index, 4), true);
  }

  /** @param {number} index among the library's own exports */
  addressOfExport(index) {
    return this.#entry(firstExport + index);
  }

  get takesCalls() {
    return this.#wasm !== undefined && !this.#failure;
  }

  get isUnwinding() {
    return this.#unwinding !== 0;
  }

  /** Throws unless the library can be called now. */
  admit() {
    const wasm = this.#open;
    if (this.#failure) {
      const cause = this.#explainFailure();
      throw new ClosedError(`the instance has failed, and takes no more calls: ${cause.message}`, { cause });
    }
    if (this.#isInStream) throw new Error("a library cannot be called from its own stdout or stderr");
    return wasm;
  }

  /**
   * Checks an address, which the library may have made up, and returns its offset in the view.
   * @type {(address: number, size: number) => number}
   */
  locate(address, size) {
    if (!this.#wasm) throw closed();
    if (address < pageSize || address + size > memorySize) {
      throw new PointerError(`${size} bytes at 0x${address.toString(16)} are outside the library's memory`);
    }
    return address - this.#bias;
  }

  get stackPointer() {
    return this.#open.pnacl_thread_word(stackPointer) >>> 0;
  }

  set stackPointer(address) {
    this.#wasm?.pnacl_set_thread_word(stackPointer, address);
  }

  get stackRoom() {
    return this.stackPointer - (this.#open.pnacl_thread_word(stackLimit) >>> 0);
  }

  /**
   * Takes room on the library's stack. The caller restores the stack pointer.
   * @param {number} size
   */
  push(size) {
    if (this.stackRoom < size + 16) throw new RangeError("the library's stack has no room for another call");
    const address = ((this.stackPointer - size) & -16) >>> 0;
    this.stackPointer = address;
    return address;
  }

  /**
   * Calls the frame at the top of the stack.
   * @param {number} frame
   */
  call(frame) {
    this.#enter(this.admit().pnacl_call, frame);
  }

  /** @type {(entry: (frame: number) => void, frame: number, unwinding?: number) => void} */
  #enter(entry, frame, unwinding = 0) {
    const wasm = this.#open;
    wasm.pnacl_set_thread_word(unwindingWord, unwinding);
    this.#depth++;
    try {
      entry(frame);
    } catch (thrown) {
      this.#failure ??= { thrown }; // before any call, for which an exhausted stack may have no room
      throw this.#explainFailure();
    } finally {
      this.#depth--;
    }
    const word = wasm.pnacl_thread_word(unwindingWord);
    if (word === 0) return;
    if (this.#depth > 0) {
      this.#unwinding = word;
      throw new UnwindingError("the library is unwinding through this callback");
    }
    if (unwinding === 0) this.#callService(services.unwound, 0, word);
    throw this.#fail(trap(trapReasons.longjmp));
  }

  /** @type {(service: { index: number, signature: bigint }, argument?: number, unwinding?: number) => number} */
  #callService({ index, signature }, argument = 0, unwinding = 0) {
    const wasm = this.admit();
    const top = this.stackPointer;
    try {
      const frame = this.push(frameSlots + 8);
      const at = this.locate(frame, frameSlots + 8);
      this.view.setUint32(at, this.#entry(index), true);
      this.view.setBigUint64(at + frameSignature, signature, true);
      this.view.setUint32(at + frameSlots, argument, true);
      this.#enter(wasm.pnacl_call, frame, unwinding);
      return this.view.getUint32(at + frameSlots, true);
    } finally {
      this.stackPointer = top;
    }
  }

  /**
   * Returns zeroed memory, and the block that holds it.
   * @type {(size: number, alignment: number) => { address: number, block: number }}
   */
  allocate(size, alignment) {
    const padded = Math.max(size, 1) + (alignment > 16 ? alignment : 0);
    const block = padded < memorySize ? this.#callService(services.malloc, padded) : 0;
    if (block === 0) throw new OutOfMemoryError(`the library's heap has no room for ${size} bytes`);
    const address = alignment > 16 ? Math.ceil(block / alignment) * alignment : block;
    new Uint8Array(this.view.buffer, this.locate(address, size), size).fill(0);
    return { address, block };
  }

  /**
   * Does nothing once the instance has ended, so that cleaning up never hides the error.
   * @param {number} block
   */
  free(block) {
    if (this.takesCalls) this.#callService(services.free, block);
  }

  /**
   * Returns a function pointer. One that was removed comes back only after all others, so a stale one traps.
   * @param {HostFunction} serve
   */
  addFunction(serve) {
    let pointer;
    do pointer = firstHostFunction + (this.#nextFunction++ % hostFunctions);
    while (this.#functions.has(pointer));
    this.#functions.set(pointer, serve);
    return pointer;
  }

  /** @param {number} pointer */
  removeFunction(pointer) {
    this.#functions.delete(pointer);
  }

  /** @param {number} frame */
  #callHost(frame) {
    const wasm = this.#open;
    const outer = this.#unwinding;
    const word = wasm.pnacl_thread_word(unwindingWord);
    this.#unwinding = 0;
    try {
      const serve = this.#functions.get(this.view.getUint32(this.locate(frame, frameSlots), true));
      if (!serve) throw this.#fail(trap(trapReasons.noFunction, ", or to a callback that was released"));
      serve(frame);
    } catch (cause) {
      if (!(cause instanceof UnwindingError && this.isUnwinding)) this.#failByHost("a callback", cause);
    }
    // The callback may have caught the failure of a call of its own, and the library must not go on even so.
    if (this.#failure) throw this.#failure.thrown;
    wasm.pnacl_set_thread_word(unwindingWord, this.#unwinding || word);
    this.#unwinding = outer;
  }

  /** @type {(write: ((bytes: Uint8Array) => void) | undefined, bytes: Uint8Array) => void} */
  #write(write, bytes) {
    this.#isInStream = true;
    try {
      if (bytes.length > 0) write?.(bytes);
    } catch (cause) {
      throw this.#failByHost("stdout or stderr", cause);
    } finally {
      this.#isInStream = false;
    }
  }

  /** @type {(what: string, cause: unknown) => unknown} */
  #failByHost(what, cause) {
    return this.#fail(new CallbackError(`${what} failed${cause instanceof Error ? `: ${cause.message}` : ""}`, { cause }));
  }

  /**
   * The first failure counts.
   * @param {LibraryError} error
   */
  #fail(error) {
    this.#failure ??= { thrown: error };
    return this.#failure.thrown;
  }

  /**
   * Ends the instance from inside a host function.
   * @param {number} reason
   */
  trap(reason) {
    return this.#fail(trap(reason));
  }

  #explainFailure() {
    const failure = /** @type {{ thrown: unknown, error?: LibraryError }} */ (this.#failure);
    failure.error ??= this.#explain(failure.thrown);
    return failure.error;
  }

  /** @param {unknown} thrown */
  #explain(thrown) {
    if (thrown instanceof LibraryError) return thrown;
    const wasm = this.#open;
    // The library chose this text, so keep a terminal from obeying it.
    const line = this.#lastOutput.trim().split("\n").at(-1)?.replace(/\p{C}/gu, "?");
    const output = line ? `: ${line}` : "";
    const reason = wasm.pnacl_trap_reason();
    const signal = reason - 128;
    if (signal > 0) {
      return new SignalError(`the library ${signal === 6 ? "aborted" : `ended by signal ${signal}`}${output}`, signal);
    }
    if (thrown instanceof WASIProcExit) {
      return new ExitError(`the library called exit with status ${thrown.code}${output}`, thrown.code);
    }
    // These two are the engine's own traps. The cause has the library's backtrace.
    const fallback = thrown instanceof WebAssembly.RuntimeError ? trapReasons.memory : trapReasons.stackOverflow;
    return trap(reason || fallback, "", { cause: thrown });
  }

  close() {
    if (this.#depth > 0) throw new Error("an instance cannot be closed from inside a call to it");
    try {
      if (this.takesCalls) this.#callService(services.close);
    } catch (error) {
      if (!(error instanceof ExitError && error.status === 0)) throw error;
    } finally {
      this.#wasm = undefined;
      this.view = new DataView(new ArrayBuffer(0));
      this.#functions.clear();
    }
  }
}
