// Gets a bundle's files from its server.

import { LoadError, messageOf } from "./error.js";

/** @typedef {{path: string, url: URL, size: number, sha256: string}} BundleFile */

const parallelDownloads = 6;

export const damaged = "The bundle is damaged, was changed after it was made, or is not all uploaded yet.";

/**
 * @param {{path: string, url: URL}} file
 * @param {RequestCache} cache
 * @param {AbortSignal} [signal]
 */
export async function request({ path, url }, cache, signal) {
  const response = await fetch(url, { cache, signal }).catch((cause) => {
    signal?.throwIfAborted();
    const causes = "The network is down, or the server does not let this page read it";
    throw new LoadError(`Cannot download ${path}. ${causes}. (${messageOf(cause)})`, { cause });
  });
  if (!response.ok) {
    const answer = `the server answers ${`${response.status} ${response.statusText}`.trim()}`;
    throw new LoadError(response.status === 404 ? `${path} is missing: ${answer}.` : `Cannot download ${path}: ${answer}.`);
  }
  return response;
}

/**
 * Reads a body, and stops as soon as that passes the limit.
 * @param {Response} response
 * @param {string} path
 * @param {number} limit
 * @param {AbortSignal} [signal]
 */
export async function readAtMost(response, path, limit, signal) {
  const reader = response.body?.getReader();
  try {
    const bytes = new Uint8Array(limit);
    let size = 0;
    for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
      if (size + part.value.length > limit) {
        reader?.cancel().catch(() => {});
        throw new LoadError(`${path} is larger than the ${limit} bytes that it may have. ${damaged}`);
      }
      bytes.set(part.value, size);
      size += part.value.length;
    }
    return bytes.subarray(0, size);
  } catch (cause) {
    signal?.throwIfAborted();
    if (cause instanceof LoadError) throw cause;
    if (cause instanceof RangeError) throw new LoadError(`There is not enough memory for ${path}.`, { cause });
    throw new LoadError(`The download of ${path} broke off. (${messageOf(cause)})`, { cause });
  }
}

/** @param {Uint8Array<ArrayBuffer>} bytes */
export async function sha256Of(bytes) {
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * @param {Response} response
 * @param {BundleFile} file
 * @param {AbortSignal} [signal]
 */
async function readChecked(response, { path, size, sha256 }, signal) {
  const bytes = await readAtMost(response, path, size, signal);
  if (bytes.length !== size) {
    throw new LoadError(`${path} has ${bytes.length} bytes, but the manifest says ${size}. ${damaged}`);
  }
  const actual = await sha256Of(bytes);
  if (actual !== sha256) {
    throw new LoadError(`${path} has the wrong hash: its SHA-256 is ${actual}, but the manifest says ${sha256}. ${damaged}`);
  }
  return bytes;
}

/**
 * The browser's cache may hold the file of an earlier release, so a second try goes past that.
 * @template T
 * @param {BundleFile} file
 * @param {AbortSignal | undefined} signal
 * @param {(response: Response) => Promise<T>} read
 */
function fromCacheOrServer(file, signal, read) {
  const attempt = async (/** @type {RequestCache} */ cache) => read(await request(file, cache, signal));
  return attempt("default").catch(() => attempt("reload"));
}

/**
 * @param {BundleFile} file
 * @param {AbortSignal} [signal]
 */
export function download(file, signal) {
  return fromCacheOrServer(file, signal, (response) => readChecked(response, file, signal));
}

/**
 * @param {BundleFile[]} files
 * @param {AbortSignal} [signal]
 */
export async function downloadAll(files, signal) {
  const contents = new Map(files.map((file) => [file.path, new Uint8Array()])); // in the manifest's order
  const waiting = [...files].reverse();
  const work = async () => {
    for (let file = waiting.pop(); file; file = waiting.pop()) contents.set(file.path, await download(file, signal));
  };
  await Promise.all(Array.from({ length: parallelDownloads }, work)).finally(() => waiting.splice(0));
  return contents;
}

/**
 * @param {BundleFile} file
 * @param {AbortSignal} [signal]
 */
export async function compile(file, signal) {
  const source = await fromCacheOrServer(file, signal, async (response) => {
    // Only a module that is compiled from a response keeps its URL, by which a debugger finds split debug information.
    const copy = response.headers.get("Content-Type") === "application/wasm" ? response.clone() : undefined;
    const bytes = await readChecked(response, file, signal).catch((error) => {
      copy?.body?.cancel().catch(() => {});
      throw error;
    });
    return copy ?? bytes;
  });
  try {
    return await (source instanceof Response ? WebAssembly.compileStreaming(source) : WebAssembly.compile(source));
  } catch (cause) {
    signal?.throwIfAborted();
    const advice = 'Check the bundle with "pnacl verify".';
    throw new LoadError(`${file.path} is no valid WebAssembly module. ${advice} (${messageOf(cause)})`, { cause });
  }
}
