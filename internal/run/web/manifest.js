// Reads the parts of manifest.yaml that a page needs.

import { FAILSAFE_SCHEMA, load } from "js-yaml";
import { damaged, readAtMost, request, sha256Of } from "./download.js";
import { LoadError, messageOf } from "./error.js";

/**
 * @typedef {import("./download.js").BundleFile} BundleFile
 * @typedef {{name: string, wasm?: BundleFile}} Entry A program or a library.
 * @typedef {{name: string, version: string, programs: Entry[], libraries: Entry[], data: BundleFile[]}} Manifest
 */

const path = "manifest.yaml";
const newestFormat = 2;
const maxManifestSize = 8 << 20;
const maxFileSize = 1 << 30;

/**
 * @param {URL} folder
 * @param {string} [sha256]
 * @param {AbortSignal} [signal]
 * @returns {Promise<Manifest>}
 */
export async function readManifest(folder, sha256, signal) {
  // Not from the cache, even if the server says that it is current: an archive gives every release's files one time.
  const response = await request({ path, url: locate(folder, path) }, "no-store", signal);
  const bytes = await readAtMost(response, path, maxManifestSize, signal);
  const actual = sha256 === undefined ? undefined : await sha256Of(bytes);
  if (actual !== sha256?.toLowerCase()) {
    throw new LoadError(`${path} has the wrong hash: its SHA-256 is ${actual}, but this page expects ${sha256}.`);
  }
  const source = new TextDecoder().decode(bytes);
  if (/^\s*</.test(source)) throw new LoadError(`${path} is missing: the server sends a web page in its place.`);
  try {
    // With this schema every value is text, so that the version 1.10 stays what it is.
    return decode(load(source, { schema: FAILSAFE_SCHEMA, maxAliases: 0 }), folder);
  } catch (cause) {
    if (cause instanceof LoadError) throw cause;
    throw new LoadError(`${path} cannot be read: ${messageOf(cause).split("\n")[0]}. ${damaged}`, { cause });
  }
}

/**
 * @param {unknown} root
 * @param {URL} folder
 * @returns {Manifest}
 */
function decode(root, folder) {
  const format = Number(text(root, "format", /^[1-9]\d*$/));
  if (format > newestFormat) {
    throw new LoadError(`${path} has format ${format}, and this loader reads up to format ${newestFormat}. Reload the page.`);
  }
  /** @type {(entry: unknown, key: string) => Entry} */
  const decodeEntry = (entry, key) => {
    const wasm = list(entry, key).find((code) => member(code, "arch") === "wasm32" && !member(code, "variant"));
    return { name: text(entry, "name"), wasm: wasm ? decodeFile(wasm, folder) : undefined };
  };
  return {
    name: text(root, "name"),
    version: member(root, "version") ? text(root, "version") : "",
    programs: list(root, "programs").map((program) => decodeEntry(program, "nexes")),
    libraries: list(root, "libraries").map((library) => decodeEntry(library, "modules")),
    data: list(root, "data").map((file) => decodeFile(file, folder, "data/")),
  };
}

/**
 * @param {unknown} file
 * @param {URL} folder
 * @returns {BundleFile}
 */
function decodeFile(file, folder, prefix = "") {
  const path = text(file, "path");
  if (!path.startsWith(prefix) || path.split("/").some((part) => /^\.{0,2}$|[\\\0]/.test(part))) {
    throw new Error(`the path "${path}" leaves ${prefix || "the bundle"}`);
  }
  const size = Number(text(file, "size", /^\d+$/));
  if (size > maxFileSize) throw new Error(`${path} is larger than the limit of 1 GiB for one file`);
  return { path, url: locate(folder, path), size, sha256: text(file, "sha256", /^[0-9a-f]{64}$/) };
}

/**
 * The folder's query goes to each file, since it may be a token.
 * @param {URL} folder
 * @param {string} path
 */
function locate(folder, path) {
  return new URL(path.split("/").map(encodeURIComponent).join("/") + folder.search, folder);
}

/**
 * @param {unknown} mapping
 * @param {string} key
 * @returns {unknown}
 */
function member(mapping, key) {
  return Object(mapping)[key];
}

/**
 * @param {unknown} mapping
 * @param {string} key
 */
function text(mapping, key, form = /./s) {
  const value = member(mapping, key);
  if (typeof value !== "string" || !form.test(value)) throw new Error(`a ${key} is missing or malformed`);
  return value;
}

/**
 * @param {unknown} mapping
 * @param {string} key
 * @returns {unknown[]}
 */
function list(mapping, key) {
  const value = member(mapping, key) ?? [];
  if (!Array.isArray(value)) throw new Error(`${key} is no list`);
  return value;
}
