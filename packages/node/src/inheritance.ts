// What a child inherits from the app without being told. A server has it as it was when that started.
import { readFileSync } from 'node:fs';
import { getPriority } from 'node:os';

/** @internal */
export function userAndGroups(): string {
  const { getuid, geteuid, getgid, getegid, getgroups } = process;
  return [getuid?.(), geteuid?.(), getgid?.(), getegid?.(), getgroups?.()].join();
}

const inherited = /^(Umask|Cap[A-Z]\w+|NoNewPrivs|Seccomp\w*|Cpus_allowed):.*$/gm;
/** It changes with each spawn under `register`. */
const wardensMark = /^Max resident set +\d{19} /m;

/** @internal Differs once the umask, a limit, the priority, the processors or a restriction has changed. */
export function settings(): string {
  if (process.platform !== 'linux') return [getPriority(), process.umask()].join();
  try {
    const status = readFileSync('/proc/thread-self/status', 'latin1').match(inherited);
    const limits = readFileSync('/proc/self/limits', 'latin1').replace(wardensMark, '');
    return [getPriority(), status, limits].join();
  } catch {
    return 'unknown'; // As when the app is out of descriptors.
  }
}
