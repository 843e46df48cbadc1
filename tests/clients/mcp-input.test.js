// Jobs whose input stays open: watchers, and programs that talk over pipes.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { agent, assertFields, gate } from './support/jobs.js';

const bin = (name) => path.join(path.dirname(fileURLToPath(import.meta.url)), 'node_modules/.bin', name);
const job_id = 'bash-1';

/** Replaces the file in one step, so that a watcher never builds half of it. */
function save(file, text) {
  fs.writeFileSync(`${file}.new`, text);
  fs.renameSync(`${file}.new`, file);
}

test('esbuild --watch stays up with keep_stdin, and a rebuild is awaited in one call', async (t) => {
  const { tool, cwd } = await agent(t);
  save(path.join(cwd, 'in.js'), 'console.log("first")');
  const argv = [bin('esbuild'), 'in.js', '--outfile=out.js', '--watch'];
  const started = await tool('run', { argv, keep_stdin: true, background: true, until: 'build finished' });
  assertFields(started, { state: 'running', wait: 'matched' });
  save(path.join(cwd, 'in.js'), 'console.log("second")');
  assertFields(await tool('job_read', { job_id, until: 'build finished' }), { state: 'running', wait: 'matched' });
  assert.match(fs.readFileSync(path.join(cwd, 'out.js'), 'utf8'), /second/);
  assertFields(await tool('job_send', { job_id, close: true, wait_ms: 10_000 }), { state: 'completed' });
  assert.match((await tool('run', { argv })).hint, /keep_stdin/);
});

test('tsc --watch stays up, and a rebuild is awaited in one call', async (t) => {
  const { tool, cwd } = await agent(t);
  save(path.join(cwd, 'a.ts'), 'let a: number = 1;');
  const argv = [bin('tsc'), 'a.ts', '--watch', '--lib', 'es5', '--skipLibCheck', '--preserveWatchOutput'];
  const until = 'Watching for file changes';
  assert.match((await tool('run', { argv, keep_stdin: true, background: true, until })).matched_line, /Found 0 errors/);
  save(path.join(cwd, 'a.ts'), 'let a: number = "one";');
  const rebuilt = await tool('job_read', { job_id, until });
  assert.equal(rebuilt.state, 'running');
  assert.match(rebuilt.matched_line, /Found 1 error/);
});

test('sends text as it is, after stdin, and closes', async (t) => {
  const { tool, refusal } = await agent(t);
  assertFields(await tool('run', { command: 'cat', stdin: 'a', keep_stdin: true, until: 'a' }), { output: 'a' });
  assertFields(await tool('job_send', { job_id, text: 'bé', until: 'é' }), { output: 'bé', wait: 'matched' });
  assert.match(await refusal('job_send', { job_id }), /give 'text', 'close' or 'signal'/);
  assert.match(await refusal('job_send', { job_id, text: 'unsent', signal: 'NONE' }), /'signal'/);
  const last = await tool('job_send', { job_id, text: 'c', close: true, wait_ms: 10_000 });
  assertFields(last, { output: 'c', exit_code: 0, unread_input_bytes: undefined });
  assert.match(await refusal('job_send', { job_id, text: 'd' }), /nothing was sent to bash-1: it has ended/);
});

test('a job that does not read stalls nothing, and every byte is accounted for', async (t) => {
  const { tool, refusal } = await agent(t);
  await tool('run', { command: 'sleep 60', keep_stdin: true, background: true });
  const text = 'x'.repeat(1 << 20);
  for (let i = 0; i < 4; i++) await tool('job_send', { job_id, text });
  assert.match(await refusal('job_send', { job_id, text }), /limit: 4 MiB/);
  assertFields(await tool('run', { command: 'echo free' }), { output: 'free\n' });
  const stopped = await tool('job_stop', { job_id });
  assert.equal(stopped.unread_input_bytes, 4 << 20);
  assert.match(stopped.text, /4194304 bytes of input were never read/);
});

test('counts input that was left in the pipe, also after a close', async (t) => {
  const { tool } = await agent(t);
  const end = gate(t);
  await tool('run', { command: `read -r line; echo took; ${end.wait}`, keep_stdin: true, background: true });
  await tool('job_send', { job_id, text: 'one\nrest', close: true, until: 'took' });
  end.open();
  assertFields(await tool('job_read', { job_id, wait_ms: 10_000 }), { state: 'completed', unread_input_bytes: 4 });
});

test('refuses input that nothing could read', async (t) => {
  const { tool, refusal } = await agent(t);
  await tool('run', { command: 'exec <&-; echo closed; sleep 60', keep_stdin: true, until: 'closed' });
  assert.match(await refusal('job_send', { job_id, text: 'x' }), /nothing in it has its input open/);
  await tool('run', { command: 'sleep 60', background: true });
  assert.match(await refusal('job_send', { job_id: 'bash-2', text: 'x' }), /without keep_stdin/);
});

test('signals the program that ends a command, not a shell around it', async (t) => {
  const { tool } = await agent(t);
  const program = `process.on('SIGHUP', () => console.log('reloaded', process.pid)); console.log('up');
    setTimeout(() => {}, 60000)`;
  const { pid } = await tool('run', { command: `cd / && MODE=dev '${process.execPath}' -e "${program}"`, until: 'up' });
  const reply = await tool('job_send', { job_id, signal: 'HUP', until: 'reloaded' });
  assertFields(reply, { state: 'running', matched_line: `reloaded ${pid}` });
});

test('a signal passes a shell that has stayed, unless the script has a trap for it', async (t) => {
  const { tool } = await agent(t);
  const server = `'${process.execPath}' -e "process.on('SIGHUP', () => console.log('reloaded')); console.log('up');
    setTimeout(() => {}, 60000)"`;
  for (const [command, matched_line] of [
    [`${server} 2>&1`, 'reloaded'],
    [`sleep 60 & ${server} | cat; echo next`, 'reloaded'],
    [`(cd /; ${server}; echo next); echo next`, 'reloaded'],
    [`trap 'echo script reloaded' HUP; echo up; while :; do sleep 0.05; done`, 'script reloaded'],
  ]) {
    const { job_id } = await tool('run', { command, until: 'up' });
    const reply = await tool('job_send', { job_id, signal: 'HUP', until: 'reloaded' });
    assertFields(reply, { state: 'running', matched_line, signal: undefined });
  }
  const { job_id } = await tool('run', { command: `${server} 2>&1; echo next`, until: 'up' });
  assertFields(await tool('job_send', { job_id, signal: 'TERM', wait_ms: 10_000 }), { signal: 'TERM', output: '' });
});
