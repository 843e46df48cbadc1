// The log file, which holds what memory has dropped.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { tempFolder } from './support/harness.js';
import { agent, assertFields, gate } from './support/jobs.js';

const zeros = (bytes) => `head -c ${bytes} /dev/zero | tr '\\0' x`;
const withLogSize = (size) => ({ flags: ['--structured', '--grace', '100ms', '--log-size', size] });
const tmpfs = 0x01021994;

test('grep finds the one error in 51 MB, in a private file on a disk that goes with the server', async (t) => {
  const { tool, client } = await agent(t);
  const half = "yes 'compiling a file that is fine' | head -n 850000";
  const reply = await tool('run', { command: `echo first; ${half}; echo 'error: the one'; ${half}` });
  assert.ok(reply.text.includes(`All its output is in ${reply.log_path}`) && !reply.output.includes('error'));
  assert.equal(execFileSync('grep', ['-n', 'error', reply.log_path], { encoding: 'utf8' }), '850002:error: the one\n');
  const { size, mode } = fs.statSync(reply.log_path);
  assert.deepEqual([size, mode & 0o777, reply.log_ends_at], [51_000_021, 0o600, undefined]);
  assert.equal(fs.statSync(path.dirname(reply.log_path)).mode & 0o777, 0o700);
  assert.notEqual(fs.statfsSync(reply.log_path).type, tmpfs);
  await client.close();
  assert.ok(!fs.existsSync(path.dirname(reply.log_path)));
});

test('is made only when output is dropped, which a read of a finished job can bring about', async (t) => {
  const { tool } = await agent(t);
  const expected = execFileSync('seq', ['20000'], { encoding: 'utf8' });
  assertFields(await tool('run', { command: 'seq 20000', max_bytes: 200_000 }), { log_path: undefined });
  const start = gate(t);
  await tool('run', { command: `${start.wait}; seq 20000`, background: true });
  start.open();
  assert.equal((await tool('job_wait', { job_ids: 'bash-1' })).jobs[0].log_path, undefined);
  const { log_path } = await tool('job_read', { job_id: 'bash-1', max_bytes: 200_000 });
  assert.equal(fs.readFileSync(log_path, 'utf8'), expected);
});

test('stays within --log-size and says so, and 0 keeps output off the disk', async (t) => {
  const reply = await (await agent(t, withLogSize('1M'))).tool('run', { command: zeros(3_000_000) });
  assert.equal(reply.log_ends_at, (3 << 18) - 80);
  assert.ok(fs.statSync(reply.log_path).size <= 1 << 20);
  assert.match(reply.text, new RegExp(`${reply.log_ends_at}-${reply.log_resumes_at}.*--log-size`));
  const without = await (await agent(t, withLogSize('0'))).tool('run', { command: zeros(3_000_000) });
  assert.ok(without.dropped_bytes > 0);
  assert.doesNotMatch(without.text, /log/);
});

test("keeps eight logs' worth, and finished jobs give way first", async (t) => {
  const { tool } = await agent(t, withLogSize('300K'));
  const running = await tool('run', { command: `${zeros(400_000)}; echo done; sleep 60`, until: 'done' });
  const logs = [];
  for (let i = 0; i < 8; i++) logs.push((await tool('run', { command: zeros(400_000) })).log_path);
  assert.deepEqual([running.log_path, ...logs].map(fs.existsSync), [true, false, ...Array(7).fill(true)]);
  const oldest = await tool('job_read', { job_id: 'bash-2', offset: 0 });
  assert.equal(oldest.log_path, undefined);
  assert.match(oldest.text, /no log file \(other logs took the room\)/);
});

test('goes when its job is cleared', async (t) => {
  const { tool } = await agent(t);
  const { log_path } = await tool('run', { command: zeros(400_000), max_bytes: 1 << 18 });
  await tool('job_read', { job_id: 'bash-1' });
  for (let i = 0; i < 100; i++) await tool('run', { command: 'seq 9', max_bytes: 4 });
  // One worker removes and writes, in order.
  const next = await tool('run', { command: zeros(400_000) });
  assert.deepEqual([log_path, next.log_path].map(fs.existsSync), [false, true]);
});

test('when the disk takes no more, the job runs on and the reply says where the log ends', async (t) => {
  const { tool, client } = await agent(t);
  await tool('run', { command: 'true' });
  execFileSync('prlimit', [`--pid=${client.transport.pid}`, '--fsize=700000']);
  const reply = await tool('run', { command: `${zeros(20_000_000)}; echo; echo end` });
  assertFields(reply, { exit_code: 0, log_ends_at: 700_000 });
  assert.match(reply.text, /\nend\n.*ends at byte 700000 \(cannot write it: /);
});

test('a disk that hangs stalls neither the job nor the server', async (t) => {
  const { tool } = await agent(t);
  const { log_path } = await tool('run', { command: zeros(400_000) });
  // Opening the next log then blocks until the test reads it.
  const next = path.join(path.dirname(log_path), '2.log');
  execFileSync('mkfifo', [next]);
  const reply = await tool('run', { command: `${zeros(20_000_000)}; echo; echo end` });
  assertFields(reply, { exit_code: 0, log_path: undefined });
  assert.match(reply.text, /\nend\n.*the disk was too slow/);
  fs.createReadStream(next).resume();
});

test("the next start removes a crashed server's logs, and no live one's", async (t) => {
  const env = { XDG_STATE_HOME: tempFolder() };
  const serverWithLog = async () => {
    const server = await agent(t, { env });
    return { ...server, log: (await server.tool('run', { command: zeros(400_000) })).log_path };
  };
  const [crashed, live] = [await serverWithLog(), await serverWithLog()];
  const gone = new Promise((resolve) => {
    crashed.client.onclose = resolve;
  });
  process.kill(crashed.client.transport.pid, 'SIGKILL');
  await gone;
  // As after a crash between the making of a lock and of its folder.
  const stray = `${path.dirname(crashed.log)}0.lock`;
  fs.writeFileSync(stray, '');
  for (const lock of [stray, `${path.dirname(live.log)}.lock`]) fs.utimesSync(lock, 0, 0);
  await (await serverWithLog()).client.close();
  assert.deepEqual([crashed.log, stray, live.log].map(fs.existsSync), [false, false, true]);
});

test('drains 500 MB in 16 MB of memory', { skip: Boolean(process.env.PADDOCK_SANITIZE) }, async (t) => {
  const { tool, client } = await agent(t);
  assertFields(await tool('run', { command: 'head -c 500000000 /dev/zero' }), {
    exit_code: 0,
    log_ends_at: (48 << 20) - 80,
  });
  const peak = Number(fs.readFileSync(`/proc/${client.transport.pid}/status`, 'utf8').match(/VmHWM:\s*(\d+)/)[1]);
  assert.ok(peak <= 16_000, `${peak} kB`);
});
