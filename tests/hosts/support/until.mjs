import { setTimeout as pause } from 'node:timers/promises';

/** How long a test waits before it fails. A host can take a quarter of this to start on a busy machine. */
export const patience = 60_000;

/**
 * Resolves to the first truthy result of `check`. `describe` says what went wrong if there is none.
 * It looks again and again, since /proc gives no events.
 */
export async function until(check, describe) {
  const deadline = Date.now() + patience;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`gave up waiting: ${describe()}`);
    await pause(80);
  }
}
