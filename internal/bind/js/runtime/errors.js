// What an instance throws, beside TypeError and RangeError for a bad argument.

/** The instance has failed, and takes no more calls. */
export class LibraryError extends Error {
  name = "LibraryError";
}

/** The library trapped, as by a bad access, a stack overflow or a division by zero. */
export class TrapError extends LibraryError {
  name = "TrapError";

  /**
   * @param {string} message
   * @param {number} reason
   * @param {ErrorOptions} [options]
   */
  constructor(message, reason, options) {
    super(message, options);
    this.reason = reason;
  }
}

/** The library ended by a signal, as by abort, a failed assertion or an uncaught exception. */
export class SignalError extends LibraryError {
  name = "SignalError";

  /**
   * @param {string} message
   * @param {number} signal
   */
  constructor(message, signal) {
    super(message);
    this.signal = signal;
  }
}

/** The library called exit. */
export class ExitError extends LibraryError {
  name = "ExitError";

  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** A function of the host threw the error's cause, and C has no way to go on without a result. */
export class CallbackError extends LibraryError {
  name = "CallbackError";
}

/** The instance was closed, or has failed with the error's cause. */
export class ClosedError extends Error {
  name = "ClosedError";
}

/** A pointer is not valid for an access. The instance goes on. */
export class PointerError extends Error {
  name = "PointerError";
}

/** The library's heap has no room. The instance goes on. */
export class OutOfMemoryError extends Error {
  name = "OutOfMemoryError";
}

/** A call inside a callback ended in longjmp or a C++ exception. The callback should let this pass, or return. */
export class UnwindingError extends Error {
  name = "UnwindingError";
}

/**
 * Says in which argument or member a value was wrong. Other errors pass unchanged.
 * @param {string} place
 * @param {unknown} error
 */
export function within(place, error) {
  for (const Class of [TypeError, RangeError, PointerError]) {
    if (error instanceof Class) return new Class(`${place}: ${error.message}`);
  }
  return error;
}

/**
 * Names the class of an object, even one from another realm.
 * @param {unknown} value
 */
export function classOf(value) {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

/**
 * @param {string} wanted
 * @param {unknown} value
 */
export function mismatch(wanted, value) {
  const got = value === null ? "null" : typeof value === "object" ? classOf(value) : typeof value;
  return new TypeError(`expected ${wanted}, and got ${got}`);
}
