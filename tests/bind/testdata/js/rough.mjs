import { deepStrictEqual as same, match, ok, rejects, throws } from "node:assert";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { PreopenDirectory, File } from "@bjorn3/browser_wasi_shim";

const rough = await import(process.argv[2]);
const { types, CallbackError, ClosedError, PointerError } = rough;
const imports = { on_start() {} };
const load = (options) => rough.load({ imports, ...options });
const lib = await load();

// Returns the error with which an instance fails.
async function fails(f, want, options) {
  const lib = await load(options);
  const p = lib.alloc(types.int32);
  let error;
  throws(() => f(lib), (thrown) => (error = thrown) instanceof rough.LibraryError, String(f));
  throws(() => { throw error; }, want);
  throws(() => lib.divide(1, 1), (later) => later instanceof ClosedError && later.cause === error);
  p.free();
  lib.close();
  return error;
}

test("traps, abort and exit", async () => {
  await fails((lib) => lib.divide(1, 0), { name: "TrapError", reason: 3, message: "trap: integer division by zero" });
  const { cause } = await fails((lib) => lib.peek(null), { reason: 5 });
  match(cause.stack, /peek/);
  await fails((lib) => lib.recurse(0), { reason: 4 });
  await fails((lib) => lib.run(null, 0), { reason: 7 });
  await fails((lib) => lib.give_up(), { name: "SignalError", signal: 6, message: "the library aborted: no ?[2Jway" });
  await fails((lib) => lib.throw_int(1), { signal: 6 });
  await fails((lib) => lib.leave(0), { name: "ExitError", status: 0 });
  await fails((lib) => lib.leave(134), { name: "ExitError", status: 134 });
  same(lib.divide(6, 2), 3);
});

test("a callback that fails ends the instance", async () => {
  const cause = new Error("mine");
  const raise = () => { throw cause; };
  await fails((lib) => lib.run(raise, 0), { name: "CallbackError", message: "a callback failed: mine", cause });
  await fails((lib) => lib.try_catch(() => lib.run(raise, 0)), { cause });
  await fails((lib) => lib.run(() => {}, 0), /its result: expected a number, and got undefined/);
  await fails((lib) => lib.run(async () => 1, 0), /returned a promise/);
  await fails((lib) => lib.run(() => lib.close(), 0), /cannot be closed from inside/);
  await fails((lib) => lib.run_wrongly(() => 1), { reason: 8 });
  await fails((lib) => lib.give_up(), { name: "CallbackError", cause }, { stderr: raise });
  await rejects(rough.load({ imports: { on_start: raise }, env: { GREET: "" } }), CallbackError);
});

test("a callback cannot hide a failure", async () => {
  await fails((lib) => lib.run(() => { try { lib.divide(1, 0); } catch {} return 1; }, 0), { reason: 3 });
  await fails((lib) => { const deeper = () => lib.run(deeper, 0); deeper(); }, rough.LibraryError);
});

test("a callback lasts until it is released", async () => {
  const kept = lib.callback(types.action, (n) => (n ? lib.run_kept(n - 1) + 1 : 0));
  lib.keep(kept);
  same(lib.run_kept(200), 200);
  const released = { reason: 7, message: /a callback that was released/ };
  await fails((lib) => (lib.keep(() => 1), lib.callback(types.action, () => 2), lib.run_kept(0)), released);
  await fails((lib) => { const f = lib.callback(types.action, () => 1); lib.keep(f); f.free(); lib.run_kept(0); }, released);
});

test("longjmp and exceptions pass through a callback", () => {
  same(lib.protect(() => lib.run(() => lib.jump(3), 0)), -3);
  same(lib.try_catch(() => lib.throw_int(4)), -4);
  same(lib.try_catch(() => { throws(() => lib.throw_int(5), rough.UnwindingError); same(lib.divide(4, 2), 2); }), -5);
  same(lib.try_catch(() => 6), 6);
});

test("every address is checked", async () => {
  for (const address of [1, 0xffff, 2 ** 30 - 3, 2 ** 30, 2 ** 30 + 0x8000, 2 ** 32 - 1]) {
    const p = lib.forge(address);
    for (const f of [() => p.load(), () => p.store(1), () => p.read(1), () => p.write([1]), () => p.cast(types.uint8).text(4)]) throws(f, PointerError);
  }
  throws(() => lib.forge(0x10000).read(2 ** 32), PointerError);
  throws(() => lib.unterminated().text(), /no NUL/);
});

