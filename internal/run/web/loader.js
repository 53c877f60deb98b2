// Runs the programs of a PNaCl bundle in a page. Each file is checked against the manifest before it is used.

import { compile, download, downloadAll } from "./download.js";
import { LoadError } from "./error.js";
import { requireFeatures } from "./features.js";
import { readManifest } from "./manifest.js";
import { runInWorker } from "./process.js";

export { LoadError };

/**
 * @typedef {object} RunOptions
 * @property {string} [program] The default is the one named like the bundle, or else the first.
 * @property {string[]} [args] Without the program's name.
 * @property {Record<string, string>} [env]
 * @property {string | Uint8Array} [stdin] All of the input.
 * @property {Record<string, string | Uint8Array>} [files] Fills a writable folder /work, in which the program then starts.
 * @property {(bytes: Uint8Array<ArrayBuffer>) => void} [stdout]
 * @property {(bytes: Uint8Array<ArrayBuffer>) => void} [stderr]
 * @property {boolean} [terminal] Whether the output counts as a terminal, so that libc sends each line at once.
 * @property {AbortSignal} [signal] Stops the downloads or the program. The promise is then rejected with its reason.
 */

/** @typedef {import("./process.js").Result} Result */

/**
 * Reads a bundle's manifest, if this browser can run a bundle.
 * @param {object} [options]
 * @param {string | URL} [options.url] The bundle's folder. The default is the one that holds this loader.
 * @param {string} [options.sha256] The hash that the manifest must have.
 * @param {AbortSignal} [options.signal]
 * @returns {Promise<Bundle>}
 */
export async function openBundle({ url = new URL("..", import.meta.url), sha256, signal } = {}) {
  await requireFeatures();
  const folder = new URL(url, location.href);
  folder.pathname = folder.pathname.replace(/\/(manifest\.yaml)?$|$/, "/");
  return new Bundle(await readManifest(folder, sha256, signal));
}

export class Bundle {
  #manifest;
  /** @type {Map<import("./manifest.js").Entry, WebAssembly.Module>} */
  #modules = new Map();
  /** @type {Map<string, Uint8Array<ArrayBuffer>> | undefined} */
  #data;

  /** @param {import("./manifest.js").Manifest} manifest */
  constructor(manifest) {
    this.#manifest = manifest;
    this.name = manifest.name;
    this.version = manifest.version;
    this.programs = manifest.programs.map((program) => program.name);
    this.libraries = manifest.libraries.map((library) => library.name);
  }

  /**
   * Runs a program to its end, in a worker of its own.
   * @param {RunOptions} [options]
   * @returns {Promise<Result>}
   */
  async run(options = {}) {
    const program = this.#find(this.#manifest.programs, "program", options.program);
    const [module, data] = await Promise.all([
      this.#compile(program, options.signal),
      this.#data ?? downloadAll(this.#manifest.data, options.signal),
    ]);
    this.#data = data;
    return runInWorker(program.name, module, data, options);
  }

  /**
   * Compiles a library, for the `wasm` option of its bindings.
   * @param {string} [name]
   * @returns {Promise<WebAssembly.Module>}
   */
  async library(name) {
    return this.#compile(this.#find(this.#manifest.libraries, "library", name));
  }

  /**
   * Downloads a data file.
   * @param {string} path Below /data.
   * @returns {Promise<Uint8Array<ArrayBuffer>>}
   */
  async read(path) {
    const file = this.#manifest.data.find((file) => file.path === `data/${path}`);
    if (!file) throw new LoadError(`The bundle has no data file "${path}".`);
    return download(file);
  }

  /**
   * @param {import("./manifest.js").Entry[]} entries
   * @param {string} kind
   * @param {string} [name]
   */
  #find(entries, kind, name) {
    const found = entries.find((entry) => entry.name === (name ?? this.name)) ?? (name === undefined && entries[0]);
    if (found) return found;
    const others = entries.map((entry) => entry.name).join(", ");
    throw new LoadError(`The bundle has no ${kind}${others && ` "${name}". It has ${others}`}.`);
  }

  /**
   * @param {import("./manifest.js").Entry} entry
   * @param {AbortSignal} [signal]
   */
  async #compile(entry, signal) {
    if (!entry.wasm) {
      throw new LoadError(`The bundle has no WebAssembly for ${entry.name}. Add it with "pnacl bundle --add-arch wasm32".`);
    }
    const module = this.#modules.get(entry) ?? (await compile(entry.wasm, signal));
    this.#modules.set(entry, module);
    return module;
  }
}
