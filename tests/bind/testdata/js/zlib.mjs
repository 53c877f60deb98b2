// Node.js's own zlib judges ours, which npm has installed.
import { deepStrictEqual as same } from "node:assert";
import { readFileSync } from "node:fs";
import { gzipSync, inflateSync } from "node:zlib";
import { load, types, Z_DATA_ERROR, Z_NO_FLUSH, Z_OK, Z_STREAM_END } from "zlib-wasm";

const z = await load();
const text = readFileSync(process.execPath).subarray(0, 1 << 20);

const packed = new Uint8Array(z.compressBound(text.length));
const size = [packed.length];
same(z.compress(packed, size, text, text.length), Z_OK);
same(inflateSync(packed.subarray(0, size[0])), text);

function gunzip(bytes) {
  const [stream, input, output] = [z.alloc(types.z_stream), z.copy(bytes), z.alloc(types.uint8, 65536)];
  same(z.inflateInit2_(stream, 31, z.zlibVersion(), types.z_stream.size), Z_OK);
  stream.store({ next_in: input, avail_in: bytes.length });
  const pieces = [];
  let status = Z_OK;
  while (status === Z_OK) {
    stream.store({ next_out: output, avail_out: 65536 });
    status = z.inflate(stream, Z_NO_FLUSH);
    pieces.push(output.read(65536 - stream.load().avail_out));
  }
  const result = [status, stream.load().msg?.text() ?? Buffer.concat(pieces)];
  z.inflateEnd(stream);
  for (const pointer of [stream, input, output]) pointer.free();
  return result;
}
same(gunzip(gzipSync(text)), [Z_STREAM_END, text]);
same(gunzip(Buffer.from("not gzip")), [Z_DATA_ERROR, "incorrect header check"]);
same(readFileSync("node_modules/zlib-wasm/licenses/LICENSE"), readFileSync(process.argv[2]));
z.close();
