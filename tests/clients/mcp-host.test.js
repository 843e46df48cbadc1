// What a host adds to the tools: owners, its own methods and notifications, and batches.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Witness, stubbornDaemon } from './support/harness.js';
import { assertFields, gate } from './support/jobs.js';
import { RawServer, textOf } from './support/mcp.js';

const invalidParams = -32602;
const as = (owner) => ({ 'paddock/owner': owner });

class Host extends RawServer {
  static async start(t, { flags, capabilities = {} } = {}) {
    const host = new Host(t, flags);
    await host.ask('initialize', { protocolVersion: '2025-06-18', capabilities, clientInfo: { name: 'host', version: '1' } });
    return host;
  }

  async ask(method, params) {
    const { result, error } = await this.request(method, params);
    assert.equal(error, undefined);
    return result;
  }

  async tool(name, args, _meta) {
    const result = await this.ask('tools/call', { name, arguments: args, _meta });
    return { ...result.structuredContent, isError: result.isError, text: textOf(result) };
  }

  async startJob(owner) {
    return (await this.ask('paddock/job/start', { owner, kind: 'subagent', label: 'review' })).job_id;
  }

  async notice(name) {
    return (await this.take(({ method }) => method === `paddock/job/${name}`)).params;
  }
}

test('takes the owner from the first _meta key that is present, or else from --owner', async (t) => {
  const host = await Host.start(t, { flags: ['--structured', '--owner', 'fallback'] });
  const keys = ['paddock/owner', 'threadId', 'vscode.conversationId', 'ai.opencode/sessionID', 'sessionID'];
  for (const [index, owner] of [...keys, 'fallback'].entries()) {
    const meta = Object.fromEntries(keys.slice(index).reverse().map((key) => [key, key]));
    const { job_id } = await host.tool('run', { command: 'true', background: true }, meta);
    assert.deepEqual((await host.tool('list', {}, as(owner))).jobs.map((job) => job.job_id), [job_id], owner);
  }
});

test("refuses another owner's read, stop and follow, and leaves the job alone", async (t) => {
  const host = await Host.start(t);
  const job_id = await host.startJob('a');
  await host.ask('paddock/job/append', { job_id, text: 'private' });
  const message = 'job subagent-1 belongs to another session';
  for (const meta of [as('b'), undefined]) {
    for (const name of ['job_read', 'job_stop']) {
      const { isError, text } = await host.tool(name, { job_id }, meta);
      assert.ok(isError && text.startsWith(`${message}. `), text);
    }
  }
  assert.equal((await host.request('paddock/follow', { owner: 'b', job_id })).error.message, message);
  assertFields(await host.tool('job_read', { job_id }, as('a')), { state: 'running', output: 'private' });
});

test("carries an agent's stop to the host, whose first settlement stands", async (t) => {
  const host = await Host.start(t);
  const job_id = await host.startJob('a');
  assert.match((await host.tool('list', {}, as('a'))).text, /^subagent-1 running.*: review\n/);
  const stop = host.tool('job_stop', { job_id, reason: 'enough' }, as('a'));
  assert.deepEqual(await host.notice('stopRequested'), { owner: 'a', job_id, reason: 'enough' });
  assert.equal((await host.tool('job_read', { job_id }, as('a'))).state, 'stopping');
  await host.ask('paddock/job/settle', { job_id, state: 'killed' });
  assertFields(await stop, { state: 'killed', reason: 'enough', containment: undefined });
  assert.deepEqual(await host.notice('settled'), { owner: 'a', job_id, state: 'killed' });
  assert.equal((await host.ask('paddock/job/settle', { job_id, state: 'failed' })).state, 'killed');
  assert.match((await host.request('paddock/job/append', { job_id, text: 'late' })).error.message, /settled/);
});

test('names a job that finished unseen once, to its owner alone', async (t) => {
  const host = await Host.start(t);
  const [seen, unseen] = [await host.startJob('a'), await host.startJob('a')];
  for (const job_id of [seen, unseen]) await host.ask('paddock/job/settle', { job_id, state: 'completed' });
  assert.doesNotMatch((await host.tool('run', { command: 'true' }, as('b'))).text, /subagent/);
  const read = () => host.tool('job_read', { job_id: seen }, as('a'));
  assertFields(await read(), { text: '[subagent-1 completed. Finished meanwhile: subagent-2 completed]', output: '' });
  assert.equal((await read()).text, '[subagent-1 completed]');
});

test('follows a command as it writes, and consumes nothing', async (t) => {
  const host = await Host.start(t);
  const [first, second] = [gate(t), gate(t)];
  const command = `${first.wait}; echo one; ${second.wait}; echo two`;
  const { job_id } = await host.tool('run', { command, background: true }, as('a'));
  const follow = (offset) => host.ask('paddock/follow', { owner: 'a', job_id, offset, wait_ms: 50_000 });
  const waiting = follow(0);
  first.open();
  assertFields(await waiting, { output: 'one\n', next_offset: 4, state: 'running' });
  second.open();
  assertFields(await follow(4), { output: 'two\n', next_offset: 8 });
  assertFields(await follow(8), { output: '', state: 'completed', exit_code: 0 });
  assert.equal((await host.tool('job_read', { job_id }, as('a'))).output, 'one\ntwo\n');
});

