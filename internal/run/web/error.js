/** A bundle cannot be loaded or run. The message is for the user, and may quote the bundle: show it as text. */
export class LoadError extends Error {
  name = "LoadError";
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
