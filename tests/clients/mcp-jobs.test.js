// Background jobs, as an agent uses them through the official clients.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';
import { Witness, tempFolder } from './support/harness.js';
import { agent, assertFields, gate } from './support/jobs.js';
import { styles } from './support/mcp.js';

const limitMessage = 'background job limit reached for this owner (limit: 10)';
/** Says "ready" from the process that then sleeps, so that a stop cannot come between the two. */
const readyThenSleep = `sh -c 'echo ready; exec sleep 60'`;
const longGrace = { flags: ['--structured', '--grace', '1m'] };
/** Longer than a test's patience, so a call that waits this out fails. */
const forever = 50_000;

for (const style of styles) {
  test(`${style.name}: starts a dev server, fetches from it and stops it, in three calls`, async (t) => {
    const { tool } = await agent(t, { style, env: { NODE: process.execPath } });
    const serve = `const server = http.createServer((_, response) => response.end('hello'));
      server.listen(0, '127.0.0.1', () => console.log('port ' + server.address().port + ' is ready'));
      setTimeout(process.exit, 60000)`;
    const started = await tool('run', { command: `"$NODE" -e "${serve}" | cat`, background: true, until: 'is ready' });
    assertFields(started, { job_id: 'bash-1', state: 'running', wait: 'matched' });
    const port = Number(started.output.match(/port (\d+)/)[1]);

    const get = `http.get('http://127.0.0.1:${port}', (response) => response.pipe(process.stdout))`;
    assertFields(await tool('run', { argv: [process.execPath, '-e', get] }), { output: 'hello', exit_code: 0 });
    assertFields(await tool('job_stop', { job_id: 'bash-1' }), { state: 'killed', reason: 'stopped' });

    const successor = net.createServer().listen(port, '127.0.0.1');
    t.after(() => successor.close());
    await once(successor, 'listening');
  });

  test(`${style.name}: sends progress in a long wait, and a cancelled read stops and consumes nothing`, async (t) => {
    const { tool } = await agent(t, { style });
    const [first, witness] = [gate(t), new Witness(t)];
    const command = witness.script(`${first.wait}; echo unread; echo written >&9; sleep 60`);
    const { job_id } = await tool('run', { command, background: true });
    first.open();
    await witness.heard(/written/);
    const cancel = new AbortController();
    const reports = [];
    const onprogress = ({ progress }) => reports.push(progress) === 2 && cancel.abort();
    await assert.rejects(tool('job_read', { job_id, wait_ms: forever }, { signal: cancel.signal, onprogress }));
    assert.ok(reports[1] > reports[0], `${reports}`);
    assertFields(await tool('job_read', { job_id, until: 'unread' }), { state: 'running', output: 'unread\n' });
  });
}

test('answers at once when a command leaves a process running, and names it', async (t) => {
  const { tool } = await agent(t);
  // Until its exec, the leftover has the shell's command line.
  const command = 'sleep 60 & until grep -qa ^sleep /proc/$!/cmdline; do :; done; echo hi';
  const reply = await tool('run', { command, wait_ms: forever });
  assertFields(reply, { job_id: 'bash-1', state: 'running', exit_code: 0, output: 'hi\n', wait: 'finished' });
  assert.deepEqual(reply.processes.map(({ command }) => command.includes('sleep 60')), [true]);
  assert.match(reply.text, /^hi\n\[bash-1 running.*exit 0.*sleep 60.* \(pid \d+\).*job_stop.*\]$/);
  assertFields(await tool('job_read', { job_id: 'bash-1', wait_ms: 1 }), { wait: 'elapsed', output: '' });
});

test('keeps collecting what a leftover writes, until the range is empty', async (t) => {
  const { tool } = await agent(t);
  const late = gate(t);
  const { job_id, output } = await tool('run', { command: `(${late.wait}; echo late) & echo up`, wait_ms: forever });
  assert.equal(output, 'up\n');
  late.open();
  const reply = await tool('job_read', { job_id, wait_ms: forever });
  assertFields(reply, { output: 'late\n', state: 'completed', exit_code: 0, processes: undefined });
});

test('lets a stopped job clean up, without waiting out the grace period or consuming its output', async (t) => {
  const { tool, cwd } = await agent(t, longGrace);
  const { job_id } = await tool('run', { command: `touch lock; trap 'rm lock; echo bye' EXIT; ${readyThenSleep}`, until: 'ready' });
  assert.deepEqual(fs.readdirSync(cwd), ['lock']);
  assertFields(await tool('job_stop', { job_id, reason: 'enough' }), { state: 'killed', reason: 'enough', output: undefined });
  assert.deepEqual(fs.readdirSync(cwd), []);
  assertFields(await tool('job_stop', { job_id, reason: 'again' }), { state: 'killed', reason: 'enough' });
  await tool('list');
  assert.match((await tool('job_read', { job_id })).output, /bye\n$/);
});

