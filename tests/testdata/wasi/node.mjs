// node node.mjs MODULE ARGUMENT... runs a WASI command in node:wasi, with the folders of PNACL_DIRS and the whole environment.
import { readFileSync, realpathSync } from "node:fs";
import { WASI } from "node:wasi";

const [module, ...args] = process.argv.slice(2);
const dirs = (process.env.PNACL_DIRS ?? "").split(":").filter(Boolean).map((dir) => realpathSync(dir));
const preopens = Object.fromEntries(dirs.map((dir) => [dir, dir]));
if (dirs.length > 0) preopens[`${process.cwd()}/.`] = ".";
const wasi = new WASI({ version: "preview1", args: [process.env.PNACL_ARGV0 ?? module, ...args], env: process.env, preopens });
const { instance } = await WebAssembly.instantiate(readFileSync(module), wasi.getImportObject());
try {
  process.exitCode = wasi.start(instance);
} catch (error) {
  console.error(`reason ${instance.exports.pnacl_trap_reason()}: ${error.stack}`);
  process.exitCode = 134;
}
