import { constants } from 'node:os';

/** A refusal by Paddock, or the loss of its server. */
export class PaddockError extends Error {
  override name = 'PaddockError';
  /** Negative, as in Node's own errors. Set when `code` is the system's. */
  errno?: number;
  syscall?: string;
  path?: string;
  spawnargs?: string[];
  /** What is known of a command whose end is in doubt, or whose output was too large. */
  result?: unknown;

  /** @param code The system's, such as `ENOENT`, if it gave one. Otherwise Paddock's, such as `limit_reached`. */
  constructor(
    message: string,
    readonly code: string,
  ) {
    super(message);
    const number = (constants.errno as Record<string, number | undefined>)[code];
    if (number !== undefined) this.errno = -number;
  }
}

/** As Node's own functions reject when their `signal` is aborted. */
export function abortError(signal: AbortSignal): Error {
  const error = new Error('The operation was aborted', { cause: signal.reason });
  return Object.assign(error, { name: 'AbortError', code: 'ABORT_ERR' });
}

export function badArgument(message: string): TypeError {
  return Object.assign(new TypeError(message), { code: 'ERR_INVALID_ARG_VALUE' });
}

export function ignore(): void {}

/** Calls `action` when the signal is aborted, until the function that this returns is called. */
export function onAbort(signal: AbortSignal | undefined, action: () => void): () => void {
  if (signal?.aborted) action();
  signal?.addEventListener('abort', action, { once: true });
  return () => signal?.removeEventListener('abort', action);
}
