// Terminals with any program in them: their lifetime, owners, limits, views and sizes.
import assert from 'node:assert/strict';
import { EventEmitter } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { descriptorsAtRest } from './support/at-rest.js';
import { Witness, tempFolder } from './support/harness.js';
import { agent, assertFields, gate } from './support/jobs.js';
import { RawServer } from './support/mcp.js';
import { finished, open, openIn, openShell } from './support/terminals.js';

// More calls wait at once than Node expects.
EventEmitter.defaultMaxListeners = 20;

const numbers = (last) => Array.from({ length: last }, (_, index) => `${index + 1}\n`).join('');

/** A server whose calls name their owner. */
async function sharedServer(t) {
  const server = await RawServer.initialized(t);
  const call = async (owner, name, args) =>
    (await server.request('tools/call', { name, arguments: args, _meta: { 'paddock/owner': owner } })).result;
  return { server, call };
}

test('gives the program its size, type, folder, environment and controlling terminal', async (t) => {
  const script = 'stty size </dev/tty; echo $TERM $PWD $ADDED ${COLUMNS-}';
  const server = await agent(t, { env: { COLUMNS: '7', TERM: 'other' } });
  const cwd = tempFolder();
  const run = async (args) => {
    const { opened, wait } = await openIn(server, ['sh', '-c', script], args);
    return opened.output + (await wait()).output;
  };
  assert.equal(await run({}), `40 120\nxterm-256color ${server.cwd}\n`);
  assert.equal(await run({ cols: 1000, rows: 1, term: 'vt100', cwd, env: { ADDED: 'yes' } }), `1 1000\nvt100 ${cwd} yes\n`);
});

test('refuses a terminal that cannot be, and gives it no id', async (t) => {
  const server = await agent(t);
  for (const [args, cause] of [
    [{ argv: ['no-such-program'] }, /no-such-program/],
    [{ argv: ['/no/such/bash'] }, /\/no\/such\/bash/],
    [{ argv: ['bash'], cwd: '/no/such/folder' }, /\/no\/such\/folder/],
    [{ argv: ['bash'], cols: 1 }, /'cols'.* 2 to 1000/],
    [{ argv: ['bash'], rows: 1001 }, /'rows'.* 1 to 1000/],
  ]) {
    assert.match(await server.refusal('terminal_open', args), cause);
  }
  const { id, refusal } = await openIn(server, ['cat']);
  assert.equal(id, 'term-1');
  assert.match(await refusal('send', {}), /'text' or 'keys'/);
  assert.match(await refusal('send', { text: 'x'.repeat((1 << 20) + 1) }), /'text'.*1 MiB/);
  assert.match(await refusal('resize', { cols: 1001, rows: 5 }), /'cols'/);
  assert.match(await refusal('signal', { signal: 'SIGUSR1' }), /interrupt, terminate, kill, suspend, hangup/);
  assert.match(await refusal('signal', { signal: 'kill' }), /terminal_close/);
  assert.match(await refusal('read', { terminal_id: 'term-9' }), /^unknown terminal term-9/);
});

test('has all the last output of a program that exits at once, 100 times', async (t) => {
  const server = await agent(t);
  for (let round = 0; round < 100; round++) {
    const { opened, wait, screen } = await openIn(server, ['seq', '1500']);
    const end = await wait();
    assertFields(end, { state: 'exited', wait: 'exited', exit_code: 0 });
    assert.equal(opened.output + end.output, numbers(1500));
    assert.match(await screen(), /\n1500\n\n$/);
  }
});

test('after an exit, can be read and closed, and nothing else', async (t) => {
  const { server, send, read, refusal, close } = await open(t, ['sh', '-c', 'read x; echo bye; kill -KILL $$']);
  assertFields(await send(''), { state: 'exited', signal: 'KILL', exit_code: undefined, output: '\nbye\n' });
  const changes = { send: { keys: ['Enter'] }, resize: { cols: 9, rows: 9 }, signal: { signal: 'interrupt' } };
  for (const [name, args] of Object.entries(changes)) assert.match(await refusal(name, args), /term-1 has exited/);
  assertFields(await read({ offset: 0 }), { output: '\nbye\n' });
  assert.equal((await server.tool('list')).terminals[0].state, 'exited');
  for (let again = 0; again < 2; again++) assertFields(await close(), { state: 'closed' });
  assert.match(await refusal('send', { text: 'x' }), /term-1 is closed/);
  assert.deepEqual((await server.tool('list')).terminals, []);
});

