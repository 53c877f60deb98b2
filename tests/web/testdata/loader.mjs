// The loader and the ready page, on a bundle of probe.pexe. What a program does is compared with its native nexe.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";
import { insecureHost, launch, serve } from "../browser.mjs";

const name = "<img src=x onerror=alert(3)> é";
const version = "</title><script>alert(4)</script>";
const oddFile = "assets/naïve #1?%2e.txt";
const wasmPath = `wasm32/${name}.wasm`;

mkdirSync("assets");
writeFileSync("assets/note.txt", "shipped\n");
writeFileSync(oddFile, "odd\n");
writeFileSync("assets/empty", "");
const flags = ["--arch", "wasm32,host", "--split-debug", "--version", version, "--data", "assets"];
execFileSync(process.env.PNACL, ["bundle", ...flags, "-o", "dist", `${name}=probe.pexe`]);
const manifest = readFileSync("dist/manifest.yaml", "utf8");
const wasm = readFileSync(`dist/${wasmPath}`);
const hash = (bytes) => createHash("sha256").update(bytes).digest("hex");

const server = await serve("dist");
const browser = await launch();
const page = await browser.newPage();
page.setDefaultTimeout(120_000);
after(() => browser.close());

const all = process.env.ALL === "true";
const longTest = all ? test : () => {};

/** Waits for the end of a run, and returns the state and the message. */
async function outcome(on = page) {
  const status = on.locator("#status[data-state]:not([data-state=running])");
  return `${await status.getAttribute("data-state")}: ${await status.textContent()}`;
}

/** Opens the page with some files changed. */
async function open(changes = {}, on = page, url = server.url) {
  server.changed.clear();
  for (const [path, content] of Object.entries(changes)) server.changed.set(path, content);
  await on.goto(url);
  return outcome(on);
}

async function start(args, stdin = "") {
  await page.fill("[name=args]", args.join("\n"));
  await page.fill("[name=stdin]", stdin);
  await page.click("[name=run]");
}

/** Runs the program through the loader's interface. */
function run(options, where = {}) {
  return page.evaluate(
    async ([options, where]) => {
      const { openBundle } = await import("./web/loader.js");
      const streams = { stdout: [], stderr: [] };
      const { status, trap, files } = await (await openBundle(where)).run({
        ...options,
        stdout: (bytes) => streams.stdout.push(bytes),
        stderr: (bytes) => streams.stderr.push(bytes),
      });
      const text = (parts) => new Blob(parts).text();
      const written = Object.fromEntries([...files].map(([path, bytes]) => [path, new TextDecoder().decode(bytes)]));
      return { status, trap, files: written, stdout: await text(streams.stdout), stderr: await text(streams.stderr) };
    },
    [options, where],
  );
}

const native = (args, input) =>
  spawnSync(process.env.PNACL, ["run", "--env", "É=ü=€", "dist", ...args], { input, encoding: "utf8" });

async function assertNoMarkup() {
  assert.equal(await page.locator("img, body script").count(), 0);
}

test("text from the manifest and the program stays text", async () => {
  const outside = [];
  page.on("request", (request) => request.url().startsWith(server.url) || outside.push(request.url()));
  assert.equal(await open(), "finished: The program ended with status 0.");
  assert.equal(await page.textContent("h1"), `${name} ${version}`);
  assert.equal(await page.title(), `${name} ${version}`);
  assert.equal(await page.textContent("option"), name);
  assert.equal(await page.textContent("#output .stdout"), native([]).stdout);
  assert.equal(await page.textContent("#output .stderr"), native([]).stderr);
  assert.deepEqual(outside, []);
  await assertNoMarkup();
});

longTest("a program does what its nexe does", async () => {
  const stdin = "line €\nno end";
  for (const args of [
    ["args", "", "a b", "€€€€€€€€€€€€€€€€€€€€€€€€ 🙂", "last"],
    ["env", "É"],
    ["cat"],
    ["cat", oddFile],
    ["cat", "/data/assets/note.txt"],
    ["cat", "assets/empty"],
    ["cat", "../manifest.yaml"],
    ["list", "assets"],
    ["change"],
    ["tty"],
    ["sleep"],
    ["exit", "259"],
  ]) {
    const { status, stdout } = await run({ args, stdin, env: { É: "ü=€" } });
    const want = native(args, stdin);
    assert.deepEqual({ args, status, stdout }, { args, status: want.status, stdout: want.stdout });
  }
});