test('continues a suspended job, so that it can answer a stop', async (t) => {
  const { tool } = await agent(t, longGrace);
  const command = `trap 'echo bye; exit' TERM; (kill -STOP $$; echo suspended; exec sleep 60) & wait`;
  const { job_id } = await tool('run', { command, until: 'suspended' });
  assert.equal((await tool('job_stop', { job_id })).state, 'killed');
  assert.match((await tool('job_read', { job_id })).output, /bye\n$/);
});

test('stops a job that has suspended its keeper, and spares it from commands that signal around them', async (t) => {
  const { tool } = await agent(t);
  const { job_id } = await tool('run', { command: `kill -STOP $PPID; ${readyThenSleep}`, background: true, until: 'ready' });
  for (const command of ['kill $PPID; echo on', "trap 'kill 0' EXIT"]) await tool('run', { command });
  assertFields(await tool('job_read', { job_id }), { state: 'running', signal: undefined });
  assert.equal((await tool('job_stop', { job_id })).state, 'killed');
});

test('shows a job as stopping until it has really stopped', async (t) => {
  const { tool } = await agent(t, longGrace);
  const end = gate(t);
  const command = `asked() { echo asked; ${end.wait}; exit; }; trap asked TERM; echo ready; while :; do sleep 0.05; done`;
  const { job_id } = await tool('run', { command, until: 'ready' });
  const asked = await tool('job_stop', { job_id, wait_ms: 0 });
  assertFields(asked, { state: 'stopping', wait: 'elapsed' });
  assert.match(asked.text, /job_read/);
  // A command that ends before the stop has reached it was not stopped.
  assertFields(await tool('job_read', { job_id, until: 'asked', wait_ms: forever }), { state: 'stopping' });
  end.open();
  assertFields(await tool('job_read', { job_id, wait_ms: forever }), { state: 'killed', reason: 'stopped' });
});

test('leaves a finished job as it was, and tells exit 137 from a signal', async (t) => {
  const { tool } = await agent(t);
  for (const [command, exit_code, signal] of [['exit 137', 137], ['kill -KILL $$', undefined, 'KILL']]) {
    const { job_id } = await tool('run', { command, background: true, wait_ms: forever });
    assertFields(await tool('job_stop', { job_id }), { state: 'completed', exit_code, signal, reason: undefined });
  }
});

test('has ten places, and says how to make room', async (t) => {
  const { tool, refusal, cwd } = await agent(t);
  for (let i = 0; i < 10; i++) await tool('run', { command: 'sleep 60', background: true });
  const text = await refusal('run', { command: 'touch started', background: true });
  assert.ok(text.startsWith(limitMessage) && text.includes('job_stop'), text);
  assert.equal((await tool('run', { command: 'echo fine', wait_ms: 0 })).output, 'fine\n');

  const witness = new Witness(t);
  const cut = await tool('run', { command: witness.script('sleep 60 & echo hi') });
  assertFields(cut, { state: 'killed', reason: 'job limit', output: 'hi\n', job_id: undefined });
  assert.ok(cut.text.includes(limitMessage), cut.text);
  assert.equal(witness.anyoneAlive(), false);

  assert.deepEqual((await tool('list')).jobs.map(({ state }) => state), Array(10).fill('running'));
  await tool('job_stop', { job_id: 'bash-4' });
  assert.equal((await tool('run', { command: 'sleep 60', background: true })).job_id, 'bash-11');
  assert.deepEqual(fs.readdirSync(cwd), []);
});

test('obeys --max-jobs and --max-wait', async (t) => {
  const { tool, refusal } = await agent(t, { flags: ['--structured', '--max-jobs', '1', '--max-wait', '50ms'] });
  assertFields(await tool('run', { command: 'sleep 60', wait_ms: 1e30 }), { state: 'running', wait: 'elapsed' });
  assert.match(await refusal('run', { command: 'true', background: true }), /\(limit: 1\)/);
  assertFields(await tool('run', { command: 'sleep 60' }), { state: 'killed', reason: 'job limit' });
});

test('shares ids with other servers, and knows none from before a restart', async (t) => {
  const env = { XDG_STATE_HOME: tempFolder() };
  const start = async ({ tool }) => (await tool('run', { command: 'true', background: true })).job_id;
  const [one, other] = [await agent(t, { env }), await agent(t, { env })];
  assert.deepEqual([await start(one), await start(other), await start(one)], ['bash-1', 'bash-2', 'bash-3']);
  await one.client.close();
  const restarted = await agent(t, { env });
  assert.equal(await start(restarted), 'bash-4');
  for (const name of ['job_read', 'job_stop']) {
    assert.match(await restarted.refusal(name, { job_id: 'bash-1' }), /^unknown job bash-1\. .*list/);
  }
  assert.equal(fs.readFileSync(`${env.XDG_STATE_HOME}/paddock/last-bash`, 'utf8'), '4\n');
});
