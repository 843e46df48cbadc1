// `paddock run` and `paddock-shell` start their command before their own threads, which may then be refused.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { launch, paddock } from '../clients/support/harness.js';
import { eventually, processes } from './server.mjs';

const home = fs.mkdtempSync('/tmp/paddock-test-');
process.on('exit', () => fs.rmSync(home, { recursive: true }));
fs.chmodSync(home, 0o777);
for (const file of [paddock, `${paddock}-keeper`, `${paddock}-shell`]) {
  fs.copyFileSync(file, path.join(home, path.basename(file)));
}

// The limit counts a user's processes on the whole machine, and does not bind root.
let user = 40_000 + Math.floor(Math.random() * 9000);
function limited(t, most, [program, ...args]) {
  const id = String(++user);
  const before = ['setpriv', '--reuid', id, '--regid', id, '--clear-groups', 'prlimit', `--nproc=${most}`];
  const env = { HOME: home, XDG_RUNTIME_DIR: home, XDG_STATE_HOME: home, PATH: '/usr/bin:/bin' };
  return launch(t, [...before, path.join(home, program), ...args], { env, cwd: '/' });
}

const run = (script) => ['paddock', 'run', '--grace', '50ms', '--', 'bash', '-c', script];
/** It waits without a process of its own. */
const pause = 'read -t 0.05';
const assertNothingLeft = () => eventually(() => processes().filter(({ name }) => /^(sleep|paddock)/.test(name)), []);

test('paddock-shell runs the command once and to its end, whatever the limit', async (t) => {
  for (let most = 1; most <= 8; most++) {
    const { status, stdout, stderr } = await limited(t, most, ['paddock-shell', `echo ran; ${pause}; exit 3`]).ended();
    assert.deepEqual([status, stdout], [3, 'ran\n'], `${most}: ${stderr}`);
  }
});

test('with room for no thread, run still gives the exit code or the signal', async (t) => {
  assert.equal((await limited(t, 3, run(`${pause}; exit 3`)).ended()).status, 3);
  assert.equal((await limited(t, 3, run(`${pause}; kill -USR1 $$`)).ended()).status, 138);
  assert.equal((await limited(t, 3, run(`kill -STOP $PPID; ${pause}; exit 4`)).ended()).status, 4);
});

test('with room for no thread, TERM still stops the range', async (t) => {
  const { child, ended } = limited(t, 3, run('trap "" TERM; echo; exec sleep 60'));
  child.stdout.once('data', () => child.kill('SIGTERM'));
  assert.equal((await ended()).status, 143);
  await assertNothingLeft();
});

test('with room for no thread, a command that kills its keeper does not survive', async (t) => {
  assert.equal((await limited(t, 3, run('kill -KILL $PPID; exec sleep 60')).ended()).status, 125);
  await assertNothingLeft();
});
