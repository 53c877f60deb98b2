// What a browser must have, so that its lack is not taken for a damaged bundle.

import { LoadError, messageOf } from "./error.js";

const emptyModule = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];

// One function, which returns a vector. Every browser had the other features that a module uses before it had SIMD.
const simdModule = [...emptyModule, 1, 5, 1, 0x60, 0, 1, 0x7b, 3, 2, 1, 0, 10, 8, 1, 6, 0, 0x41, 0, 0xfd, 0x0f, 0x0b];

export async function requireFeatures() {
  if (typeof WebAssembly === "undefined") {
    throw new LoadError("This browser has no WebAssembly, or has it turned off. Turn it on, or use another browser.");
  }
  if (!WebAssembly.validate(Uint8Array.from(simdModule))) {
    throw new LoadError("This browser, or its CPU, has no WebAssembly SIMD. Use a newer browser or machine.");
  }
  if (typeof Worker === "undefined") {
    throw new LoadError("This browser has no web workers, or has them turned off. Turn them on, or use another browser.");
  }
  if (!globalThis.crypto?.subtle) {
    throw new LoadError("The browser checks hashes only in a secure context. Open this page over https, or from localhost.");
  }
  try {
    await WebAssembly.compile(Uint8Array.from(emptyModule));
  } catch (cause) {
    const advice = "Its Content-Security-Policy must allow 'wasm-unsafe-eval'.";
    throw new LoadError(`This page may not compile WebAssembly. ${advice} (${messageOf(cause)})`, { cause });
  }
}
