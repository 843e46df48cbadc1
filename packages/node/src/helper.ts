import childProcess from 'node:child_process';
import { PaddockError } from './errors.js';
import { programPath } from './program.js';

/** As it was before any hook. */
const { spawnSync } = childProcess;

/** @internal Runs `paddock app`, and gives what it printed. It gets `descriptor` as its number 3. */
export function askProgram(words: readonly (string | number)[], descriptor?: number): string {
  const { error, status, stdout, stderr } = spawnSync(programPath(), ['app', ...words.map(String)], {
    stdio: ['ignore', 'pipe', 'pipe', ...(descriptor === undefined ? [] : [descriptor])],
    encoding: 'utf8',
    windowsHide: true,
  });
  if (status === 0) return stdout;
  const why = error?.message ?? stderr.trim().replace(/^paddock: /, '');
  throw new PaddockError(`Paddock cannot contain this app's children: ${why}`, 'containment_unavailable');
}
