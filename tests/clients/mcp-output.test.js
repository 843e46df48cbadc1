// Output that is too long, too fast or cut in awkward places.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { Witness } from './support/harness.js';
import { agent, assertFields, gate } from './support/jobs.js';

test('gives the start and the end of long output, and counts exactly what is missing', async (t) => {
  const { tool } = await agent(t);
  const all = `${Array.from({ length: 400_000 }, (_, i) => i + 1).join('\n')}\nFAILED\n`;
  const reply = await tool('run', { command: 'seq 400000; echo FAILED >&2; exit 2' });
  assertFields(reply, { job_id: 'bash-1', state: 'completed', exit_code: 2, next_offset: all.length });
  const { dropped_bytes, skipped: { from, to } } = reply;
  assert.equal(from, all.length - (256 << 10));
  const head = all.slice(0, from - dropped_bytes);
  assert.ok(head.startsWith('1\n2\n') && reply.output.length <= 16 << 10);
  assert.equal(reply.output, `${head}[... ${dropped_bytes} bytes dropped, bytes ${from}-${to} skipped ...]\n${all.slice(to)}`);
  assert.match(reply.text.split('\n').at(-1), new RegExp(`${dropped_bytes} bytes.*job_read with offset ${from}`));

  const rest = await tool('job_read', { job_id: 'bash-1', offset: from, max_bytes: 1e9 });
  assertFields(rest, { dropped_bytes: undefined, skipped: undefined, next_offset: all.length });
  assert.ok(rest.output === all.slice(from));
  assert.ok((await tool('job_read', { job_id: 'bash-1', offset: 0, max_bytes: 1e9 })).output === all.slice(0, 256 << 10));
  assertFields(await tool('job_read', { job_id: 'bash-1' }), { output: '', dropped_bytes: undefined });
});

test('delivers a character that is read in two halves once', async (t) => {
  const { tool } = await agent(t);
  const rest = gate(t);
  const first = await tool('run', { command: String.raw`printf 'a\342\202'; ${rest.wait}; printf '\254\n'`, until: 'a' });
  assertFields(first, { output: 'a', next_offset: 1 });
  rest.open();
  assertFields(await tool('job_read', { job_id: first.job_id, wait_ms: 10_000 }), { output: '€\n', next_offset: 5 });
});

test('shows the first and the last state of a progress line, and counts the rest', async (t) => {
  const { tool } = await agent(t);
  const reply = await tool('run', { command: String.raw`for i in $(seq 5000); do printf '\r\033[K%d/5000' $i; done` });
  assertFields(reply, { output: String.raw`1/5000\r[... 4998 redraws left out ...]\r5000/5000`, job_id: undefined });
  assert.match(reply.text, /r5000\/5000\n\[exit 0\]$/);
});

test('keeps the reply to 20 MB without a newline small', async (t) => {
  const { tool } = await agent(t);
  const reply = await tool('run', { command: String.raw`head -c 20000000 /dev/zero | tr '\0' x` });
  assert.ok(reply.output.length <= 16 << 10 && reply.text.length < 17 << 10);
  const delivered = reply.output.match(/x/g).length;
  assert.equal(delivered + reply.dropped_bytes + reply.skipped.to - reply.skipped.from, 20_000_000);
});

test('stays under 16 MB while a job writes 1 GB unread, and answers other calls meanwhile', async (t) => {
  const { tool, client } = await agent(t);
  const witness = new Witness(t);
  // The flood goes on after its gigabyte, so every call below is answered during it.
  const command = witness.script('echo begun >&9; head -c 1000000000 /dev/zero; echo written >&9; exec cat /dev/zero');
  const { job_id } = await tool('run', { command, background: true, timeout_ms: 60_000 });
  await witness.heard(/begun/);
  assert.equal((await tool('run', { command: 'echo meanwhile' })).output, 'meanwhile\n');
  await witness.heard(/written/);
  assert.equal((await tool('list')).jobs[0].state, 'running');
  assert.equal((await tool('job_stop', { job_id })).state, 'killed');
  assert.ok((await tool('job_read', { job_id })).next_offset >= 1e9);

  // Only Linux records the peak, and a sanitizer's own memory would be most of it.
  if (process.platform !== 'linux' || process.env.PADDOCK_SANITIZE) return;
  const status = fs.readFileSync(`/proc/${client.transport.pid}/status`, 'utf8');
  const peak = Number(status.match(/VmHWM:\s*(\d+) kB/)[1]) * 1024;
  t.diagnostic(`peak memory: ${peak} bytes`);
  assert.ok(peak < 16e6, `${peak} bytes`);
});
