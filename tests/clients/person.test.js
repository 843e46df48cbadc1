// `ps`, `stop PID` and `wait`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { eventually } from './support/eventually.js';
import { execute, launch, paddock, tempFolder, Witness } from './support/harness.js';
import { agent, assertFields, gate } from './support/jobs.js';
import { person } from './support/person.js';

test('ps shows live work first, with its folder, within the width', async (t) => {
  const user = person(t);
  const [server, witness] = [await user.serve('a-chat-with-a-very-long-name-0123456789'), new Witness(t)];
  for (let count = 0; count < 15; count++)
    await server.tool('run', { command: 'true', background: true, wait_ms: 5000 });
  assert.match((await user.says('ps')).stdout, /^Nothing is running/);
  const cwd = path.join(tempFolder(), '日本');
  fs.mkdirSync(cwd);
  await server.tool('run', { command: `sleep 60 # ${'long '.repeat(30)}`, background: true, cwd });
  // It would become a job when its wait ended.
  const inFront = { command: witness.script('echo ready >&9; sleep 60'), label: 'in front', wait_ms: 50_000 };
  server.call('run', inFront, { timeout: 60_000 }).catch(() => {});
  await server.tool('terminal_open', { argv: ['cat'] });
  await witness.heard(/ready/);

  const table = async (...flags) =>
    (await execute(t, [paddock, 'ps', ...flags], { env: { ...user.env, COLUMNS: '90' } })).stdout;
  const [live, all] = [await table(), await table('--all')];
  assert.match(live, /\nbash-16 .* running .*日本\$ sleep 60.*\n- .*\$ in front.*\nterm-1 .* waiting for input/s);
  assert.doesNotMatch(live, /completed/);
  assert.ok(all.indexOf('term-1') < all.indexOf('completed'));
  for (const line of all.split('\n')) assert.ok(line.replace('日本', 'wide').length <= 90, line);
  assert.equal((await user.ps()).jobs.length, 16);
});

test('ps --watch shows each change, and a suspended server costs no wait', async (t) => {
  const user = person(t);
  const watcher = user.starts([paddock, 'ps', '--watch']);
  await eventually(() => watcher.output.stdout.includes('No jobs'));
  user.starts([paddock, 'wrap', 'sleep', '60']);
  await eventually(() => watcher.output.stdout.includes('wrap-1'));
  await (await user.serve()).tool('run', { command: 'sleep 60', background: true });
  const { server } = (await user.ps()).jobs.find(({ job_id }) => job_id === 'bash-1');
  process.kill(server, 'SIGSTOP');
  await eventually(() => /\) T /.test(fs.readFileSync(`/proc/${server}/stat`, 'utf8')));
  assert.match((await user.says('follow', 'bash-1')).stderr, /mcp .*\) is suspended/);
  process.kill(server, 'SIGCONT');
});

test('stop PID ends one branch of a range, and refuses any other process', async (t) => {
  const user = person(t);
  const [server, branch, rest] = [await user.serve(), new Witness(t), new Witness(t)];
  const command = `(${branch.script('trap "" TERM; setsid sleep 60 & echo $BASHPID >&9; wait')}) & ${rest.script('echo ready >&9; sleep 60')}`;
  const { job_id } = await server.tool('run', { command, background: true });
  const [[pid]] = await Promise.all([branch.heard(/\d+(?=\n)/), rest.heard(/ready/)]);
  const { status, stdout } = await user.says('stop', pid);
  assert.deepEqual([status, stdout.match(/^stopped /gm).length], [0, 2]);
  assert.deepEqual([branch.anyoneAlive(), rest.anyoneAlive()], [false, true]);
  assert.match((await server.tool('job_read', { job_id })).text, /running.*person.* stopped a process of it/);

  const stranger = launch(t, ['sleep', '60']);
  for (const other of [stranger.child.pid, (await user.ps()).jobs[0].server, 1, 0]) {
    const refused = await user.says('stop', String(other));
    assert.deepEqual([refused.status, /nothing was stopped/.test(refused.stderr)], [1, true]);
  }
  assert.equal(stranger.child.signalCode, null);
});

test('stop PID goes to the innermost of nested ranges', async (t) => {
  const [user, witness] = [person(t), new Witness(t)];
  const script = witness.script('sleep 60 & echo $! >&9; sleep 60');
  user.starts([paddock, 'wrap', '--', paddock, 'wrap', '--', 'sh', '-c', script]);
  const [pid] = await witness.heard(/\d+(?=\n)/);
  await eventually(async () => (await user.ps()).jobs.filter((job) => job.pid).length === 2);
  assert.equal((await user.says('stop', pid)).status, 0);
  const told = (await user.ps()).jobs.filter((job) => job.stopped_by).map((job) => job.owner);
  assert.deepEqual(told, ['sh']);
});

test('stop PID does not say that nothing was stopped when the server ends before it answers', async (t) => {
  const [user, witness] = [person(t), new Witness(t)];
  const script = witness.script('trap "echo asked >&9" TERM; echo $$ >&9; for _ in $(seq 9); do sleep 1 & wait; done');
  const { tool } = await agent(t, { flags: ['--structured', '--grace', '5s'], env: user.env });
  await tool('run', { command: script, background: true });
  const [pid] = await witness.heard(/\d+(?=\n)/);
  const { server } = (await user.ps()).jobs[0];
  const stop = user.says('stop', pid);
  await witness.heard(/asked/);
  process.kill(server, 'SIGKILL');
  const { status, stderr } = await stop;
  assert.deepEqual([status, /is not known/.test(stderr)], [1, true]);
});

test('the agent learns that a person stopped its job', async (t) => {
  const user = person(t);
  const server = await user.serve();
  const start = async () => (await server.tool('run', { command: 'sleep 60', background: true })).job_id;
  const [theirs, own] = [await start(), await start()];
  await user.says('stop', theirs);
  const reply = await server.tool('job_read', { job_id: theirs });
  assertFields(reply, { state: 'killed', stopped_by: 'person' });
  assert.match(reply.text, /A person .* stopped it/);
  assert.doesNotMatch((await server.tool('job_stop', { job_id: own })).text, /person/);
});

test('wait shows the last lines, exits as the job did, and consumes nothing', async (t) => {
  const user = person(t);
  const [server, go] = [await user.serve(), gate(t)];
  const { job_id } = await server.tool('run', { command: `${go.wait}; seq 100; exit 7`, background: true });
  const waiter = user.says('wait', job_id);
  go.open();
  const last = Array.from({ length: 20 }, (_, index) => `${81 + index}\n`).join('');
  assertFields(await waiter, { status: 7, stdout: `bash-1 completed, exit 7\n${last}` });
  assert.match((await server.tool('job_read', { job_id })).output, /^1\n2\n/);
  await server.tool('run', { command: 'kill -KILL $$', background: true });
  assert.equal((await user.says('wait', 'bash-2')).status, 137);
  assert.equal((await user.says('wait', 'bash-9')).status, 125);
});
