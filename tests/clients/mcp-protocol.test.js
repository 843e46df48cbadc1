// `paddock mcp` with clients that misbehave or go away.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { Witness, patience, stubbornDaemon } from './support/harness.js';
import { RawServer } from './support/mcp.js';

const parseError = -32700;
const invalidRequest = -32600;
const methodNotFound = -32601;
const invalidParams = -32602;

const ping = (params) => `{"jsonrpc":"2.0","id":"probe","method":"ping","params":${params}}`;
const nested = (levels) => '['.repeat(levels) + ']'.repeat(levels);

test('agrees to each revision that it knows, and otherwise offers its newest', async (t) => {
  for (const revision of ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25']) {
    assert.equal((await new RawServer(t).initialize(revision)).protocolVersion, revision);
  }
  assert.equal((await new RawServer(t).initialize('1999-01-01')).protocolVersion, '2025-11-25');
});

for (const [name, line, codes] of [
  ['text that is not JSON', 'hello', [parseError]],
  ['a message cut short', '{"jsonrpc":"2.0","id":', [parseError]],
  ['invalid UTF-8', Buffer.from(ping('{"a":"\xff"}'), 'latin1'), [parseError]],
  ['a number too large to hold', ping('{"a":1e999}'), [parseError]],
  ['a bare value', '42', [invalidRequest]],
  ['an empty batch', '[]', [invalidRequest]],
  ['a method that is no string', '{"jsonrpc":"2.0","id":"probe","method":7}', [invalidRequest]],
  ['an id that is an object', '{"jsonrpc":"2.0","id":{},"method":"ping"}', [invalidRequest]],
  ['an unknown method', '{"jsonrpc":"2.0","id":"probe","method":"dance"}', [methodNotFound]],
  ['a call without a tool', '{"jsonrpc":"2.0","id":"probe","method":"tools/call"}', [invalidParams]],
  ['an unknown tool', '{"jsonrpc":"2.0","id":"probe","method":"tools/call","params":{"name":"x"}}', [invalidParams]],
  ['params that are text', '{"jsonrpc":"2.0","id":"probe","method":"tools/call","params":"x"}', [invalidRequest, invalidParams]],
  ['65 levels of nesting', ping(`{"a":${nested(63)}}`), [parseError, invalidRequest]],
  ['a million levels of nesting', ping(`{"a":${nested(1e6)}}`), [parseError, invalidRequest]],
  ['a message over 8 MiB', ping(`{"a":"${'x'.repeat(8 << 20)}"}`), [parseError, invalidRequest]],
]) {
  test(`answers ${name} with one error, and carries on`, async (t) => {
    const server = await RawServer.initialized(t);
    server.write(line);
    server.write('\n');
    const { error } = await server.take((message) => message.error);
    assert.ok(codes.includes(error.code), JSON.stringify(error));
    const { result } = await server.reply(server.sendRun({ command: 'echo alive' }));
    assert.equal(result.structuredContent.output, 'alive\n');
    assert.equal(server.messages().filter((message) => message.error).length, 1);
  });
}

test('accepts messages just within the limits', async (t) => {
  const server = await RawServer.initialized(t);
  for (const params of [`{"a":${nested(62)}}`, `{"a":"${'['.repeat((8 << 20) - 100)}"}`]) {
    server.write(`${ping(params)}\n`);
    assert.deepEqual((await server.reply('probe')).result, {});
  }
});

test('answers no notification, blank line or stray response', async (t) => {
  const server = await RawServer.initialized(t);
  server.notify('notifications/unheard-of');
  server.notify('notifications/cancelled', { requestId: 999 });
  server.notify('notifications/cancelled');
  server.write('\n\r\n{"jsonrpc":"2.0","id":77,"result":{}}\n');
  const { id } = await server.request('ping');
  assert.deepEqual(server.messages().slice(1).map((message) => message.id), [id]);
});

