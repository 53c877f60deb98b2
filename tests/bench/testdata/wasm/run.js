// node run.js MODULE SCALE. The workloads need no system calls, so each one fails.
const bytes = require("fs").readFileSync(process.argv[2]);
const system = new Proxy({}, { get: () => () => 8 });
const { exports: wasm } = new WebAssembly.Instance(new WebAssembly.Module(bytes), { wasi_snapshot_preview1: system });
wasm._initialize();
console.log(wasm.work(Number(process.argv[3])) >>> 0);
