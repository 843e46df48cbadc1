// When the machine runs out of something: a clear error, running work unharmed, and recovery afterwards.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { eventually } from '../clients/support/eventually.js';
import { execute, paddock, patience, tempFolder } from '../clients/support/harness.js';
import { gate } from '../clients/support/jobs.js';
import { person } from '../clients/support/person.js';
import { Server } from './server.mjs';

const sleeper = { argv: ['sleep', '60'], background: true };
const shell = { argv: ['bash', '--norc'] };

/** Starts a job and a shell, and resolves to a check that both still work. */
async function bystanders(server) {
  const { job_id } = await server.tool('run', sleeper);
  const { terminal_id } = await server.tool('terminal_open', shell);
  return async () => {
    assert.equal((await server.tool('job_read', { job_id })).state, 'running');
    assert.equal((await server.tool('terminal_send', { terminal_id, text: 'echo $((6 * 7))' })).output, '42\n');
  };
}

function mount(t, folder, ...args) {
  execFileSync('mount', [...args, folder]);
  t.after(() => execFileSync('umount', ['--lazy', folder]));
}

test('few descriptors: starts are refused before they run out', async (t) => {
  const server = new Server(t, { before: ['prlimit', '--nofile=80'], flags: ['--max-jobs', '100'] });
  const unharmed = await bystanders(server);
  let [last, reply] = [];
  while (!(reply = await server.attempt('run', sleeper)).refusal) last = reply;
  assert.match(reply.refusal, /too many live ranges \(limit: 8, by the descriptor limit\)/);
  await unharmed();
  assert.equal((await server.tool('job_stop', { job_id: last.job_id })).state, 'killed');
  await server.assertServes();
});

test('few descriptors: terminals and logs leave enough to see and signal what runs', async (t) => {
  const server = new Server(t, { before: ['prlimit', '--nofile=256'], flags: ['--max-jobs', '100'] });
  const { terminal_id } = await server.tool('terminal_open', shell);
  await server.tool('terminal_send', { terminal_id, text: "sh -c 'echo up; exec sleep 60'", until: 'up' });
  const logger = { command: 'head -c 400000 /dev/zero; echo up; exec sleep 60', until: 'up', keep_stdin: true };
  for (let count = 0; count < 12; count++) assert.ok((await server.tool('run', logger)).log_path);
  const open = (count) => server.attempt('terminal_open', shell, { 'paddock/owner': `chat ${count}` });
  let refusal;
  for (let count = 0; !refusal; count++) ({ refusal } = await open(count));
  assert.match(refusal, /too many live ranges/);
  await server.tool('terminal_signal', { terminal_id, signal: 'terminate' });
  assert.equal((await server.tool('terminal_read', { terminal_id, wait_ms: patience })).exit_code, 143);
});

test('no descriptors: whichever step of a start runs out says so, and a stop still works', async (t) => {
  // With descriptors that it does not count, the server's own limit on ranges is not what refuses.
  const server = new Server(t, { before: ['bash', '-c', 'for _ in {1..200}; do exec {fd}</dev/null; done; exec "$@"', '-'] });
  const unharmed = await bystanders(server);
  const limit = (soft) => execFileSync('prlimit', ['--pid', String(server.child.pid), `--nofile=${soft}:`]);
  const { job_id } = await server.tool('run', { command: 'trap "" TERM; setsid -f sleep 60; echo up; sleep 60', until: 'up' });
  const refusals = new Set();
  for (const [name, args] of [['run', { command: 'true' }], ['terminal_open', shell]]) {
    for (let soft = server.descriptors(); ; soft++) {
      limit(soft);
      const { refusal } = await server.attempt(name, args);
      if (!refusal) break;
      assert.match(refusal, /too many open files/i);
      refusals.add(refusal);
    }
  }
  assert.ok(refusals.size > 3, [...refusals].join('\n'));
  limit(3);
  assert.equal((await server.tool('job_stop', { job_id })).state, 'killed');
  limit(1024);
  await unharmed();
  await server.assertServes();
});

