// Hosts in odd places and states. The contract suite also runs under a system call filter: see CMakeLists.txt.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import path from 'node:path';
import { test } from 'node:test';
import { execute, launch, paddock, stubbornDaemon, Witness } from '../clients/support/harness.js';
import { processes, Server } from './server.mjs';

const asProcessOne = ['unshare', '--pid', '--fork', '--kill-child', '--mount-proc'];
const libraryHost = path.join(path.dirname(paddock), 'paddock-test-host');

for (const containment of ['cgroup', 'subreaper']) {
  const flags = ['--containment', containment];

  test(`${containment}: as process 1, run stops a daemon with proof and keeps the status`, async (t) => {
    const script = 'setsid -f sleep 60; exit 3';
    const { status, stderr } = await execute(t, [...asProcessOne, paddock, 'run', ...flags, '--', 'bash', '-c', script]);
    assert.equal(status, 3);
    assert.match(stderr, /stopped a leftover: .*sleep 60/);
  });

  test(`${containment}: as process 1, run passes TERM on`, async (t) => {
    const witness = new Witness(t);
    const script = witness.script(`trap 'echo asked >&9; exit' TERM; echo ready >&9; sleep 60 & wait`);
    const { child, ended } = launch(t, [...asProcessOne, paddock, 'run', ...flags, '--', 'bash', '-c', script]);
    await witness.heard(/ready/);
    process.kill(processes().find(({ parent }) => parent === child.pid).pid, 'SIGTERM');
    await witness.heard(/asked/);
    assert.equal((await ended()).status, 143);
  });

  test(`${containment}: as process 1, the server reaps what a lost keeper leaves`, async (t) => {
    const server = new Server(t, { before: asProcessOne, flags });
    const witness = new Witness(t);
    const lost = await server.tool('run', { command: witness.script(`${stubbornDaemon}; kill -KILL $PPID; sleep 60`) });
    assert.equal(lost.reason, 'keeper lost');
    assert.equal(witness.anyoneAlive(), false);
    assert.doesNotMatch((await server.tool('run', { command: 'cat /proc/[0-9]*/stat' })).output, /\) Z /);
    assert.equal(await server.leave(), 0);
  });

  for (const [state, prelude] of [
    ['closed standard streams', 'exec <&- >&- 2>&-'],
    ['SIGCHLD ignored', 'trap "" CHLD'],
  ]) {
    const before = ['bash', '-c', `${prelude}; exec "$@"`, '-'];

    test(`${containment}: with ${state}, run keeps the status and leaves nothing`, async (t) => {
      const witness = new Witness(t);
      const script = witness.script(`${stubbornDaemon}; exit 3`);
      const argv = [...before, paddock, 'run', '--grace', '20ms', ...flags, '--', 'bash', '-c', script];
      assert.equal((await execute(t, argv)).status, 3);
      assert.equal(witness.anyoneAlive(), false);
    });

    test(`${containment}: with ${state}, a host of the library gets the status, with proof`, async (t) => {
      const script = 'cat && echo out && echo err >&2 && exit 3';
      assert.equal((await execute(t, [...before, libraryHost, containment, 'wait', 'sh', '-c', script])).status, 3);
    });
  }
}

test("with another pid namespace's /proc, a range is still stopped with proof", async (t) => {
  const witness = new Witness(t);
  const run = [paddock, 'run', '--containment', 'cgroup', '--grace', '20ms', '--', 'bash', '-c', witness.script(stubbornDaemon)];
  // The shell stays, since the end of process 1 would end the daemon anyway.
  const { child } = launch(t, ['unshare', '--pid', '--fork', '--kill-child', 'sh', '-c', '"$@"; echo $?; read _', '-', ...run]);
  assert.equal(String(await once(child.stdout, 'data')), '0\n');
  assert.equal(witness.anyoneAlive(), false);
});

for (const containment of ['cgroup', 'subreaper']) {
  test(`${containment}: with another pid namespace's /proc, a stop asks first, and leftovers are named`, async (t) => {
    const inside = (...words) => execute(t, ['unshare', '--pid', '--fork', '--kill-child', paddock, 'run', '--containment', containment, ...words]);
    const asked = await inside('--timeout', '1s', '--grace', '60s', '--', 'sh', '-c', 'trap "echo asked; exit" TERM; setsid sleep 60 & wait');
    assert.deepEqual([asked.status, asked.stdout], [124, 'asked\n']);
    const left = await inside('--', 'sh', '-c', 'sleep 60 & echo $!');
    assert.equal(left.stderr, `paddock: stopped a leftover: sleep 60 (pid ${left.stdout.trim()})\n`);
  });
}

test('with a preloaded library that moves the clock, host and keeper agree on a deadline', async (t) => {
  const wrap = [paddock, 'wrap', '--timeout', '60s', '--', 'date', '+%Y'];
  const { status, stdout } = await execute(t, ['faketime', '2099-06-01', ...wrap]);
  assert.deepEqual([status, stdout], [0, '2099\n']);
});
