// Draws the picture that one pexe renders, and unpacks the user's file with another.

import { gunzip } from "./gunzip.js";
import { openBundle } from "./web/loader.js";

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const picker = /** @type {HTMLInputElement} */ (document.querySelector("input"));
const link = /** @type {HTMLAnchorElement} */ (document.querySelector("a"));
const preview = /** @type {HTMLElement} */ (document.querySelector("pre"));

/**
 * Shows how a job went, always as text.
 * @param {string} id
 * @param {() => Promise<string>} job
 */
async function report(id, job) {
  const line = /** @type {HTMLElement} */ (document.getElementById(id));
  [line.dataset.state, line.textContent] = ["running", "Working."];
  try {
    [line.dataset.state, line.textContent] = ["finished", await job()];
  } catch (error) {
    [line.dataset.state, line.textContent] = ["failed", error instanceof Error ? error.message : String(error)];
  }
}

/** @typedef {import("./web/loader.js").Bundle} Bundle */

/** @param {Bundle} bundle */
async function drawPicture(bundle) {
  /** @type {BlobPart[]} */
  const output = [];
  const { status, trap } = await bundle.run({ program: "picture", stdout: (bytes) => output.push(bytes) });
  if (status !== 0) throw new Error(`The ray tracer failed: ${trap?.message ?? `status ${status}`}.`);

  const ppm = new Uint8Array(await new Blob(output).arrayBuffer());
  const header = /^P6\n(\d+) (\d+)\n255\n/.exec(new TextDecoder().decode(ppm.subarray(0, 32)));
  if (!header) throw new Error("The ray tracer wrote no PPM image.");
  const image = new ImageData(Number(header[1]), Number(header[2]));
  for (let to = 0, from = header[0].length; from < ppm.length; to += 4, from += 3) {
    image.data.set([ppm[from], ppm[from + 1], ppm[from + 2], 255], to);
  }
  [canvas.width, canvas.height] = [image.width, image.height];
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return `A worker has traced ${image.width} × ${image.height} pixels, from the pexe that also gives the native executable.`;
}

/**
 * @param {Bundle} bundle
 * @param {File} file
 */
async function unpack(bundle, file) {
  URL.revokeObjectURL(link.href);
  [link.hidden, preview.textContent, picker.disabled] = [true, "", true];
  try {
    const content = await gunzip(await bundle.library("zlib"), file);
    preview.textContent = await content.slice(0, 4096).text();
    Object.assign(link, { href: URL.createObjectURL(content), download: file.name.replace(/\.gz$/, ""), hidden: false });
    return `${file.name} holds ${content.size} bytes.`;
  } finally {
    picker.disabled = false;
  }
}

report("picture", async () => {
  const bundle = await openBundle();
  picker.disabled = false;
  picker.onchange = () => {
    const file = picker.files?.[0];
    if (file) report("unpacked", () => unpack(bundle, file));
  };
  return drawPicture(bundle);
});
