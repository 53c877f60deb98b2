// The page of examples/web, which its script has built here.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { launch, serve } from "../browser.mjs";

const server = await serve("dist");
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 800, height: 860 } });
page.setDefaultTimeout(120_000);
after(() => browser.close());

async function outcome(id) {
  const status = page.locator(`#${id}[data-state]:not([data-state=running])`);
  return `${await status.getAttribute("data-state")}: ${await status.textContent()}`;
}

async function pick(name, buffer) {
  await page.setInputFiles("input", { name, buffer, mimeType: "application/gzip" });
  return outcome("unpacked");
}

test("the canvas has the pixels of the native nexe", async () => {
  await page.goto(server.url);
  assert.match(await outcome("picture"), /^finished/);
  const [width, height, encoded] = await page.evaluate(() => {
    const canvas = document.querySelector("canvas");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return [canvas.width, canvas.height, data.filter((_, i) => i % 4 < 3).join()];
  });
  const drawn = Buffer.concat([Buffer.from(`P6\n${width} ${height}\n255\n`), Buffer.from(encoded.split(","))]);
  assert.ok(drawn.equals(execFileSync(process.env.PNACL, ["run", "dist"])));
  assert.ok(new Set(drawn).size > 200, "the picture is blank");
});

test("zlib unpacks a file, and refuses a damaged one", async () => {
  const markup = Buffer.from("<img src=x onerror=alert(1)>\n");
  const [header, binary] = [readFileSync("zlib-src/zlib.h"), readFileSync("picture.pexe")];
  const members = [markup, Buffer.alloc(1 << 20), ...Array(8).fill(binary)];
  const packed = Buffer.concat(members.map((member) => gzipSync(member)));
  assert.equal(await pick("<img>.gz", packed), `finished: <img>.gz holds ${Buffer.concat(members).length} bytes.`);
  assert.ok((await page.textContent("pre")).startsWith(markup));
  assert.equal(await page.locator("img").count(), 0);
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("a")]);
  assert.ok(readFileSync(await download.path()).equals(Buffer.concat(members)));

  assert.equal(await pick("plain.gz", header), "failed: zlib refuses the file: incorrect header check.");
  assert.equal(await pick("cut.gz", packed.subarray(0, -1)), "failed: The file is cut short.");
  assert.match(await pick("zlib.h.gz", gzipSync(header)), /^finished/);
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
});

test("a changed module is named", async () => {
  for (const path of ["wasm32/picture.wasm", "wasm32/zlib.wasm"]) server.changed.set(path, readFileSync(`dist/${path}`).reverse());
  await page.reload();
  assert.match(await outcome("picture"), /^failed: wasm32\/picture.wasm has the wrong hash/);
  assert.match(await pick("empty.gz", gzipSync("")), /^failed: wasm32\/zlib.wasm has the wrong hash/);
});