test("a pointer into a copy outlasts the call", () => {
  for (const tail of ["", "x".repeat(100000)]) {
    const found = lib.find(`abc${tail}`, 98);
    lib.find(`xyz${tail}`, 0);
    same([found.text(), lib.find(found, 99).text()], [`bc${tail}`, `c${tail}`]);
    throws(() => lib.alloc(types.named).store({ name: found }), PointerError);
    throws(() => found.free(), PointerError);
  }
});

test("an object can be passed again, with the pointers that the library has moved", () => {
  const bytes = new Uint8Array(3);
  const cursor = { next: bytes };
  lib.advance(cursor);
  const { number } = cursor; // which looks like a pointer into a copy
  lib.advance(cursor);
  same([bytes, cursor.number], [Uint8Array.of(7, 7, 0), number + 1]);
});

test("copies", () => {
  const bytes = Uint8Array.of(1, 2, 3, 4);
  lib.increment(bytes, bytes, 4);
  lib.increment(bytes.subarray(2), bytes.subarray(0, 2), 2);
  same(bytes, Uint8Array.of(2, 3, 3, 4));
  throws(() => lib.increment(bytes.subarray(1), bytes, 2), /argument 2: it overlaps another argument/);
  const words = Object.freeze(["ab", "cde", null]);
  same(lib.total_length(words), 5);
  const named = { name: "four", small: 1, label: "abc" };
  lib.count_name(named);
  lib.count_name(named);
  same([named.name, named.length, named.small, named.label, named.__proto___2], ["four", 4, 3, "abc", 0]);
  throws(() => lib.count_name({ label: "abcd" }), RangeError);
  same([lib.misalignment({}), lib.misalignment(lib.alloc(types.aligned))], [0, 0]);
});

test("copies are freed, also after a wrong argument", async () => {
  const lib = await load({ memoryLimit: 16 << 20 });
  const large = new Uint8Array(3 << 20);
  for (let i = 0; i < 10; i++) {
    lib.increment(large, large, 1);
    throws(() => lib.increment(large, large, -1), RangeError);
  }
  throws(() => lib.increment(new Uint8Array(16 << 20), null, 0), rough.OutOfMemoryError);
  for (let i = 0; i < 300; i++) lib.find("x".repeat(60000), 1);
  same(large[0], 10);
});

test("streams, variables, files and close", async () => {
  let [output, greeting] = ["", ""];
  const folder = new PreopenDirectory("/data", new Map([["in", new File(Buffer.from("text"))]]));
  const lib = await load({
    imports: { on_start: (text) => { greeting = text.text(); } }, env: { GREET: "é" }, directories: [folder],
    stdin: Buffer.from("x"), stdout: (bytes) => { output += Buffer.from(bytes); },
  });
  lib.echo_input();
  same([greeting, lib.copy_file("/data/in", "/data/out"), lib.copy_file("/in", "/data/other")], ["é", 0, -1]);
  same(String(Buffer.from(folder.dir.contents.get("out").data)), "text");
  const p = lib.copy("a");
  lib.close();
  lib[Symbol.dispose]();
  same(output, "xbye");
  for (const f of [() => lib.divide(1, 1), () => p.text(), () => lib.alloc(types.int8)]) throws(f, ClosedError);
  p.free();
});

test("names that mean something in JavaScript", () => {
  same([lib.then_2(), lib.__proto___2(), lib.alloc_2(), rough.URL], [1, 2, 3, 1]);
});

test("load says what is wrong", async () => {
  await rejects(rough.load(), /the library needs imports.on_start: expected a function/);
  await rejects(load({ stdOut() {} }), /there is no option stdOut/);
  for (const options of [{ stdout: 1 }, { stdin: "" }, { env: { "A=": "" } }, { env: { A: 1 } }, { memoryLimit: 0 }, { directories: ["/"] }]) {
    await rejects(load(options), /TypeError: the option/);
  }
  const wasm = await readFile(process.argv[2].replace("index.js", "library.wasm"));
  ok(await load({ wasm: new WebAssembly.Module(wasm) }));
  await rejects(load({ wasm: wasm.subarray(0, 1000) }), /cannot load the given WebAssembly/);
  await rejects(load({ wasm: await readFile("kinds/library.wasm") }), /not the library that this package was made for/);
});
