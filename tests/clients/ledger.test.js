// Work that its own server cannot answer for, and work that another program holds.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { eventually } from './support/eventually.js';
import { execute, launch, paddock, stubbornDaemon, tempFolder, Witness } from './support/harness.js';
import { assertFields, gate } from './support/jobs.js';
import { person } from './support/person.js';

const shell = `${paddock}-shell`;
const stateOf = (pid) => /\) (\S) /.exec(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'))[1];
const files = (user, ending) =>
  fs.readdirSync(path.join(user.env.XDG_RUNTIME_DIR, 'paddock')).filter((name) => name.endsWith(ending));
const records = (user) => files(user, '.range');

/** Whether that program has a record open. Its descriptors come and go meanwhile. */
const holdsRecord = (pid) => /\.range$/m.test(spawnSync('ls', ['-l', `/proc/${pid}/fd`]).stdout);

async function suspend(pid) {
  process.kill(pid, 'SIGSTOP');
  await eventually(() => stateOf(pid) === 'T');
}

/** Each would clear up after the other, so the host is held still first. */
async function killBoth({ child, ended }, keeper) {
  await suspend(child.pid);
  process.kill(keeper, 'SIGKILL');
  await eventually(() => stateOf(keeper) === 'Z');
  child.kill('SIGKILL');
  await ended();
}

test("a suspended server's work is listed, stopped and archived, and it hears of that later", async (t) => {
  const user = person(t);
  const [server, idle] = [await user.serve(), await user.serve('other')];
  const witnesses = [new Witness(t), new Witness(t), new Witness(t)];
  await server.tool('run', { command: witnesses[0].script(`${stubbornDaemon}; exit 3`), label: 'first' });
  await server.tool('run', { command: witnesses[1].script('echo ready >&9; sleep 60'), background: true });
  await server.tool('terminal_open', { argv: ['sh', '-c', witnesses[2].script('echo ready >&9; sleep 60')] });
  await Promise.all(witnesses.map((witness) => witness.heard(/ready/)));
  const pid = (await user.ps()).jobs[0].server;
  await idle.tool('run', { command: 'true', background: true, wait_ms: 5000 });
  const idlePid = (await user.ps()).jobs.find((job) => job.owner === 'other').server;
  await Promise.all([suspend(pid), suspend(idlePid)]);

  const { jobs, terminals } = await eventually(async () => {
    const all = await user.ps();
    return all.jobs.length === 2 && all.terminals.length === 1 && all;
  });
  assertFields(jobs[0], {
    job_id: 'bash-1',
    owner: 'chat',
    label: 'first',
    state: 'running',
    exit_code: 3,
    server: pid,
  });
  assertFields(terminals[0], { terminal_id: 'term-1', state: 'open', activity: 'unknown' });
  const table = await user.says('ps', '--tree');
  assertFields(table, { status: 0, stderr: '' });
  assert.match(table.stdout, /bash-1 .*\n.*sleep 60\nbash-2 /);

  assertFields(await user.says('stop', 'bash-1'), {
    status: 0,
    stdout: 'bash-1 killed (stopped), after its grace period ran out\n',
  });
  assert.deepEqual(
    witnesses.map((witness) => witness.anyoneAlive()),
    [false, true, true],
  );
  assertFields(await user.says('archive', 'chat'), {
    status: 0,
    stdout: 'bash-2 killed (session archived)\nterm-1 closed (session archived)\n',
  });
  assert.deepEqual(
    witnesses.map((witness) => witness.anyoneAlive()),
    [false, false, false],
  );

  for (const suspended of [pid, idlePid]) process.kill(suspended, 'SIGCONT');
  const { jobs: ends } = await server.tool('job_wait', { job_ids: ['bash-1', 'bash-2'], all: true });
  assertFields(ends[0], { state: 'killed', reason: 'stopped', stopped_by: 'person', proof: 'kernel' });
  assertFields(ends[1], { state: 'killed', reason: 'session archived', stopped_by: undefined });
  await eventually(() => records(user).length === 0);
});

test('a wrapped agent that is suspended can be stopped', async (t) => {
  const [user, witness] = [person(t), new Witness(t)];
  const script = witness.script(`${stubbornDaemon}; sleep 60`);
  const { child, ended } = user.starts([paddock, 'wrap', '--grace', '50ms', '--', 'bash', '-c', script]);
  await witness.heard(/ready/);
  await eventually(async () => (await user.ps()).jobs.length === 1);
  await suspend(child.pid);
  await eventually(async () => (await user.ps()).jobs.length === 1);
  assertFields(await user.says('stop', 'wrap-1'), {
    status: 0,
    stdout: 'wrap-1 killed (stopped), after its grace period ran out\n',
  });
  assert.equal(witness.anyoneAlive(), false);
  child.kill('SIGCONT');
  assert.match((await ended()).stderr, /'paddock stop' was used/);
});

for (const containment of ['subreaper', 'process-group']) {
  test(`${containment}: what a killed host and keeper left is listed, and ends at the next start`, async (t) => {
    const [user, left, spared, living] = [person(t), new Witness(t), new Witness(t), new Witness(t)];
    const editor = path.join(tempFolder(), 'my-editor');
    fs.copyFileSync('/bin/sh', editor);
    const wrap = (script) =>
      user.starts([paddock, 'wrap', '--containment', containment, '--spare', 'my-editor', '--', 'bash', '-c', script]);
    const host = wrap(`exec >/dev/null 2>&1
      (${spared.script(`setsid -f '${editor}' -c 'sleep 60 & echo $$ $! >&9; wait'`)})
      ${left.script(`env -i ${stubbornDaemon}; echo "keeper $PPID" >&9; sleep 60`)}`);
    const [[, keeper], [, ...editors]] = await Promise.all([
      left.heard(/keeper (\d+)\n/),
      spared.heard(/(\d+) (\d+)\n/),
      left.heard(/ready/),
    ]);
    t.after(() => process.kill(Number(editors[1]), 'SIGKILL'));
    await eventually(async () => (await user.ps()).jobs.length === 1);
    wrap(living.script('echo ready >&9; sleep 60'));
    await living.heard(/ready/);
    const stranger = launch(t, ['sleep', '60']);
    await killBoth(host, Number(keeper));

    const [job] = (await user.ps()).jobs.filter(({ job_id }) => job_id === 'wrap-1');
    assertFields(job, { state: 'running', owner: 'bash', containment });
    assert.equal(left.anyoneAlive(), true);
    assert.equal((await user.says('run', 'true')).status, 0);
    assert.deepEqual(
      [left, spared, living].map((witness) => witness.anyoneAlive()),
      [false, true, true],
    );
    assert.equal(stateOf(stranger.child.pid), 'S');
    assert.equal(records(user).length, 1);
  });
}

test('a start from inside an abandoned range does not kill its own caller', async (t) => {
  const [user, witness, go] = [person(t), new Witness(t), gate(t)];
  const script = witness.script(
    `exec >/dev/null 2>&1; echo "keeper $PPID" >&9; ${go.wait}; "$PADDOCK" run true; echo "ran $?" >&9`,
  );
  const host = user.starts([paddock, 'wrap', '--containment', 'subreaper', '--', 'bash', '-c', script]);
  await killBoth(host, Number((await witness.heard(/keeper (\d+)\n/))[1]));
  go.open();
  await witness.heard(/ran 0/);
});

test("what the built-in shell leaves is its chat's job for every tool, and takes no slot", async (t) => {
  const [user, witness, go, end] = [person(t), new Witness(t), gate(t), gate(t)];
  const [server, other] = [await user.serve('chat'), await user.serve('other')];
  const env = { ...user.env, CLAUDE_PID: String(process.pid), CLAUDE_CODE_SESSION_ID: 'chat' };
  const leave = (script) => execute(t, [shell, script], { env });
  const listener = `node -e 'const server = require("net").createServer().listen(0, "127.0.0.1", () => console.log("port", server.address().port))'`;
  await leave(witness.script(`(${go.wait}; exec ${listener}) & exit 4`));
  assert.equal((await server.tool('list')).jobs.length, 1);
  assert.match(await other.refusal('job_read', { job_id: 'bash-1' }), /belongs to another session/);
  assert.deepEqual((await other.tool('list')).jobs, []);

  go.open();
  const { ports } = await server.tool('job_read', { job_id: 'bash-1', until_port: 0, wait_ms: 10_000 });
  const read = await server.tool('job_read', { job_id: 'bash-1', offset: 0, until: ['port'], wait_ms: 10_000 });
  assertFields(read, { state: 'running', exit_code: 4, output: `port ${ports[0]}\n` });
  assert.match(await server.refusal('job_send', { job_id: 'bash-1', signal: 'HUP' }), /has exited/);
  assert.equal((await user.ps()).jobs.length, 1);

  await leave(`(${end.wait}; echo done) &`);
  assert.equal((await server.tool('list')).jobs.length, 2);
  for (let count = 0; count < 10; count++) await server.tool('run', { command: 'sleep 60', background: true });
  end.open();
  assertFields((await server.tool('job_wait', { job_ids: ['bash-2'] })).jobs[0], {
    state: 'completed',
    proof: 'kernel',
  });
  assertFields(await server.tool('job_read', { job_id: 'bash-2' }), { output: 'done\n', exit_code: 0 });

  const stopped = await server.tool('job_stop', { job_id: 'bash-1', reason: 'not needed' });
  assertFields(stopped, { state: 'killed', reason: 'not needed', proof: 'kernel', stopped_by: undefined });
  assert.equal(witness.anyoneAlive(), false);
});

test("such a job outlives the server, and a person's stop of it is told", async (t) => {
  const [user, witness] = [person(t), new Witness(t)];
  const env = { ...user.env, CLAUDE_PID: String(process.pid), CLAUDE_CODE_SESSION_ID: 'chat' };
  await execute(t, [shell, witness.script('sleep 60 >/dev/null 2>&1 &')], { env });
  const [first, second] = [await user.serve(), await user.serve()];
  for (const server of [first, second]) assert.equal((await server.tool('list')).jobs.length, 1);
  await first.client.close();
  assert.equal(witness.anyoneAlive(), true);
  assert.equal((await user.says('stop', 'bash-1')).status, 0);
  const { jobs } = await second.tool('job_wait', { job_ids: ['bash-1'] });
  assertFields(jobs[0], { state: 'killed', stopped_by: 'person' });
});

test('wrap names what the built-in shell of its agent has left', async (t) => {
  const [user, witness] = [person(t), new Witness(t)];
  const agent = 'CLAUDE_PID=$$ "$@"; true';
  const leave = witness.script('setsid -f sleep 61');
  const { status, stderr } = await user.says('wrap', '--', 'bash', '-c', agent, '-', shell, leave);
  assert.equal(status, 0);
  assert.match(stderr, /^paddock: stopped a leftover: sleep 61 \(pid \d+\)\n$/);
  assert.equal(witness.anyoneAlive(), false);
});

test('a leftover of the built-in shell keeps its newest output, in order, and says what was dropped', async (t) => {
  const [user, witness, go, end] = [person(t), new Witness(t), gate(t), gate(t)];
  const env = { ...user.env, CLAUDE_PID: String(process.pid), CLAUDE_CODE_SESSION_ID: 'chat' };
  await execute(t, [shell, witness.script(`(${go.wait}; seq 200000; echo written >&9; ${end.wait}; echo last) &`)], {
    env,
  });
  const server = await user.serve();
  go.open();
  await witness.heard(/written/);
  await server.tool('job_read', { job_id: 'bash-1', offset: 0, until: ['\n200000\n'] });
  const follower = user.starts([paddock, 'follow', 'bash-1']);
  await eventually(() => follower.output.stdout.endsWith('200000\n'));
  end.open();

  const whole = `${Array.from({ length: 200_000 }, (_, index) => index + 1).join('\n')}\nlast\n`;
  const { status, stdout, stderr } = await follower.ended();
  const dropped = whole.length - 'last\n'.length - (256 << 10);
  assert.equal(status, 0);
  assert.equal(stdout, whole.slice(dropped));
  assert.equal(stderr, `paddock: ${dropped} bytes are no longer kept\npaddock: bash-1 completed, exit 0\n`);
  const read = await server.tool('job_read', { job_id: 'bash-1', wait_ms: 10_000 });
  assertFields(read, { state: 'completed', next_offset: whole.length });
  await eventually(() => files(user, '.spool').length === 0);
});

test('wrap has no socket, and its leftovers are stopped while it is suspended', async (t) => {
  const [user, witness, go] = [person(t), new Witness(t), gate(t)];
  const script = witness.script(`setsid -f sleep 60; echo ready >&9; ${go.wait}; exit 5`);
  const { child, ended } = user.starts([paddock, 'wrap', '--', 'bash', '-c', script]);
  await witness.heard(/ready/);
  assert.deepEqual(files(user, '.sock'), []);
  await suspend(child.pid);
  assertFields((await user.ps()).jobs[0], { job_id: 'wrap-1', state: 'running', server: child.pid });

  // The keeper alone stops what the program leaves.
  go.open();
  await witness.allGone();
  child.kill('SIGCONT');
  const { status, stderr } = await ended();
  assert.equal(status, 5);
  assert.match(stderr, /^paddock: stopped a leftover: sleep 60 /);
});

test('a wrapped agent is found again after the runtime folder is cleared out, also by a wait in progress', async (t) => {
  const [user, witness] = [person(t), new Witness(t)];
  const script = witness.script('echo ready >&9; sleep 60');
  const { ended } = user.starts([paddock, 'wrap', '--', 'bash', '-c', script]);
  await witness.heard(/ready/);
  const waiter = user.starts([paddock, 'wait', 'wrap-1']);
  await eventually(() => holdsRecord(waiter.child.pid));
  for (let round = 0; round < 2; round++) {
    fs.rmSync(path.join(user.env.XDG_RUNTIME_DIR, 'paddock'), { recursive: true });
    await eventually(async () => (await user.ps()).jobs.length === 1 && holdsRecord(waiter.child.pid));
  }
  assertFields(await user.says('stop', 'wrap-1'), { status: 0, stdout: 'wrap-1 killed (stopped)\n' });
  assert.equal(witness.anyoneAlive(), false);
  assert.match((await waiter.ended()).stdout, /^wrap-1 killed/);
  await ended();
});

test('a wait hears that keeper and host were killed, and nothing of theirs is left', async (t) => {
  const [user, witness] = [person(t), new Witness(t)];
  const script = witness.script('exec >/dev/null 2>&1; echo "keeper $PPID" >&9; sleep 60');
  const host = user.starts([paddock, 'wrap', '--', 'bash', '-c', script]);
  const [, keeper] = await witness.heard(/keeper (\d+)\n/);
  const waiter = user.starts([paddock, 'wait', 'wrap-1']);
  await eventually(() => holdsRecord(waiter.child.pid));
  await killBoth(host, Number(keeper));
  assert.match((await waiter.ended()).stdout, /^wrap-1 failed.*keeper lost/);
  await witness.allGone();
});

test('a stop from inside the branch that it stops still forces it', async (t) => {
  const user = person(t);
  const script = 'trap : TERM; "$PADDOCK" stop $$ >/dev/null; echo survived';
  const { ended } = user.starts([paddock, 'wrap', '--grace', '100ms', '--', 'bash', '-c', script]);
  assertFields(await ended(), { stdout: '', signal: 'SIGKILL' });
});
