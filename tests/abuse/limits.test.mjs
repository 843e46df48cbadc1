// Each limit, just under and far over, on a server that would die of using more than 256 MiB.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually, processes, Server } from './server.mjs';

const mebibyte = 1 << 20;

const capped = (t, flags) => new Server(t, { before: ['prlimit', `--data=${256 * mebibyte}`], flags });
const nested = (levels) => '['.repeat(levels) + ']'.repeat(levels);

test('a message: 8 MiB, 64 levels, 100,000 values', async (t) => {
  const server = capped(t);
  const ping = (value) => server.request('ping', { value });
  for (const within of ['x'.repeat(8 * mebibyte - 100), JSON.parse(nested(62)), Array(99_000).fill(0)]) {
    assert.deepEqual((await ping(within)).result, {});
  }
  assert.match((await ping('x'.repeat(300 * mebibyte))).error.message, /limit: 8 MiB/);
  assert.match((await ping(JSON.parse(nested(1000)))).error.message, /limit: 64 levels/);
  assert.match((await ping(Array(3_000_000).fill(0))).error.message, /limit: 100000/);
  await server.assertServes();
});

test('command, stdin and text: 1 MiB each', async (t) => {
  const server = capped(t);
  const { terminal_id } = await server.tool('terminal_open', { argv: ['bash', '--norc'] });
  const script = (size) => 'echo whole #'.padEnd(size, 'x');
  for (const [name, args, output] of [
    ['run', (size) => ({ command: script(size) }), 'whole\n'],
    ['run', (size) => ({ command: 'wc -c', stdin: script(size) }), `${mebibyte}\n`],
    ['terminal_send', (size) => ({ terminal_id, text: script(size) }), 'whole\n'],
  ]) {
    for (const size of [mebibyte + 1, 7 * mebibyte]) assert.match((await server.attempt(name, args(size))).refusal, /1 MiB/);
    assert.equal((await server.tool(name, args(mebibyte))).output, output);
  }
});

test('max_bytes and wait_ms are clamped', async (t) => {
  const server = capped(t);
  const sizeOf = async (size, max_bytes) => (await server.tool('run', { command: `yes | head -c ${size}`, max_bytes })).output.length;
  assert.equal(await sizeOf(16 << 10), 16 << 10);
  assert.equal(Math.ceil((await sizeOf(1e7)) / 1024), 16);
  assert.equal(await sizeOf(256 << 10, 256 << 10), 256 << 10);
  assert.equal(Math.ceil((await sizeOf(1e7, 1e15)) / 1024), 256);
  assert.equal((await capped(t, ['--max-wait', '100ms']).tool('run', { command: 'sleep 60', wait_ms: 1e15 })).wait, 'elapsed');
});

test('a terminal: 2 to 1000 columns, 1 to 1000 rows', async (t) => {
  const server = capped(t);
  const fill = String.raw`fill() { yes "$(printf '\033[31m%0999d' 0)" | head -n 1000; }; fill; printf '\033[?1049h'; fill; read go; echo full; cat`;
  const { terminal_id } = await server.tool('terminal_open', { argv: ['sh', '-c', fill], cols: 1000, rows: 1000 });
  assert.equal((await server.tool('terminal_send', { terminal_id, text: '', until: 'full' })).wait, 'matched');
  for (const [cols, rows] of [[1, 1], [2, 0], [1001, 1], [2, 1001], [1e9, 1e9]]) {
    assert.match((await server.attempt('terminal_open', { argv: ['cat'], cols, rows })).refusal, /1000/);
    assert.match((await server.attempt('terminal_resize', { terminal_id, cols, rows })).refusal, /1000/);
  }
  for (const size of [{ cols: 2, rows: 1 }, { cols: 1000, rows: 1000 }]) {
    assert.equal((await server.tool('terminal_resize', { terminal_id, ...size })).cols, size.cols);
  }
});

