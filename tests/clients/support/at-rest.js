import fs from 'node:fs';
import { eventually } from './eventually.js';

/** Changes whenever a thread of the process runs. Undefined while one does. */
function sleepOf(pid) {
  try {
    const threads = fs
      .readdirSync(`/proc/${pid}/task`)
      .map((id) => fs.readFileSync(`/proc/${pid}/task/${id}/status`, 'utf8'));
    if (threads.every((status) => /^State:\s+S/m.test(status)))
      return threads.map((status) => status.match(/.*ctxt_switches.*/g)).join();
  } catch (error) {
    if (!['ENOENT', 'ESRCH'].includes(error.code)) throw error; // A thread has just ended.
  }
}

/** How many it holds while all its threads sleep. A server opens files for a moment as it clears up after a reply. */
export function descriptorsAtRest(pid) {
  return eventually(() => {
    const [before, count, after] = [sleepOf(pid), fs.readdirSync(`/proc/${pid}/fd`).length, sleepOf(pid)];
    return before && before === after && count;
  });
}
