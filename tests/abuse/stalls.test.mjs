// Calls into the system that never come back must hold up no wait, no timeout and no other owner.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { launch, paddock, stubbornDaemon, tempFolder, Witness } from '../clients/support/harness.js';
import { assertFields } from '../clients/support/jobs.js';
import { eventually, processes, Server, sharedFolders } from './server.mjs';

const as = (owner) => ({ 'paddock/owner': owner });

/** Runs Python that takes hold of a file. It lets go when `release` is called. */
async function hold(t, file, statement) {
  const script = `import fcntl, signal, sys
signal.signal(signal.SIGIO, signal.SIG_IGN)
file = open(sys.argv[1])
${statement}
print(flush=True)
sys.stdin.read()`;
  const { child, ended } = launch(t, ['python3', '-c', script, file]);
  await once(child.stdout, 'data');
  return {
    release() {
      child.stdin.end();
      return ended();
    },
  };
}

/** A program whose `exec` stalls, as on a hung mount: the kernel waits 45 s for the holder of a write lease. */
async function stalledProgram(t) {
  const folder = tempFolder();
  const [file, trace] = [path.join(folder, 'program'), path.join(folder, 'ran')];
  fs.writeFileSync(file, `#!/bin/sh\necho ran | tee '${trace}'\n`, { mode: 0o755 });
  const { release } = await hold(t, file, 'fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)');
  return {
    file,
    release,
    /** The lease is being broken from the moment that someone waits for it. */
    reached: () => eventually(() => fs.readFileSync('/proc/locks', 'utf8').includes('BREAKING'), true),
    async assertNeverRuns() {
      await eventually(() => fs.readFileSync('/proc/locks', 'utf8').includes('BREAKER'), false);
      await release();
      assert.equal(fs.existsSync(trace), false);
    },
  };
}

for (const containment of ['cgroup', 'subreaper', 'process-group']) {
  const flags = ['--containment', containment];

  test(`${containment}: a stalled exec keeps its wait and its timeout, and never runs`, async (t) => {
    const [server, program] = [new Server(t, { flags }), await stalledProgram(t)];
    const began = Date.now();
    const { job_id, state } = await server.tool('run', { argv: [program.file], wait_ms: 300, timeout_ms: 2000 });
    assert.equal(state, 'running');
    await server.assertServes();
    const end = await server.tool('job_read', { job_id, wait_ms: 10_000 });
    assertFields(end, { state: 'killed', reason: 'timeout', exit_code: undefined, signal: undefined, output: '' });
    assert.ok(Date.now() - began < 8000);
    await program.assertNeverRuns();
  });

  test(`${containment}: paddock run ends a stalled exec at its timeout, and on TERM`, async (t) => {
    const timed = await stalledProgram(t);
    const run = (...args) => launch(t, [paddock, 'run', ...flags, ...args]);
    assert.equal((await run('--timeout', '300ms', '--', timed.file).ended()).status, 124);
    await timed.assertNeverRuns();

    const program = await stalledProgram(t);
    const { child, ended } = run('--', program.file);
    await program.reached();
    child.kill('SIGTERM');
    assert.equal((await ended()).status, 143);
    await program.assertNeverRuns();
  });
}

test('wrap dies of a signal that comes while its program is still starting', async (t) => {
  const program = await stalledProgram(t);
  const { child, ended } = launch(t, [paddock, 'wrap', '--', program.file]);
  await program.reached();
  child.kill('SIGHUP');
  assert.equal((await ended()).signal, 'SIGHUP');
  await program.assertNeverRuns();
});

test('a stalled exec is ended by an archive, a cancellation and the death of the server', async (t) => {
  const ways = [
    async (server) => assert.ok((await server.request('paddock/archive', { owner: 'me' })).result),
    (server) => server.send({ method: 'notifications/cancelled', params: { requestId: 'stalled' } }),
    (server) => server.child.kill('SIGKILL'),
  ];
  for (const end of ways) {
    const [server, program] = [new Server(t), await stalledProgram(t)];
    const params = { name: 'run', arguments: { argv: [program.file] }, _meta: as('me') };
    server.send({ id: 'stalled', method: 'tools/call', params });
    await program.reached();
    await end(server);
    await program.assertNeverRuns();
  }
});