test('belongs to its owner, who has ten places, and ends when that owner is archived', async (t) => {
  const { server, call } = await sharedServer(t);
  const [mine, theirs] = [new Witness(t), new Witness(t)];
  const openFor = (owner, witness) => call(owner, 'terminal_open', { argv: ['sh', '-c', witness.script('echo on >&9; cat')] });
  // At once, so that the limit must count those that are still starting.
  const opened = await Promise.all(Array.from({ length: 11 }, () => openFor('a', mine)));
  assert.equal(opened.filter((result) => result.isError).length, 1);
  assert.match(opened[10].content[0].text, /^terminal limit reached for this owner \(limit: 10\).*terminal_close/);
  assert.equal((await openFor('b', theirs)).structuredContent.terminal_id, 'term-11');
  await theirs.heard(/on/);

  const uses = { send: { text: 'x' }, read: {}, resize: { cols: 9, rows: 9 }, signal: { signal: 'hangup' }, close: {} };
  for (const [name, args] of Object.entries(uses)) {
    const { content } = await call('b', `terminal_${name}`, { terminal_id: 'term-1', ...args });
    assert.match(content[0].text, /^terminal term-1 belongs to another session/);
  }
  assert.equal((await call('b', 'list')).structuredContent.terminals.length, 1);

  const waiting = call('a', 'terminal_read', { terminal_id: 'term-1', until: 'never' });
  await server.request('paddock/archive', { owner: 'a' });
  assert.deepEqual([mine.anyoneAlive(), theirs.anyoneAlive()], [false, true]);
  assertFields((await waiting).structuredContent, { state: 'closed', reason: 'session archived', wait: 'exited' });
  assert.equal((await openFor('a', mine)).structuredContent.state, 'open');
});

for (const signal of ['SIGTERM', 'SIGKILL']) {
  test(`leaves no process and no file when the server gets ${signal}`, async (t) => {
    const { server, call } = await sharedServer(t);
    const witness = new Witness(t);
    await call('a', 'terminal_open', { argv: ['bash'] });
    const text = witness.script('(trap "" TERM HUP; echo "$HISTFILE" >&9; sleep 60) &');
    await call('a', 'terminal_send', { terminal_id: 'term-1', text });
    const folder = path.dirname((await witness.heard(/.+(?=\n)/))[0]);
    assert.equal(fs.statSync(folder).mode & 0o777, 0o700);
    const removed = new Promise((resolve) => {
      const watcher = fs.watch(path.dirname(folder), () => fs.existsSync(folder) || resolve());
      t.after(() => watcher.close());
    });
    server.child.kill(signal);
    await witness.allGone();
    await Promise.race([removed, new Promise((_, reject) => setTimeout(reject, 15_000, 'the folder stays').unref())]);
  });
}

test('serves on while a program does not read its input, and later gives it every byte', async (t) => {
  const held = gate(t);
  const script = `stty raw -echo; echo on; ${held.wait}; head -c ${4 << 20} | wc -c`;
  const { server, wait, type, refusal } = await open(t, ['bash', '-c', `read; ${script}`]);
  assertFields(await wait(), { wait: 'input' });
  await type('\n', { until: 'on', wait_ms: 10_000 });
  const text = 'x'.repeat(1 << 20);
  for (let count = 0; count < 4; count++) assertFields(await type(text), { waiting_for_input: false });
  assert.match(await refusal('send', { text }), /limit: 4 MiB.*nothing was sent/);
  assertFields(await server.tool('run', { command: 'echo served' }), { output: 'served\n' });
  held.open();
  assertFields(await wait({ until: 'never' }), { state: 'exited', output: `${4 << 20}\n` });
});

test('serves on while a program floods it with queries and reads no answer', async (t) => {
  const { send, press } = await openShell(t, 'bash');
  assertFields(await send(`stty -echo; yes $'\\033[6n' | head -n 300000 | tr -d '\\n'; stty echo`), { wait: 'finished', activity: 'idle' });
  assertFields(await send('echo next'), finished('next\n'));
  await send('yes', { until: 'y\ny\n' });
  assertFields(await press('C-c'), { wait: 'finished', activity: 'idle' });
});

