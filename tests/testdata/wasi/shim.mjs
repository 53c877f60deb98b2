// node shim.mjs MODULE ARGUMENT... runs a WASI command in the layer that browsers use, in an empty folder in memory.
import { readFileSync, writeSync } from "node:fs";

const shim = await import(`${process.env.PNACL_DEV}/npm/node_modules/@bjorn3/browser_wasi_shim/dist/index.js`);
const stream = (fd) => new shim.ConsoleStdout((bytes) => writeSync(fd, bytes));
const fds = [new shim.OpenFile(new shim.File(readFileSync(0))), stream(1), stream(2), new shim.PreopenDirectory("/work/.", new Map())];
const env = Object.entries(process.env).map(([name, value]) => `${name}=${value}`);
const wasi = new shim.WASI(process.argv.slice(2), env, fds, { debug: false });
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), { wasi_snapshot_preview1: wasi.wasiImport });
process.exitCode = wasi.start(instance);
