// The limits on what a server keeps, just under and far over. It would die of using more than 256 MiB.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { paddock, privateEnvironment } from '../clients/support/harness.js';
import { Client, pipe } from '../clients/support/serve.js';
import { eventually, Server, sharedFolders } from './server.mjs';

const mebibyte = 1 << 20;
const before = ['prlimit', `--data=${256 * mebibyte}`];

test('finished jobs: 10,000', async (t) => {
  const server = new Server(t, { before });
  const finish = async (owner) => {
    const { job_id } = (await server.request('paddock/job/start', { owner, kind: 'task', label: 'a task' })).result;
    await server.request('paddock/job/settle', { job_id, state: 'completed' });
  };
  const fill = async (from, to) => {
    for (let chat = from; chat < to; chat += 20) {
      const fillOne = async (_, index) => {
        for (let job = 0; job < 100; job++) await finish(`chat ${chat + index}`);
      };
      await Promise.all(Array.from({ length: 20 }, fillOne));
    }
  };
  const kept = async (chats) => {
    const list = (_, chat) => server.tool('list', {}, { 'paddock/owner': `chat ${chat}` });
    return (await Promise.all(Array.from({ length: chats }, list))).reduce((sum, { jobs }) => sum + jobs.length, 0);
  };
  await fill(0, 100);
  assert.equal(await kept(100), 10_000);
  await fill(100, 300);
  assert.equal(await kept(300), 10_000);
  await server.assertServes();
});

test('the memory that it took to list thousands of jobs for ps is given back', async (t) => {
  const env = sharedFolders();
  const server = new Server(t, { env });
  const finish = async (chat) => {
    const task = { owner: `chat ${chat % 40}`, kind: 'task', label: 'a task' };
    const { job_id } = (await server.request('paddock/job/start', task)).result;
    await server.request('paddock/job/settle', { job_id, state: 'completed' });
  };
  for (let chat = 0; chat < 4000; chat++) await finish(chat);
  const atFirst = server.memory('RssAnon');
  let listed;
  const options = { env: privateEnvironment(env), maxBuffer: 16 * mebibyte };
  const ps = promisify(execFile)(paddock, ['ps', '--all', '--json'], options).finally(() => (listed = true));
  // What these allocate meanwhile lies above the list, so the heap cannot simply shrink.
  for (let chat = 0; !listed; chat++) await finish(chat);
  assert.ok((await ps).stdout.split('"job_id"').length > 3900);
  await eventually(() => Math.max(server.memory('RssAnon') - atFirst, 1024), 1024);
});

test('input waiting for a job: 4 MiB', async (t) => {
  const server = new Server(t, { before });
  const { job_id } = await server.tool('run', { argv: ['sleep', '120'], keep_stdin: true, background: true });
  const text = 'x'.repeat(mebibyte);
  for (let sent = 0; sent < 4; sent++) await server.tool('job_send', { job_id, text });
  for (let sent = 0; sent < 300; sent++) {
    assert.match((await server.attempt('job_send', { job_id, text })).refusal, /limit: 4 MiB/);
  }
  assert.equal((await server.tool('job_stop', { job_id })).unread_input_bytes, 4 * mebibyte);
});

test('log files: eight times --log-size', async (t) => {
  const server = new Server(t, { before, flags: ['--log-size', '1M'] });
  const logs = [];
  const flood = async (jobs) => {
    for (let job = 0; job < jobs; job++) {
      logs.push((await server.tool('run', { argv: ['head', '-c', '4000000', '/dev/zero'], max_bytes: 4 })).log_path);
    }
    const sizes = () => logs.flatMap((log) => fs.statSync(log, { throwIfNoEntry: false })?.size ?? []);
    await eventually(() => sizes().map((size) => size > 0.85 * mebibyte && size <= mebibyte), Array(8).fill(true));
  };
  await flood(8);
  await flood(90);
});

test('until: 100 strings of 4 KiB', async (t) => {
  const server = new Server(t, { before });
  const strings = (count, size) => Array.from({ length: count }, (_, index) => `${index}`.padStart(size, 'a'));
  const command = "head -c 2000000 /dev/zero | tr '\\0' a; echo 99; sleep 60";
  assert.equal((await server.tool('run', { command, until: strings(100, 4096) })).wait, 'matched');
  assert.match((await server.attempt('run', { command, until: strings(50_000, 8) })).refusal, /limit: 100\)/);
  assert.match((await server.attempt('run', { command, until: strings(1, mebibyte) })).refusal, /limit: 4 KiB/);
});

test('serve: a collected stream takes no memory for its bound, and a pipe none for a reader who stops', async (t) => {
  const client = new Client(t, before);
  await client.call('process/start', { id: 1, argv: ['yes'], stdout: pipe(1) });
  await client.until(() => client.data(1).length === mebibyte);
  const collect = (keep_bytes) =>
    client.call('process/run', { id: 2, argv: ['echo'], stdout: { mode: 'collect', channel: 2, keep_bytes } });
  assert.match((await collect(2 ** 40)).error.message, /keep_bytes/);
  assert.equal((await collect(2 ** 30)).result.exit_code, 0);
  assert.equal((await client.call('process/status', { id: 1 })).result.state, 'running');
});