longTest("a trap has its nexe's cause, and a backtrace", async () => {
  for (const [command, reason, inside] of [["divide", 3, "main"], ["null", 5, "main"], ["recurse", 4, "descend"]]) {
    const { status, trap } = await run({ args: [command] });
    assert.deepEqual([status, trap.reason], [134, reason]);
    assert.ok(native([command]).stderr.startsWith(`pnacl: trap: ${trap.message}`), trap.message);
    assert.match(trap.stack, new RegExp(inside));
  }
  const { status, trap } = await run({ args: ["abort"] });
  assert.deepEqual([status, trap], [134, undefined]);
});

longTest("a program reads and writes the page's files", async () => {
  const { status, files } = await run({ args: ["cat", "in/é", "/work/out"], files: { "in/é": "given" } });
  assert.deepEqual({ status, files }, { status: 0, files: { "in/é": "given", out: "given" } });
  assert.equal((await run({ args: ["cat", "/data/assets/note.txt"], files: {} })).stdout, "shipped\n");
  assert.deepEqual((await run({ args: ["grow"], files: {} })).files, { large: "xx\0\0y" });
});

longTest("a mistake of the caller's is named", async () => {
  await assert.rejects(run({ program: "other" }), /no program "other". It has <img/);
  await assert.rejects(run({ args: ["a\0b"] }), /no zero byte/);
  await assert.rejects(run({ env: { "A=B": "" } }), /cannot be named "A=B"/);
  await assert.rejects(run({ files: { "../up": "" } }), /must be names between single slashes/);
  await assert.rejects(run({ files: { a: "", "a/b": "" } }), /both a file and a folder/);
  await assert.rejects(run({}, { sha256: hash("") }), /manifest.yaml has the wrong hash/);
  assert.equal((await run({}, { sha256: hash(manifest), url: `${server.url}manifest.yaml` })).status, 0);
});

longTest("the page takes input, shows a trap, and stops a program", async () => {
  await start(["cat"], "typed");
  assert.equal(await outcome(), "finished: The program ended with status 0.");
  assert.equal(await page.textContent("#output"), "typed");
  await start(["null"]);
  assert.match(await outcome(), /^failed: The program trapped: invalid memory access\.\n.*main/s);
  for (const [command, sign] of [["spin", "spinning"], ["flood", "[Earlier output is not shown.]"]]) {
    await start([command]);
    await page.waitForFunction((sign) => document.querySelector("#output").textContent.startsWith(sign), sign);
    const closed = page.workers().at(-1).waitForEvent("close");
    await page.click("[name=stop]");
    assert.equal(await outcome(), "stopped: The program was stopped.");
    await closed;
  }
});

longTest("a debugger can find the split debug information", async () => {
  const session = await page.context().newCDPSession(page);
  const scripts = [];
  session.on("Debugger.scriptParsed", (script) => scripts.push(script));
  await session.send("Debugger.enable");
  await open();
  const { url, debugSymbols } = scripts.find((script) => script.scriptLanguage === "WebAssembly" && script.url.startsWith("http"));
  const link = new URL(debugSymbols.find((symbols) => symbols.type === "ExternalDWARF").externalURL, url);
  const debug = new WebAssembly.Module(await (await fetch(link)).arrayBuffer());
  assert.equal(WebAssembly.Module.customSections(debug, ".debug_line").length, 1);
  await session.detach();
});