test('no processes or threads', async (t) => {
  // The limit counts a user's processes on the whole machine, and does not bind root.
  const user = String(50_000 + Math.floor(Math.random() * 10_000));
  const home = fs.mkdtempSync('/tmp/paddock-test-');
  t.after(() => fs.rmSync(home, { recursive: true }));
  fs.mkdirSync(path.join(home, 'bin'));
  for (const file of [paddock, `${paddock}-keeper`]) fs.copyFileSync(file, path.join(home, 'bin', path.basename(file)));
  fs.chownSync(home, Number(user), Number(user));
  for (const most of [20, 21]) {
    const server = new Server(t, {
      before: ['setpriv', '--reuid', user, '--regid', user, '--clear-groups', 'prlimit', `--nproc=${most}`],
      program: path.join(home, 'bin/paddock'),
      env: { HOME: home, XDG_RUNTIME_DIR: home, XDG_STATE_HOME: home, PATH: '/usr/bin:/bin' },
    });
    const unharmed = await bystanders(server);
    let [last, reply] = [];
    while (!(reply = await server.attempt('run', sleeper)).refusal) last = reply;
    assert.match(reply.refusal, /cannot start (a process|the keeper).*temporarily unavailable/);
    await unharmed();
    // Progress reports would need one more thread.
    assert.equal((await server.tool('job_stop', { job_id: last.job_id }, { progressToken: 1 })).state, 'killed');
    assert.equal((await server.tool('run', { argv: ['echo', 'alive'] })).output, 'alive\n');
    assert.equal(await server.leave(), 0);
  }
});

test('no terminals', async (t) => {
  mount(t, '/dev/pts', '-t', 'devpts', '-o', 'newinstance,max=2,ptmxmode=666', 'devpts');
  const server = new Server(t);
  const unharmed = await bystanders(server);
  const { terminal_id } = await server.tool('terminal_open', shell);
  assert.match((await server.attempt('terminal_open', shell)).refusal, /the system has no more of them/);
  await unharmed();
  await server.tool('terminal_close', { terminal_id });
  assert.equal((await server.tool('terminal_open', shell)).activity, 'idle');
});

for (const [state, cause, spoil, mend] of [
  ['full', /No space left/, (folder) => assert.throws(() => fs.writeFileSync(`${folder}/filler`, Buffer.alloc(1 << 20)), /ENOSPC/),
    (folder) => fs.rmSync(`${folder}/filler`)],
  // A second mount, since the first cannot become read-only while keepers have their records open.
  ['read-only', /Read-only file system/, (folder) => execFileSync('mount', ['--bind', '-o', 'ro', folder, folder]),
    (folder) => execFileSync('umount', ['--lazy', folder])],
]) {
  test(`a ${state} temporary and state folder`, async (t) => {
    const folder = tempFolder();
    mount(t, folder, '-t', 'tmpfs', '-o', 'size=256k,mode=700', 'tmpfs');
    const env = { TMPDIR: folder, XDG_RUNTIME_DIR: folder, XDG_STATE_HOME: folder };
    const server = new Server(t, { env });
    const unharmed = await bystanders(server);
    spoil(folder);
    assert.match((await server.attempt('terminal_open', shell)).refusal, cause);
    assert.equal((await server.tool('run', { command: `: ${'x'.repeat(300_000)}; echo long` })).output, 'long\n');
    assert.match((await server.tool('run', sleeper)).job_id, /^bash-\d+$/);
    await new Server(t, { env }).assertServes();
    await unharmed();
    mend(folder);
    assert.equal((await server.tool('terminal_open', shell)).activity, 'idle');
  });
}

test("a full runtime folder: what a leftover's spool could not take is counted as dropped", async (t) => {
  const [folder, user, go] = [tempFolder(), person(t), gate(t)];
  mount(t, folder, '-t', 'tmpfs', '-o', 'size=32k,mode=700', 'tmpfs');
  user.env.XDG_RUNTIME_DIR = folder;
  const env = { ...user.env, CLAUDE_PID: String(process.pid), CLAUDE_CODE_SESSION_ID: 'chat' };
  const [begin, numbers] = [gate(t), execFileSync('seq', ['20000'])];
  await execute(t, [`${paddock}-shell`, `(${begin.wait}; echo first; ${go.wait}; seq 20000) &`], { env });
  const follower = user.starts([paddock, 'follow', 'bash-1']);
  begin.open();
  await eventually(() => follower.output.stdout === 'first\n');
  go.open();
  const { stdout, stderr } = await follower.ended();
  const dropped = [...stderr.matchAll(/(\d+) bytes are no longer kept/g)].reduce((sum, [, n]) => sum + Number(n), 0);
  assert.equal(stdout.length + dropped, 'first\n'.length + numbers.length);
});
