// Loading this contains all that the app starts, through its own spawn and every library's.
import { isMainThread } from 'node:worker_threads';
import { askProgram } from './helper.js';
import { checkHookable, hookChildProcess } from './hooks.js';
import { attach } from './warden.js';
import { hookWorkers } from './workers.js';

/** An app may have several copies of the package. */
const registered = Symbol.for('paddock-runtime.registered');

if (!(registered in globalThis)) {
  if (process.platform === 'win32') {
    askProgram(['ward', process.pid]);
  } else {
    checkHookable();
    // A worker attaches when it first spawns, which most never do.
    if (isMainThread) attach();
    hookWorkers();
    hookChildProcess();
  }
  Object.defineProperty(globalThis, registered, { value: true });
}
