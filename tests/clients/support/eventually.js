import { setTimeout } from 'node:timers/promises';
import { patience } from './harness.js';

/** For what nothing announces. Resolves to the first truthy result of `look`. */
export async function eventually(look) {
  for (const started = Date.now(); Date.now() - started < patience; await setTimeout(10)) {
    const result = await look();
    if (result) return result;
  }
  throw new Error(`gave up waiting for ${look}`);
}