test('scrollback: 10,000 lines', async (t) => {
  const server = capped(t);
  for (const [count, first] of [[10_000, 1], [3_000_000, 2_990_001]]) {
    const { terminal_id } = await server.tool('terminal_open', { argv: ['seq', String(count)], rows: 1 });
    await server.tool('terminal_read', { terminal_id, wait_ms: 50_000, until: 'never' });
    const { output } = await server.tool('terminal_read', { terminal_id, view: 'scrollback', max_bytes: 256 << 10 });
    const lines = output.trimEnd().split('\n');
    assert.deepEqual([lines[0], lines.at(-1), lines.length], [String(first), String(count), 10_000]);
  }
});

/** Makes all the calls at once, and resolves to how many got through. All others must get that refusal. */
async function flood(count, attempt, refusal) {
  const replies = await Promise.all(Array.from({ length: count }, (_, index) => attempt(index)));
  for (const reply of replies) if (reply.refusal) assert.match(reply.refusal, refusal);
  return replies.filter((reply) => !reply.refusal).length;
}

test('an owner: 10 jobs and 10 terminals', async (t) => {
  const server = capped(t);
  assert.equal(await flood(1000, () => server.attempt('run', { argv: ['sleep', '60'], background: true }), /limit: 10\)/), 10);
  assert.equal(await flood(1000, () => server.attempt('terminal_open', { argv: ['cat'] }), /limit: 10\)/), 10);
  await server.assertServes();
});

test('a server: 100 terminals that have ended', async (t) => {
  const server = capped(t);
  const longLived = { terminal_id: (await server.tool('terminal_open', { argv: ['cat'] })).terminal_id };
  const opened = [];
  for (let index = 0; index < 100; index++) {
    if (index === 99) await server.tool('terminal_close', longLived);
    const owner = { 'paddock/owner': `o${index}` };
    const { terminal_id } = await server.tool('terminal_open', { argv: ['true'] }, owner);
    opened.push(() => server.attempt('terminal_close', { terminal_id }, owner));
    await opened.at(-1)();
  }
  assert.match((await opened[0]()).refusal, /unknown terminal/);
  assert.equal((await opened[1]()).state, 'closed');
  assert.equal((await server.tool('terminal_read', longLived)).state, 'closed');
});

test('a server: as many live ranges as its descriptors allow', async (t) => {
  const server = new Server(t, { before: ['prlimit', `--data=${256 * mebibyte}`, '--nofile=256:8000'] });
  const start = (index) => server.attempt('run', { argv: ['sleep', '120'], background: true }, { 'paddock/owner': `o${index % 500}` });
  let started = await flood(5000, start, /too many live ranges/);
  // One that is still starting takes more descriptors.
  await eventually(() => processes().filter(({ name }) => name === 'sleep').length, started);
  while (!(await start(started + 1)).refusal) started++;
  assert.equal(await flood(1000, start, new RegExp(`limit: ${started}, by the descriptor limit`)), 0);
  assert.ok(started > 2048 && server.descriptors() < 7000, `${started} ranges`);
  await server.request('paddock/archive', { owner: 'o0' });
  await server.assertServes();
  assert.equal(await server.leave(), 0);
  await eventually(() => processes().filter(({ name }) => name === 'sleep' || name === 'paddock-keeper'), []);
});

test('finished jobs: 32 MiB of output in the server, and archived owners go first', async (t) => {
  const server = capped(t);
  const as = (owner) => ({ 'paddock/owner': owner });
  const print = (owner) => server.tool('run', { argv: ['head', '-c', '300000', '/dev/urandom'], max_bytes: 4 }, as(owner));
  const kept = await print('still here');
  let last;
  for (let chat = 0; chat < 1000; chat++) {
    last = await print(`chat ${chat}`);
    await server.request('paddock/archive', { owner: `chat ${chat}` });
  }
  assert.ok(server.memory('VmRSS') < 64_000, `${server.memory('VmRSS')} KiB`);
  assert.deepEqual((await server.tool('list', {}, as('chat 0'))).jobs, []);
  await server.tool('job_read', { job_id: last.job_id }, as('chat 999'));
  await server.tool('job_read', { job_id: kept.job_id }, as('still here'));
});