test("damage is named", async () => {
  const flipped = Buffer.from(wasm);
  flipped[wasm.length >> 1] ^= 1;
  const listed = (content) => ({
    [wasmPath]: content,
    "manifest.yaml": manifest.replace(hash(wasm), hash(content)).replace(`size: ${wasm.length}\n`, `size: ${content.length}\n`),
  });
  const edited = (from, to) => ({ "manifest.yaml": manifest.replace(from, to) });
  for (const [changes, message] of [
    [{ [wasmPath]: flipped }, `${wasmPath} has the wrong hash: its SHA-256 is ${hash(flipped)}, but the manifest says ${hash(wasm)}.`],
    [listed(wasm.subarray(0, 999)), `${wasmPath} is no valid WebAssembly module.`],
    [{ [wasmPath]: null }, `${wasmPath} is missing: the server answers 404`],
    [edited(hash(wasm), hash("")), `${wasmPath} has the wrong hash`],
    [{ [wasmPath]: wasm.subarray(0, 99) }, `${wasmPath} has 99 bytes, but the manifest says ${wasm.length}.`],
    [{ [wasmPath]: Buffer.concat([wasm, wasm]) }, `${wasmPath} is larger than the ${wasm.length} bytes`],
    [listed(wasm.subarray(0, 8)), "The module is no program that this loader can run."],
    [{ "data/assets/note.txt": "changed\n" }, "data/assets/note.txt has the wrong hash"],
    [{ "manifest.yaml": null }, "manifest.yaml is missing"],
    [{ "manifest.yaml": "<!doctype html>" }, "manifest.yaml is missing: the server sends a web page"],
    [{ "manifest.yaml": "a: [" }, "manifest.yaml cannot be read"],
    [edited("format: 2", "format: 3"), "manifest.yaml has format 3"],
    [edited("data/assets/note.txt", "data/../<img>"), 'manifest.yaml cannot be read: the path "data/../<img>" leaves'],
    [edited("arch: wasm32", "arch: other"), `The bundle has no WebAssembly for ${name}.`],
    [{ "web/js-yaml/index.js": null }, "The loader could not be started."],
    [{ "web/browser_wasi_shim/wasi.js": null }, "The worker could not be started."],
  ].slice(0, all ? undefined : 3)) {
    const shown = await open(changes);
    assert.ok(shown.startsWith(`failed: ${message}`), `${shown}\nwant ${message}`);
    await assertNoMarkup();
  }
});

longTest("a manifest that an editor has saved again is read", async () => {
  assert.match(await open({ "manifest.yaml": `\ufeff# saved\r\n${manifest.replaceAll("\n", "\r\n")}` }), /^finished/);
});

longTest("a file from an earlier release in the browser's cache is replaced", async () => {
  server.headers["Cache-Control"] = "max-age=3600";
  assert.match(await open(), /^finished/);
  delete server.headers["Cache-Control"];
  await open({ "data/assets/note.txt": "updated\n", "manifest.yaml": manifest.replace(hash("shipped\n"), hash("updated\n")) });
  assert.equal((await run({ args: ["cat", "assets/note.txt"] })).stdout, "updated\n");
});

test("a missing feature is named", async () => {
  for (const [script, message] of [
    ["delete globalThis.WebAssembly", /^failed: This browser has no WebAssembly, or/],
    ["delete globalThis.Worker", /^failed: This browser has no web workers/],
    ["const all = WebAssembly.validate; WebAssembly.validate = (b) => !b.includes(0xfd) && all(b)", /^failed: .* no WebAssembly SIMD/],
  ].slice(0, all ? undefined : 1)) {
    const lacking = await browser.newPage();
    await lacking.addInitScript(script);
    assert.match(await open({}, lacking), message);
    await lacking.close();
  }
  assert.match(await open({}, page, server.url.replace("127.0.0.1", insecureHost)), /^failed: .* only in a secure context/);
});

longTest("too little memory, and a policy against WebAssembly, are named", async () => {
  const small = await launch("--js-flags=--wasm-max-mem-pages=4096");
  try {
    const other = await small.newPage();
    assert.match(await open({}, other), /^failed: There is not enough memory/);
    server.headers["Content-Security-Policy"] = "script-src 'self'";
    assert.match(await open({}, other), /^failed: This page may not compile WebAssembly/);
  } finally {
    delete server.headers["Content-Security-Policy"];
    await small.close();
  }
});