test("archives an owner's jobs and foreground commands, and no one else's", async (t) => {
  const host = await Host.start(t);
  const [job, foreground, foreign] = [new Witness(t), new Witness(t), new Witness(t)];
  const sleeper = (witness) => witness.script(`${stubbornDaemon}; sleep 60`);
  const job_id = await host.startJob('a');
  await host.tool('run', { command: sleeper(job), background: true }, as('a'));
  await host.tool('run', { command: sleeper(foreign), background: true }, as('b'));
  const run = host.tool('run', { command: sleeper(foreground), wait_ms: 50_000 }, as('a'));
  for (const witness of [job, foreground, foreign]) await witness.heard(/ready/);

  const archive = host.ask('paddock/archive', { owner: 'a' });
  assert.deepEqual(await host.notice('stopRequested'), { owner: 'a', job_id, reason: 'session archived' });
  // The commands end while the host's job, which started first, has yet to.
  assertFields(await run, { state: 'killed', reason: 'session archived' });
  await job.allGone();
  await host.ask('paddock/job/settle', { job_id, state: 'completed' });
  assert.deepEqual(
    (await archive).jobs.map((each) => `${each.job_id} ${each.state} ${each.reason}`),
    ['subagent-1 killed session archived', 'bash-1 killed session archived'],
  );
  assert.deepEqual([foreground.anyoneAlive(), foreign.anyoneAlive()], [false, true]);
  assert.equal((await host.tool('run', { command: 'sleep 60', background: true }, as('a'))).state, 'running');
});

test('notifies only a host that has declared the capability or called a method', async (t) => {
  for (const [capabilities, expected] of [[{}, []], [{ experimental: { paddock: {} } }, ['bash-1 completed']]]) {
    const host = await Host.start(t, { capabilities });
    await host.tool('run', { command: 'true' });
    await host.tool('run', { command: 'true', background: true, wait_ms: 10_000 });
    await host.ask('ping');
    const notices = host.messages().filter(({ method }) => method);
    assert.deepEqual(notices.map(({ params }) => `${params.job_id} ${params.state}`), expected);
  }
});

test('refuses wrong host calls with the cause, and offers none as a tool', async (t) => {
  const host = await Host.start(t, { flags: ['--structured', '--max-jobs', '1'] });
  const { job_id } = await host.tool('run', { command: 'sleep 60', background: true }, as('a'));
  for (const [method, params, cause, invalid] of [
    ['paddock/archive', {}, /'owner'/, true],
    ['paddock/job/start', { owner: 'b', kind: 'term' }, /reserved/, true],
    ['paddock/job/start', { owner: 'b', kind: 'a/b' }, /kind/, true],
    ['paddock/job/start', { owner: 'a', kind: 'subagent' }, /^background job limit reached for this owner \(limit: 1\)/, false],
    ['paddock/job/append', { job_id, text: 'x'.repeat((1 << 20) + 1) }, /'text'.*1 MiB/, true],
    ['paddock/job/append', { job_id, text: 'x' }, /is a command/, false],
    ['paddock/job/settle', { job_id, state: 'running' }, /'state'/, true],
    ['paddock/job/settle', { job_id: 'subagent-7', state: 'failed' }, /^unknown job subagent-7$/, false],
    ['tools/call', { name: 'paddock/archive', arguments: { owner: 'a' } }, /unknown tool/, true],
  ]) {
    const { error } = await host.request(method, params);
    assert.match(error.message, cause);
    assert.equal(error.code === invalidParams, invalid, error.message);
  }
});

const batch = (...messages) => `${JSON.stringify(messages.map((message) => ({ jsonrpc: '2.0', ...message })))}\n`;
const runCall = (id, command) => ({ id, method: 'tools/call', params: { name: 'run', arguments: { command } } });

test('answers a batch with one array in 2025-03-26, leaving out notifications and cancelled calls', async (t) => {
  const server = new RawServer(t);
  await server.initialize('2025-03-26');
  server.write(batch({ method: 'notifications/initialized' }));
  const cancel = { method: 'notifications/cancelled', params: { requestId: 'cancelled' } };
  server.write(batch(runCall('run', 'echo hi'), runCall('cancelled', 'sleep 60'), cancel, { id: 'wrong', method: 'dance' }));
  const replies = await server.take(Array.isArray);
  assert.deepEqual(replies.map(({ id }) => id).sort(), ['run', 'wrong']);
  assert.match(textOf(replies.find(({ id }) => id === 'run').result), /^hi\n/);
  assert.equal(server.messages().length, 2);
});

test('refuses a batch in later revisions', async (t) => {
  const server = await RawServer.initialized(t);
  server.write(batch({ id: 'ping', method: 'ping' }));
  assert.equal((await server.reply(undefined)).error.code, -32600);
});

test("tells a job's exit code and proof as it settles, unless notifications are turned off", async (t) => {
  const declining = { experimental: { paddock: { notifications: false } } };
  const hosts = [
    await Host.start(t),
    await Host.start(t, { flags: ['--structured', '--no-notifications'] }),
    await Host.start(t, { capabilities: declining }),
  ];
  for (const host of hosts) {
    await host.ask('paddock/archive', { owner: 'nobody' });
    const { job_id } = await host.tool('run', { command: 'exit 3', background: true });
    await host.tool('job_read', { job_id, wait_ms: 10_000 });
    await host.ask('ping');
  }
  assertFields(await hosts[0].notice('settled'), { state: 'completed', exit_code: 3, proof: 'kernel' });
  for (const host of hosts.slice(1)) assert.deepEqual(host.messages().filter(({ method }) => method), []);
});

test('stops a job whose kind looks like a terminal, and gives no id to what it cannot read', async (t) => {
  const host = await Host.start(t);
  const { job_id } = await host.ask('paddock/job/start', { owner: 'a', kind: 'term-review' });
  assert.equal((await host.tool('job_stop', { job_id, wait_ms: 0 }, as('a'))).state, 'stopping');
  host.write('{bad\n');
  assert.equal('id' in (await host.take(({ error }) => error)), false);
});
