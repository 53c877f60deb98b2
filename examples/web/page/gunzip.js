// Calls zlib through the package that `pnacl bind --lang js` writes.

// @ts-expect-error: the build writes it
import { load, types, Z_BUF_ERROR, Z_NO_FLUSH, Z_OK, Z_STREAM_END } from "./zlib/index.js";

const pieceSize = 1 << 16;
const maxSize = 1 << 30;
const gzipWindowBits = 16 + 15;

/**
 * Unpacks a file in an instance of its own, so that nothing is left of the last one.
 * @param {WebAssembly.Module} wasm
 * @param {Blob} file
 */
export async function gunzip(wasm, file) {
  const z = await load({ wasm });
  try {
    const stream = z.alloc(types.z_stream);
    const output = z.alloc(types.uint8, pieceSize);
    const pieces = [];
    let status = z.inflateInit2_(stream, gzipWindowBits, z.zlibVersion(), types.z_stream.size);
    for (let at = 0, size = 0; at < file.size; at += pieceSize) {
      const bytes = new Uint8Array(await file.slice(at, at + pieceSize).arrayBuffer());
      const input = z.copy(bytes);
      stream.store({ next_in: input, avail_in: bytes.length });
      for (let more = true; more; ) {
        if (status === Z_STREAM_END) z.inflateReset(stream); // a file may have several members
        stream.store({ next_out: output, avail_out: pieceSize });
        status = z.inflate(stream, Z_NO_FLUSH);
        const { avail_in, avail_out, msg } = stream.load();
        if (![Z_OK, Z_STREAM_END, Z_BUF_ERROR].includes(status)) throw new Error(`zlib refuses the file: ${msg?.text()}.`);
        pieces.push(new Blob([output.read(pieceSize - avail_out)]));
        size += pieceSize - avail_out;
        if (size > maxSize) throw new Error("The file unpacks to more than 1 GiB, which is this page's limit.");
        more = avail_in > 0 || (avail_out === 0 && status !== Z_STREAM_END);
      }
      input.free();
    }
    if (status !== Z_STREAM_END) throw new Error("The file is cut short.");
    return new Blob(pieces, { type: "application/octet-stream" });
  } finally {
    z.close();
  }
}
