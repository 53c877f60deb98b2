// Headless Chromium and a static server on the loopback address, for tests that web_test.go starts.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { extname, join } from "node:path";

/** @type {typeof import("playwright-core")} */
const { chromium } = createRequire(`${process.env.NODE_MODULES}/`)("playwright-core");

/** The only name that resolves. It leads to the loopback address too, but is no secure context. */
export const insecureHost = "insecure.test";

/** @param {string[]} flags */
export function launch(...flags) {
  return chromium.launch({
    executablePath: process.env.CHROMIUM,
    timeout: 0,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-proxy-server",
      `--host-resolver-rules=MAP ${insecureHost} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
      ...flags,
    ],
  });
}

/** @type {Record<string, string>} */
const contentTypes = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".wasm": "application/wasm" };

/**
 * Serves a folder. A test may put other contents in `changed`, with null for a missing file, and set `headers`.
 * @param {string} folder
 */
export async function serve(folder) {
  /** @type {Map<string, string | Uint8Array | null>} */
  const changed = new Map();
  /** @type {Record<string, string>} */
  const headers = {};
  const server = createServer(async (request, response) => {
    const path = decodeURIComponent(new URL(request.url ?? "", "http://server").pathname.replace(/\/$/, "/index.html")).slice(1);
    const content = changed.has(path) ? changed.get(path) : await readFile(join(folder, path)).catch(() => null);
    response.writeHead(content === null ? 404 : 200, { "Content-Type": contentTypes[extname(path)] ?? "text/plain", ...headers });
    response.end(content);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(undefined)));
  server.unref();
  return { url: `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}/`, changed, headers };
}
