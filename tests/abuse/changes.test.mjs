// The machine changes under a running server, or hides things from it. No answer may claim too much.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { launch, paddock, stubbornDaemon, tempFolder, Witness } from '../clients/support/harness.js';
import { assertFields } from '../clients/support/jobs.js';
import { eventually, processes, Server, sharedFolders } from './server.mjs';

function install(folder = tempFolder()) {
  for (const name of ['paddock', 'paddock-keeper']) {
    fs.copyFileSync(path.join(path.dirname(paddock), name), path.join(folder, name));
  }
  return folder;
}

/** Each of these needs a keeper of its own. */
async function assertStartsJobs(server) {
  for (let count = 0; count < 3; count++) await server.tool('run', { command: 'sleep 60', background: true });
  await server.assertServes();
}

test('commands still start when the install folder is upgraded or removed', async (t) => {
  const folder = install();
  const server = new Server(t, { program: path.join(folder, 'paddock') });
  await server.assertServes();
  fs.writeFileSync(path.join(folder, 'next'), '#!/bin/sh\nexit 2\n', { mode: 0o755 });
  fs.renameSync(path.join(folder, 'next'), path.join(folder, 'paddock-keeper'));
  await assertStartsJobs(server);
  fs.rmSync(folder, { recursive: true });
  await assertStartsJobs(server);
});

test('ps finds a server again after the runtime folder is emptied', async (t) => {
  const env = sharedFolders();
  const server = new Server(t, { env });
  const { job_id } = await server.tool('run', { command: 'sleep 60', background: true });
  const listed = () => JSON.parse(execFileSync(paddock, ['ps', '--json'], { env })).jobs.map((job) => job.job_id);
  for (let round = 0; round < 2; round++) {
    fs.rmSync(path.join(env.XDG_RUNTIME_DIR, 'paddock'), { recursive: true });
    await eventually(listed, [job_id]);
  }
});

test("commands run in the folder that has the path of the server's own", async (t) => {
  const folder = tempFolder();
  const server = new Server(t, { before: ['env', '-C', folder] });
  await server.assertServes();
  fs.rmdirSync(folder);
  assert.ok((await server.attempt('run', { command: 'true' })).refusal.includes(folder));
  fs.mkdirSync(path.join(folder, 'new'), { recursive: true });
  assert.equal((await server.tool('run', { command: 'ls' })).output, 'new\n');
  assert.equal((await server.tool('run', { command: 'pwd', cwd: 'new' })).output, `${folder}/new\n`);
});

test("a server born with a child ends a lost keeper's daemon, and leaves that child alone", async (t) => {
  const [witness, bystander] = [new Witness(t), new Witness(t)];
  const before = ['bash', '-c', `exec "$@" 2> >(${bystander.script('echo ready >&9; exec cat')})`, '-'];
  const server = new Server(t, { before, flags: ['--containment', 'subreaper'] });
  await bystander.heard(/ready/);
  const lost = await server.tool('run', { command: witness.script(`${stubbornDaemon}; kill -KILL $PPID; sleep 60`) });
  assert.equal(lost.reason, 'keeper lost');
  assert.deepEqual([witness.anyoneAlive(), bystander.anyoneAlive()], [false, true]);
});

test('what process-group merely observed is never called proven', async (t) => {
  const command = 'echo ready; sleep 60';
  for (const [containment, proof] of [
    ['process-group', 'observed'],
    ['subreaper', 'kernel'],
    ['cgroup', 'kernel'],
  ]) {
    const server = new Server(t, { flags: ['--containment', containment] });
    const running = await server.tool('run', { command, until: 'ready' });
    assert.equal(running.proof, undefined);
    const { result } = await server.request('tools/call', { name: 'job_stop', arguments: { job_id: running.job_id } });
    assertFields(result.structuredContent, { state: 'killed', proof });
    assert.match(result.content[0].text, new RegExp(`proof: ${proof}`));
    assert.equal(/could have left unseen/.test(result.content[0].text), proof === 'observed');
  }
});

test("a cgroup alone is not the kernel's proof, once its keeper is lost", async (t) => {
  const server = new Server(t, { flags: ['--containment', 'cgroup'] });
  const lost = await server.tool('run', { command: 'kill -KILL $PPID; sleep 60' });
  assertFields(lost, { state: 'failed', reason: 'keeper lost', proof: 'observed' });
});

test('a stop that a debugger holds up names the process and its tracer', async (t) => {
  const server = new Server(t);
  const { job_id, output } = await server.tool('run', { command: 'echo $$; exec sleep 60', until: '\n' });
  const gdb = launch(t, ['gdb', '-q', '-nx', '-p', output.trim()]);
  await eventually(() => gdb.output.stdout.endsWith('(gdb) '), true);
  const held = await server.tool('job_stop', { job_id, wait_ms: 10_000 });
  assert.equal(held.state, 'stopping');
  assert.ok(held.detail.includes(`(pid ${output.trim()}) cannot end until its tracer, gdb (pid ${gdb.child.pid})`));
  gdb.child.kill('SIGKILL');
  assert.equal((await server.tool('job_read', { job_id, wait_ms: 10_000 })).state, 'killed');
});

test('a process that hidepid hides keeps a terminal busy, and ends with the server', async (t) => {
  // The folders of other tests are closed to an ordinary user.
  const folder = fs.mkdtempSync(path.join(process.env.PADDOCK_TEST_SANDBOX, 'hidden-'));
  fs.chmodSync(install(folder), 0o777);
  const hide = 'mount -t proc -o hidepid=2 proc /proc && exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@"';
  const server = new Server(t, {
    before: ['unshare', '--mount', 'sh', '-c', hide, '-'],
    program: path.join(folder, 'paddock'),
    flags: ['--containment', 'subreaper', '--no-control'],
    env: { HOME: folder, TMPDIR: folder, XDG_STATE_HOME: folder },
  });
  t.after(() => spawnSync('rm', ['-rf', '/tmp/paddock-65534']));
  const agents = () => processes().filter(({ name, state }) => name === 'ssh-agent' && state !== 'Z').length;
  const { terminal_id } = await server.tool('terminal_open', { argv: ['bash', '--norc'] });
  assertFields(await server.tool('terminal_send', { terminal_id, text: 'ssh-agent -s' }), { activity: 'busy' });
  assert.equal(agents(), 1);
  await server.leave();
  await eventually(agents, 0);
});