test('a start that was slow goes on as a job', async (t) => {
  const [server, program] = [new Server(t), await stalledProgram(t)];
  const { job_id } = await server.tool('run', { argv: [program.file], wait_ms: 1 });
  await program.release();
  assertFields(await server.tool('job_read', { job_id, wait_ms: 10_000 }), { exit_code: 0, output: 'ran\n' });
});

function counterFile(env) {
  const folder = path.join(env.XDG_STATE_HOME, 'paddock');
  fs.mkdirSync(folder, { mode: 0o700 });
  return path.join(folder, 'last-bash');
}

test('a locked id file holds up no other call, and ids stay unique', async (t) => {
  const env = sharedFolders();
  const file = counterFile(env);
  fs.writeFileSync(file, '7\n');
  await hold(t, file, 'fcntl.flock(file, fcntl.LOCK_EX)');
  const server = new Server(t, { env });
  await server.assertServes();
  let answered = 0;
  const start = () => server.tool('run', { command: 'sleep 60', background: true }, as('a')).finally(() => answered++);
  // The lock is given up on after 500 ms, so the other owner's call must not queue behind all eight starts.
  const starts = [start()];
  assert.equal((await server.tool('run', { command: 'sleep 60', timeout_ms: 50 }, as('b'))).reason, 'timeout');
  assert.equal(answered, 0, 'the other owner was answered only after the lock had been given up on');
  starts.push(...Array.from({ length: 7 }, start));
  assert.equal(new Set((await Promise.all(starts)).map((job) => job.job_id)).size, 8);
});

test('a FIFO in place of the id file gets an answer', async (t) => {
  const env = sharedFolders();
  execFileSync('mkfifo', [counterFile(env)]);
  const server = new Server(t, { env });
  assert.match((await server.tool('run', { command: 'sleep 60', background: true })).job_id, /^bash-\d{6,}$/);
  assert.equal(await server.leave(), 0);
});

test('a cgroup that a command froze does not hold the next one', async (t) => {
  const server = new Server(t, { flags: ['--containment', 'cgroup'] });
  const cgroup = (await server.tool('run', { command: 'tail -n 1 /proc/self/cgroup' })).output.trim();
  fs.writeFileSync(path.join(process.env.PADDOCK_TEST_CGROUP, path.basename(cgroup), 'cgroup.freeze'), '1');
  await server.assertServes();
});

test('a timeout stops the range while the server is suspended', async (t) => {
  const [server, witness] = [new Server(t), new Witness(t)];
  const command = witness.script(`${stubbornDaemon}; sleep 60`);
  // The timeout includes the start, and has to outlast that of the daemon.
  const { job_id } = await server.tool('run', { command, background: true, timeout_ms: 3000 });
  await witness.heard(/ready/);
  process.kill(server.child.pid, 'SIGSTOP');
  await witness.allGone();
  assert.equal(processes().find(({ pid }) => pid === server.child.pid).state, 'T');
  process.kill(server.child.pid, 'SIGCONT');
  assertFields(await server.tool('job_read', { job_id, wait_ms: 10_000 }), { state: 'killed', reason: 'timeout' });
});

test('a terminal whose opening is cancelled is closed', async (t) => {
  const [server, witness] = [new Server(t), new Witness(t)];
  const rc = path.join(tempFolder(), 'rc');
  fs.writeFileSync(rc, witness.script('echo ready >&9; sleep 60'));
  const params = { name: 'terminal_open', arguments: { argv: ['bash', '--rcfile', rc] } };
  server.send({ id: 'opening', method: 'tools/call', params });
  await witness.heard(/ready/);
  server.send({ method: 'notifications/cancelled', params: { requestId: 'opening' } });
  await witness.allGone();
  // The witness sees the end before the keeper has reported it.
  await eventually(async () => (await server.tool('list')).terminals.filter(({ state }) => state === 'open'), []);
  await eventually(() => server.children().filter(({ state }) => state === 'Z'), []);
});
