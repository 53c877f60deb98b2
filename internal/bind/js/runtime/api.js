// What every package exports. api.d.ts has its types.

export {
  CallbackError,
  ClosedError,
  ExitError,
  LibraryError,
  OutOfMemoryError,
  PointerError,
  SignalError,
  TrapError,
  UnwindingError,
} from "./errors.js";
export { double, pointerTo } from "./library.js";
