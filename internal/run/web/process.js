// The page's side of a running program. worker.js is the other.

import { LoadError } from "./error.js";

/**
 * @typedef {Map<string, Uint8Array<ArrayBuffer>>} Files By path.
 *
 * @typedef {object} Start
 * @property {WebAssembly.Module} module
 * @property {string[]} args
 * @property {string[]} env
 * @property {Uint8Array} stdin
 * @property {Files} data
 * @property {Files} [work]
 * @property {boolean} terminal
 *
 * @typedef {object} Trap
 * @property {number} reason Its number in the ABI.
 * @property {string} message
 * @property {string} stack The browser's backtrace.
 *
 * @typedef {object} Result
 * @property {number} status 134 after a trap.
 * @property {Trap} [trap]
 * @property {Files} files What /work holds at the end.
 *
 * @typedef {{stream: "stdout" | "stderr", bytes: Uint8Array<ArrayBuffer>} | {result: Result} | {failure: string}} Report
 */

const noWorker =
  "The worker could not be started. A file in the bundle's folder web is missing, " +
  "that folder is on another site than the page, or this browser cannot run a module as a worker.";

/**
 * @param {string} name
 * @param {WebAssembly.Module} module
 * @param {Files} data
 * @param {import("./loader.js").RunOptions} options
 * @returns {Promise<Result>}
 */
export async function runInWorker(name, module, data, options) {
  const { args = [], env = {}, stdin = "", files, terminal = false, signal } = options;
  signal?.throwIfAborted();
  /** @type {Start} */
  const start = {
    module,
    args: [name, ...args].map(cString),
    env: Object.entries(env).map(variable),
    stdin: bytesOf(stdin),
    data,
    work: files && new Map(Object.entries(files).map(([path, content]) => [path, bytesOf(content)])),
    terminal,
  };
  const worker = startWorker();
  const listening = new AbortController();
  try {
    return await new Promise((resolve, reject) => {
      signal?.addEventListener("abort", () => reject(signal.reason), { signal: listening.signal });
      worker.onerror = (event) => reject(new LoadError(event.message ? `The worker failed: ${event.message}` : noWorker));
      worker.onmessageerror = () => reject(new LoadError("There is not enough memory for what the program has written."));
      worker.onmessage = (/** @type {MessageEvent<Report>} */ { data: report }) => {
        if ("result" in report) return resolve(report.result);
        if ("failure" in report) return reject(new LoadError(report.failure));
        try {
          options[report.stream]?.(report.bytes);
        } catch (error) {
          reject(error);
        }
      };
      worker.postMessage(start);
    });
  } finally {
    listening.abort();
    worker.onmessage = null;
    worker.terminate();
  }
}

function startWorker() {
  try {
    return new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  } catch (cause) {
    throw new LoadError(noWorker, { cause });
  }
}

/** @param {string} text */
function cString(text) {
  if (typeof text !== "string" || text.includes("\0")) {
    throw new TypeError(`An argument or a variable must be a string with no zero byte, and ${JSON.stringify(text)} is not.`);
  }
  return text;
}

/** @param {[string, string]} entry */
function variable([name, value]) {
  if (!/^[^=]+$/.test(name)) throw new TypeError(`A variable cannot be named ${JSON.stringify(name)}.`);
  return cString(`${name}=${value}`);
}

/** @param {string | Uint8Array} content */
function bytesOf(content) {
  if (typeof content === "string") return new TextEncoder().encode(content);
  if (content instanceof Uint8Array) return new Uint8Array(content); // a view would bring its whole buffer
  throw new TypeError("The input and each file must be a string or a Uint8Array.");
}
