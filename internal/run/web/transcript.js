// Shows a program's output. Only the end of a long one is kept, so that a program that prints for ever does not stop the page.

const maxCharacters = 1 << 20;
const maxPieces = 5000;
const redrawMilliseconds = 100;

export class Transcript {
  #element;
  #decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };
  /** @type {{stream: string, text: string}[]} */
  #pieces = [];
  #characters = 0;
  #cut = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #drawing = 0; // how long the last redraw took

  /** @param {Element} element */
  constructor(element) {
    this.#element = element;
    element.replaceChildren();
  }

  /**
   * @param {"stdout" | "stderr"} stream
   * @param {Uint8Array} [bytes] None at the end.
   */
  add(stream, bytes) {
    const text = this.#decoders[stream].decode(bytes, { stream: Boolean(bytes) });
    const last = this.#pieces.at(-1);
    if (last?.stream === stream) last.text += text;
    else if (text) this.#pieces.push({ stream, text });
    this.#characters += text.length;
    if (this.#characters > 2 * maxCharacters || this.#pieces.length > 2 * maxPieces) this.#trim();
    this.#timer ??= setTimeout(() => this.#draw(), redrawMilliseconds + 4 * this.#drawing);
  }

  finish() {
    this.add("stdout");
    this.add("stderr");
    this.#draw();
  }

  #trim() {
    let room = maxCharacters;
    const kept = [];
    for (const { stream, text } of this.#pieces.slice(-maxPieces).reverse()) {
      if (room > 0) kept.push({ stream, text: text.slice(-room) });
      room = Math.max(room - text.length, 0);
    }
    this.#cut ||= maxCharacters - room < this.#characters;
    this.#pieces = kept.reverse();
    this.#characters = maxCharacters - room;
  }

  #draw() {
    const began = performance.now();
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#trim();
    const spans = this.#pieces.map(({ stream, text }) =>
      Object.assign(document.createElement("span"), { className: stream, textContent: text }),
    );
    this.#element.replaceChildren(this.#cut ? "[Earlier output is not shown.]\n" : "", ...spans);
    this.#element.getBoundingClientRect(); // lays the text out, which is most of the cost
    this.#drawing = performance.now() - began;
  }
}
