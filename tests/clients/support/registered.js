// Apps that load `paddock-runtime/register`, as root or as an ordinary user.
import fs from 'node:fs';
import path from 'node:path';
import { launch, paddock } from './harness.js';
import { packageFolder } from './node-package.js';

export const nobody = 65534;
export const escapes =
  'plain background nohup setsid daemon ignores-signals stopped own-group bare-setsid chain setsid-chain'.split(' ');

/** A project that any user can read, with copies of the package and the programs. */
export const cwd = fs.realpathSync(fs.mkdtempSync('/tmp/paddock-app-'));
process.on('exit', () => fs.rmSync(cwd, { recursive: true, force: true }));
fs.chmodSync(cwd, 0o1777);
for (const name of ['package.json', 'dist'])
  fs.cpSync(`${packageFolder}/${name}`, `${cwd}/node_modules/paddock-runtime/${name}`, { recursive: true });
for (const name of ['paddock', 'paddock-keeper', 'paddock-test-child'])
  fs.copyFileSync(path.join(path.dirname(paddock), name), `${cwd}/${name}`);

const preamble = `import assert from 'node:assert/strict';
import cp from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
const told = () => once(process.stdin, 'data');
`;
let count = 0;

/** Starts an app with this source. It can wait for `tell` with `await told()`. */
export function startApp(t, source, { node = process.execPath, flags, before = [], user, env } = {}) {
  const file = `${cwd}/app-${count++}.mjs`;
  fs.writeFileSync(file, preamble + source);
  const own = { PADDOCK_PROGRAM: `${cwd}/paddock`, PADDOCK_GRACE: '200ms' };
  const as = user ? ['setpriv', `--reuid=${user}`, `--regid=${user}`, '--clear-groups'] : [];
  if (user) {
    const home = fs.mkdtempSync(`${cwd}/home-`);
    fs.chownSync(home, user, user);
    Object.assign(own, { HOME: home, XDG_RUNTIME_DIR: home, XDG_STATE_HOME: home });
  }
  const argv = [...as, ...before, node, ...(flags ?? ['--import', 'paddock-runtime/register']), file];
  const app = launch(t, argv, { cwd, env: { ...own, ...env } });
  return { ...app, tell: () => app.child.stdin.write('\n') };
}

/** What an app prints. It must succeed, and write no error. */
export async function outputOf(t, source, options) {
  const app = startApp(t, source, options);
  app.child.stdin.end();
  const { status, stdout, stderr } = await app.ended();
  if (status !== 0 || stderr) throw new Error(`the app exited with ${status}: ${stderr}`);
  return stdout;
}
