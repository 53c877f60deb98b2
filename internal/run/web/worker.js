// Runs one program on the WASI shim. process.js is the page's side.

import { File, OpenFile, WASI } from "@bjorn3/browser_wasi_shim";
import { messageOf } from "./error.js";
import { filesIn, readOnlyFolder, writableFolder } from "./folders.js";
import { Output } from "./output.js";

const trapStatus = 134;
const stackOverflow = 4;
const invalidAccess = 5;

// By their reasons in the ABI.
const trapCauses = [
  undefined,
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

/** @typedef {{memory: WebAssembly.Memory, _start: () => void, pnacl_trap_reason: () => number}} Exports */

/** @param {import("./process.js").Report} report */
function send(report) {
  postMessage(report, { transfer: "bytes" in report ? [report.bytes.buffer] : [] });
}

/**
 * @param {import("./process.js").Start} start
 * @returns {Promise<import("./process.js").Result>}
 */
async function run({ module, args, env, stdin, data, work, terminal }) {
  // The program starts in the folder whose name ends in a dot.
  const workFolder = work && writableFolder("/work/.", work);
  const descriptors = [
    new OpenFile(new File(stdin, { readonly: true })),
    new Output(terminal, (bytes) => send({ stream: "stdout", bytes })),
    new Output(terminal, (bytes) => send({ stream: "stderr", bytes })),
    ...(workFolder ? [workFolder] : []),
    ...(data.size > 0 ? [readOnlyFolder(workFolder ? "/data" : "/data/.", data)] : []),
  ];
  const wasi = new WASI(args, env, descriptors, { debug: false });
  const exports = await instantiate(module, { ...wasi.wasiImport, args_sizes_get: argumentSizes(wasi) });
  let ending;
  try {
    ending = { status: wasi.start({ exports }) & 0xff };
  } catch (error) {
    ending = { status: trapStatus, trap: describeTrap(error, exports) };
  }
  return { ...ending, files: workFolder ? filesIn(workFolder.dir) : new Map() };
}

/**
 * The shim counts UTF-16 units here, and then writes UTF-8, which may be longer.
 * @param {WASI} wasi
 * @returns {(count: number, size: number) => number}
 */
function argumentSizes(wasi) {
  return (count, size) => {
    const memory = new DataView(wasi.inst.exports.memory.buffer);
    memory.setUint32(count, wasi.args.length, true);
    memory.setUint32(size, new TextEncoder().encode(`${wasi.args.join("\0")}\0`).length, true);
    return 0;
  };
}

/**
 * @param {WebAssembly.Module} module
 * @param {WebAssembly.ModuleImports} functions
 */
async function instantiate(module, functions) {
  const notOurs = 'The module is no program that this loader can run. Check the bundle with "pnacl verify".';
  const { exports } = await WebAssembly.instantiate(module, { wasi_snapshot_preview1: functions }).catch((error) => {
    const noMemory = "There is not enough memory. A program needs 1 GiB of addresses, which this browser does not give it.";
    throw new Error(`${error instanceof RangeError ? noMemory : notOurs} (${messageOf(error)})`);
  });
  if (!exports._start || !exports.memory || !exports.pnacl_trap_reason) throw new Error(notOurs);
  return /** @type {Exports} */ (exports);
}

/**
 * Throws an error that is no trap again.
 * @param {unknown} error
 * @param {Exports} exports
 * @returns {import("./process.js").Trap}
 */
function describeTrap(error, exports) {
  const tooDeep = /call stack|too much recursion/i.test(messageOf(error));
  if (!(error instanceof Error && (tooDeep || error instanceof WebAssembly.RuntimeError))) {
    const noMemory = error instanceof RangeError ? "There is not enough memory for the program's files. " : "";
    throw new Error(`${noMemory}A call of the program's failed in the browser. (${messageOf(error)})`);
  }
  const reason = exports.pnacl_trap_reason() || (tooDeep ? stackOverflow : invalidAccess);
  const frames = (error.stack ?? "").split("\n").filter((line) => line.includes("wasm-function"));
  return { reason, message: trapCauses[reason] ?? "unknown reason", stack: frames.join("\n") };
}

self.onmessage = (/** @type {MessageEvent<import("./process.js").Start>} */ { data: start }) =>
  run(start).then(
    (result) => send({ result }),
    (error) => send({ failure: messageOf(error) }),
  );