test('bounds new output, and keeps the rest for reads by offset and in the scrollback', async (t) => {
  const { send, read } = await openShell(t, 'bash', { rows: 5 });
  const { output, skipped, next_offset } = await send('seq 12000', { max_bytes: 1000 });
  assert.match(output, /^1\n2\n[^]*skipped[^]*\n12000\n$/);
  assert.ok(Buffer.byteLength(output) <= 1000);
  const middle = await read({ offset: skipped.from, max_bytes: 1 << 18 });
  assert.equal(output.slice(0, output.indexOf('[')) + middle.output, numbers(12000));
  assertFields(await read(), { output: '', next_offset });
  assertFields(await read({ view: 'screen' }), { output: '11997\n11998\n11999\n12000\nready>\n', cursor: { row: 5, col: 8 } });
  const all = await read({ view: 'scrollback', max_bytes: 1 << 18 });
  assert.equal(all.output, `${numbers(12000).slice(numbers(1996).length)}ready>\n`);
  assert.match((await read({ view: 'scrollback', max_bytes: 40 })).text, /\n12000\nready>\n\[.*offset 0 gets them/);
  assert.ok((await send('seq 100000')).dropped_bytes > 300_000);
});

test('consumes nothing and stops nothing when a wait is cancelled', async (t) => {
  const { server, id, wait, read } = await openShell(t, 'bash');
  const [held, witness, cancel] = [gate(t), new Witness(t), new AbortController()];
  const text = `echo one; echo on >'${witness.path}'; ${held.wait}; echo two`;
  const cancelled = server.call('terminal_send', { terminal_id: id, text }, { signal: cancel.signal });
  await witness.heard(/on/);
  cancel.abort();
  await assert.rejects(cancelled);
  assertFields(await read({ view: 'screen' }), { activity: 'busy' });
  held.open();
  assertFields(await wait(), finished('one\ntwo\n'));
});

test('refits a long line and wide characters to each size, and tells the program', async (t) => {
  const line = '0123456789'.repeat(100);
  const script = `import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
print(input() + '\\n日本語')
while signal.sigwait([signal.SIGWINCH]): print(*reversed(os.get_terminal_size()))`;
  const { send, resize, read, wait } = await open(t, ['python3', '-c', script], { cols: 80, rows: 10 });
  assertFields(await send(line, { until: '語\n' }), { cols: 80, rows: 10, wait: 'matched' });
  for (const cols of [40, 120, 2, 80]) {
    assertFields(await resize(cols, 10), { cols, rows: 10, state: 'open' });
    assertFields(await wait({ until: `10 ${cols}\n` }), { wait: 'matched' });
    const rows = (await read({ view: 'scrollback' })).output.split('\n');
    assert.equal(rows[0], line.slice(0, cols));
    assert.ok(rows.join('').startsWith(`${line}${line}日本語`));
  }
});

test('outlasts sequences that crash other emulators', async (t) => {
  const script = `printf '\\033[5b\\033[${Array(40).fill(1).join(';')}m日本語\\033[99999999999;99999999999H\\033[H'; cat`;
  const { wait, screen } = await open(t, ['sh', '-c', script], { cols: 2, rows: 4 });
  assertFields(await wait({ offset: 0 }), { state: 'open', wait: 'input', output: '日本語' });
  assert.equal(await screen(), '日\n本\n語\n\n');
});

test('stays flat over 600 terminals, and lets none inherit from another', async (t) => {
  const server = await agent(t);
  const proc = `/proc/${server.client.transport.pid}`;
  const memoryKiB = () => Number(fs.readFileSync(`${proc}/status`, 'utf8').match(/RssAnon:\s*(\d+)/)[1]);
  const cycle = async (count) => {
    for (let round = 0; round < count; round++) {
      const { close } = await openIn(server, round % 10 === 0 ? ['bash', '--norc'] : ['true']);
      assertFields(await close(), { state: 'closed' });
    }
    return [await descriptorsAtRest(server.client.transport.pid), memoryKiB()];
  };
  const [before, after] = [await cycle(100), await cycle(500)];
  assert.equal(after[0], before[0]);
  // A sanitizer holds freed memory back.
  if (!process.env.PADDOCK_SANITIZE) assert.ok(after[1] - before[1] < 512, `${before[1]} KiB, then ${after[1]}`);

  // The fourth descriptor is that of the listing itself.
  const [command, own] = ['ls -1 /proc/self/fd', { output: '0\n1\n2\n3\n' }];
  for (const shell of ['bash', 'zsh', 'bash']) assertFields(await (await openIn(server, [shell])).send(command), own);
  assertFields(await server.tool('run', { command }), own);
});