test('cancels by id, where 7 is not "7", and sends no reply to a cancelled call', async (t) => {
  const server = await RawServer.initialized(t);
  const [cancelled, spared] = [new Witness(t), new Witness(t)];
  for (const [id, witness] of [[7, cancelled], ['7', spared]]) {
    const command = witness.script('echo ready >&9; sleep 60');
    server.send('tools/call', { name: 'run', arguments: { command, wait_ms: 50_000 } }, id);
    await witness.heard(/ready/);
  }
  server.notify('notifications/cancelled', { requestId: 7 });
  await cancelled.allGone();
  await server.reply(server.sendRun({ command: 'true' }));
  assert.equal(spared.anyoneAlive(), true);
  assert.equal(server.messages().some(({ id }) => id === 7), false);
});

/** Stops reading, then has the server produce far more than a pipe holds. Returns the ids of those calls. */
async function clog(t, server) {
  server.child.stdout.pause();
  const ids = [];
  for (let i = 0; i < 4; i++) {
    const witness = new Witness(t);
    ids.push(server.sendRun({ command: witness.script('seq 100000; echo done >&9'), max_bytes: 256 << 10 }));
    await witness.heard(/done/);
  }
  return ids;
}

test('keeps deadlines and cancellations while the client does not read, and loses no reply', async (t) => {
  const server = await RawServer.initialized(t);
  const ids = await clog(t, server);
  const [timed, cancelled] = [new Witness(t), new Witness(t)];
  // The deadline counts from the request, and has to outlast the daemon's start.
  ids.push(server.sendRun({ command: timed.script(`${stubbornDaemon}; sleep 60`), timeout_ms: 4000 }));
  const requestId = server.sendRun({ command: cancelled.script(`${stubbornDaemon}; sleep 60`), wait_ms: 50_000 });
  await Promise.all([timed.heard(/ready/), cancelled.heard(/ready/)]);
  server.notify('notifications/cancelled', { requestId });
  await Promise.all([timed.allGone(), cancelled.allGone()]);

  server.child.stdout.resume();
  for (const id of ids) assert.ok((await server.reply(id)).result.structuredContent.state);
});

const endings = {
  'the end of its input': (child) => child.stdin.end(),
  TERM: (child) => child.kill('SIGTERM'),
  INT: (child) => child.kill('SIGINT'),
  HUP: (child) => child.kill('SIGHUP'),
};

async function startStubbornWork(t, server) {
  const witnesses = [new Witness(t), new Witness(t), new Witness(t)];
  for (const witness of witnesses) {
    server.sendRun({ command: witness.script(`${stubbornDaemon}; sleep 60`), wait_ms: 50_000 });
    await witness.heard(/ready/);
  }
  return witnesses;
}

for (const [name, end] of Object.entries(endings)) {
  test(`exits within 1 s of ${name} and leaves nothing, though its output is clogged`, async (t) => {
    const server = await RawServer.initialized(t, ['--grace', '1500ms']);
    await clog(t, server);
    const witnesses = await startStubbornWork(t, server);
    const asked = performance.now();
    end(server.child);
    await once(server.child, 'exit', { signal: AbortSignal.timeout(patience) });
    const elapsed = performance.now() - asked;
    assert.ok(elapsed < 1000, `it took ${elapsed} ms`);
    for (const witness of witnesses) await witness.allGone();
  });
}

test('asks commands to stop before it leaves, and exits 0', async (t) => {
  const server = await RawServer.initialized(t, ['--grace', '1m']);
  const witness = new Witness(t);
  server.sendRun({ command: witness.script(`trap 'echo bye >&9' EXIT; sh -c 'echo ready >&9; exec sleep 60'`) });
  await witness.heard(/ready/);
  server.child.stdin.end();
  assert.equal((await server.ended()).status, 0);
  await witness.heard(/bye/);
});

test('leaves nothing when it is killed', async (t) => {
  const server = await RawServer.initialized(t);
  const witnesses = await startStubbornWork(t, server);
  server.child.kill('SIGKILL');
  for (const witness of witnesses) await witness.allGone();
});
