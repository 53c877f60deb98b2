// Finds and compiles a package's WebAssembly.

/** @param {URL} url */
async function read(url) {
  // Unlike an import, this is nothing that a bundler would try to resolve for a browser.
  const fs = url.protocol === "file:" && globalThis.process?.getBuiltinModule("node:fs/promises");
  if (fs) return fs.readFile(url);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered with status ${response.status}`);
  return response.arrayBuffer();
}

/**
 * FNV-1a, since a page that is not served securely has no crypto.subtle.
 * @param {ArrayBuffer} buffer
 */
function checksumOf(buffer) {
  return new Uint8Array(buffer).reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193), 0x811c9dc5) >>> 0;
}

/**
 * @param {URL | ArrayBuffer | Uint8Array | WebAssembly.Module} source
 * @param {number} checksum of the interface. A cache may hold another version, whose structs would be misread.
 */
export async function compile(source, checksum) {
  try {
    const given = source instanceof URL ? await read(source) : source;
    const module = given instanceof WebAssembly.Module ? given : await WebAssembly.compile(/** @type {BufferSource} */ (given));
    const [section] = WebAssembly.Module.customSections(module, ".pnacl.interface");
    if (!section || checksumOf(section) !== checksum) throw new Error("it is not the library that this package was made for");
    return module;
  } catch (cause) {
    const name = source instanceof URL ? source.href : "the given WebAssembly";
    throw new Error(`cannot load ${name}: ${cause instanceof Error ? cause.message : cause}`, { cause });
  }
}
