// `paddock serve`, spoken to by hand, as a client in another language would.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'node:test';
import { stubbornDaemon, Witness } from './support/harness.js';
import { Client, pipe } from './support/serve.js';

test('it greets, and carries any bytes in arguments, input and output', async (t) => {
  const client = new Client(t);
  const { params: hello } = await client.next((message) => message.method === 'hello');
  assert.deepEqual(
    [hello.protocol, hello.pid, hello.parent, hello.inherit],
    [1, client.server.pid, process.pid, false],
  );
  const argv = ['sh', '-c', 'printf %s "$0$V"; cat', { bytes: [0xe9] }];
  const answer = client.call('process/run', {
    id: 1,
    argv,
    env: { V: { bytes: [0xff] } },
    stdin: pipe(1),
    stdout: pipe(2),
  });
  client.send('D', 1, 3, Buffer.from([0, 10, 0x80]));
  client.send('E', 1, 0);
  assert.deepEqual([...(await client.all(2))], [0xe9, 0xff, 0, 10, 0x80]);
  const { state, exit_code, proof } = (await answer).result;
  assert.deepEqual([state, exit_code, proof], ['completed', 0, 'kernel']);
});

test('it sends exactly as much as it has credit for', async (t) => {
  const client = new Client(t);
  await client.call('process/start', { id: 1, argv: ['cat', '/dev/zero'], stdout: pipe(5) });
  for (const total of [1 << 20, (1 << 20) + 7]) {
    await client.until(() => client.data(5).length >= total);
    await client.call('process/run', { id: 2, argv: ['true'] });
    assert.equal(client.data(5).length, total);
    client.send('C', 5, 7);
  }
});

test('a stop can overtake the start, and the status still has its proof', async (t) => {
  const client = new Client(t);
  const answer = client.call('process/run', { id: 1, argv: ['sleep', '60'] });
  await client.call('process/stop', { id: 1, reason: 'changed my mind' });
  const { state, reason, proof, exit_code } = (await answer).result;
  assert.deepEqual([state, reason, proof, exit_code], ['killed', 'changed my mind', 'kernel', undefined]);
});

test('a wrong request is refused by name, and the server goes on', async (t) => {
  const client = new Client(t);
  await client.call('process/start', { id: 1, argv: ['cat'], stdin: pipe(1) });
  const refusals = [
    [{ id: 1 }, /this id is in progress/],
    [{ stdout: pipe(1) }, /channel 1 is in use/],
    [{ stdout: pipe(2), stderr: pipe(2) }, /channel 2 is in use/],
    [{ stdout: { mode: 'pipe' } }, /in 'stdout', 'channel' is required/],
    [{ stdout: { mode: 'inherit' } }, /not given the client's streams/],
    [{ stdout: { mode: 'passed' } }, /did not arrive/],
    [{ stdin: { mode: 'merge' } }, /only standard error/],
    [{ stdout: { mode: 'collect', channel: 2, keep_bytes: 2 ** 30 + 1 } }, /keep_bytes/],
    [{ stop_signal: 'NONE' }, /no signal 'NONE'/],
    [{ uid: 0 }, /unknown argument 'uid'/],
    [{ env: { A: 'x'.repeat(9 << 20) } }, /limit: 8 MiB/],
  ];
  for (const [more, message] of refusals) {
    assert.match((await client.call('process/run', { id: 2, argv: ['true'], ...more }, 1)).error.message, message);
  }
  const { error } = await client.call('process/run', { id: 2, argv: ['true'], cwd: '/etc/passwd' });
  assert.deepEqual([error.code, error.data], [1000, { code: 'bad_folder', errno: 'ENOTDIR' }]);
  client.sendText('{"broken');
  await client.next((message) => message.error?.code === -32700);
  assert.equal((await client.call('process/status', { id: 1 })).result.state, 'running');
});

test('a message far over the limit takes no memory', { skip: Boolean(process.env.PADDOCK_SANITIZE) }, async (t) => {
  const client = new Client(t);
  const megabyte = Buffer.alloc(1 << 20, ' ');
  client.send('M', 0, 300 << 20);
  for (let count = 0; count < 300; ++count) {
    if (!client.server.stdin.write(megabyte)) await once(client.server.stdin, 'drain');
  }
  await client.next((message) => /too large/.test(message.error?.message));
  const peak = Number(fs.readFileSync(`/proc/${client.server.pid}/status`, 'utf8').match(/VmHWM:\s+(\d+)/)[1]);
  assert.ok(peak < 40_000, `${peak} kB`);
});

for (const [what, offend, status, complaint] of [
  ['its input ends', (client) => client.server.stdin.end(), 0],
  ['it gets what is no frame', (client) => client.server.stdin.write('{"jsonrpc":"2.0"}\n'), 125, /paddock mcp/],
  ['a channel overdraws its credit', (client) => client.send('D', 1, 2 << 20, Buffer.alloc(2 << 20)), 125, /credit/],
]) {
  test(`when ${what}, it ends its ranges and exits`, async (t) => {
    const [client, witness] = [new Client(t), new Witness(t)];
    await client.call('process/start', {
      id: 1,
      script: witness.script(`${stubbornDaemon}; sleep 60`),
      stdin: pipe(1),
    });
    await witness.heard(/ready/);
    offend(client);
    assert.deepEqual(await client.exit, [status, null]);
    await witness.allGone();
    if (complaint) assert.match(client.frames.find((message) => message.method === 'fault').params.text, complaint);
  });
}
