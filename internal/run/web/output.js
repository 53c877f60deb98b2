// A program's standard output or error.

import { ConsoleStdout, wasi } from "@bjorn3/browser_wasi_shim";

// A busy worker cannot hear that the page is behind. So it keeps to a pace at which the page still answers the user.
const writesPerMillisecond = 10;
const bytesPerMillisecond = 50_000;
const burstMilliseconds = 100;

let busyUntil = 0;

/** @param {number} size */
function waitForTurn(size) {
  busyUntil = Math.max(busyUntil, performance.now()) + 1 / writesPerMillisecond + size / bytesPerMillisecond;
  while (performance.now() < busyUntil - burstMilliseconds); // only a page that is isolated may sleep
}

export class Output extends ConsoleStdout {
  #type;

  /**
   * @param {boolean} terminal
   * @param {(bytes: Uint8Array<ArrayBuffer>) => void} send
   */
  constructor(terminal, send) {
    super((bytes) => {
      const size = bytes.length;
      if (size > 0) send(/** @type {Uint8Array<ArrayBuffer>} */ (bytes)); // the shim has copied them
      waitForTurn(size);
    });
    this.#type = terminal ? wasi.FILETYPE_CHARACTER_DEVICE : wasi.FILETYPE_UNKNOWN;
  }

  /** @param {Uint8Array} bytes */
  fd_write(bytes) {
    const nwritten = bytes.length; // sending takes them away
    return { ...super.fd_write(bytes), nwritten };
  }

  fd_fdstat_get() {
    const { ret, fdstat } = super.fd_fdstat_get();
    return { ret, fdstat: fdstat && Object.assign(fdstat, { fs_filetype: this.#type }) };
  }

  fd_filestat_get() {
    const { ret, filestat } = super.fd_filestat_get();
    return { ret, filestat: Object.assign(filestat, { filetype: this.#type }) };
  }
}
