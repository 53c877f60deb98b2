// The page that a bundle has unless its maker gives another: it runs a program, and shows what that prints.
// All text goes in through textContent or a text node, and so is never read as HTML.

import { Transcript } from "./transcript.js";

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} _type
 */
function element(selector, _type) {
  return /** @type {T} */ (document.querySelector(selector));
}

const form = element("form", HTMLFormElement);
const programs = element("[name=program]", HTMLSelectElement);
const runButton = element("[name=run]", HTMLButtonElement);
const stopButton = element("[name=stop]", HTMLButtonElement);
const statusLine = element("#status", HTMLElement);

/**
 * @param {"running" | "finished" | "stopped" | "failed"} state
 * @param {string} text
 */
function show(state, text) {
  statusLine.dataset.state = state;
  statusLine.textContent = text;
}

/** @param {unknown} error */
function fail(error) {
  show("failed", error instanceof Error ? error.message : String(error));
}

/** @param {import("./loader.js").Bundle} bundle */
async function run(bundle) {
  const stopping = new AbortController();
  const transcript = new Transcript(element("#output", HTMLElement));
  const args = element("[name=args]", HTMLTextAreaElement).value;
  stopButton.onclick = () => stopping.abort();
  [runButton.disabled, stopButton.disabled] = [true, false];
  show("running", "Running.");
  try {
    const { status, trap } = await bundle.run({
      program: programs.value || undefined,
      args: args ? args.replace(/\n$/, "").split("\n") : [],
      stdin: element("[name=stdin]", HTMLTextAreaElement).value,
      stdout: (bytes) => transcript.add("stdout", bytes),
      stderr: (bytes) => transcript.add("stderr", bytes),
      terminal: true,
      signal: stopping.signal,
    });
    if (trap) show("failed", `The program trapped: ${trap.message}.\n${trap.stack}`);
    else show(status === 0 ? "finished" : "failed", `The program ended with status ${status}.`);
  } catch (error) {
    if (stopping.signal.aborted) show("stopped", "The program was stopped.");
    else fail(error);
  } finally {
    transcript.finish();
    [runButton.disabled, stopButton.disabled] = [false, true];
  }
}

async function start() {
  const { openBundle } = await import("./loader.js").catch((error) => {
    throw new Error(`The loader could not be started. A file in the bundle's folder web is missing or damaged. (${error})`);
  });
  const bundle = await openBundle();
  document.title = element("h1", HTMLElement).textContent = `${bundle.name} ${bundle.version}`.trim();
  programs.append(...bundle.programs.map((name) => new Option(name, name, false, name === bundle.name)));
  form.hidden = false;
  form.onsubmit = (event) => {
    event.preventDefault();
    run(bundle);
  };
  await run(bundle);
}

start().catch(fail);
