// What an agent waits for: a port, a line, silence, several jobs. And what it is told when a wait runs out.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { eventually } from './support/eventually.js';
import { execute, paddock, tempFolder } from './support/harness.js';
import { agent, assertFields, gate } from './support/jobs.js';
import { freePort, listen, silentServer } from './support/ports.js';

const vite = path.join(path.dirname(fileURLToPath(import.meta.url)), 'node_modules/vite/bin/vite.js');
const servers = {
  Vite: (port) => `'${process.execPath}' '${vite}' --host 127.0.0.1 --port ${port} --strictPort`,
  'http.server': (port) => `python3 -m http.server --bind 127.0.0.1 ${port}`,
};

for (const [name, command] of Object.entries(servers)) {
  test(`${name} is known to listen in one call, and a second learns in one who holds the port`, async (t) => {
    const { tool, cwd } = await agent(t);
    fs.writeFileSync(path.join(cwd, 'index.html'), 'hello');
    const port = await freePort();
    const first = await tool('run', { command: command(port), background: true, until_port: port });
    assertFields(first, { job_id: 'bash-1', state: 'running', wait: 'listening', ports: [port] });
    assert.match(first.text, new RegExp(`^\\[bash-1 running.*Listening on port ${port}\\b`, 'm'));
    assert.match(await (await fetch(`http://127.0.0.1:${port}/`)).text(), /hello/);

    for (const wait of [{ until_port: port }, { until_port: 0 }, {}]) {
      const second = await tool('run', { command: command(port), ...wait });
      assertFields(second, { exit_code: 1, wait: 'finished', ports: undefined });
      assert.match(second.text, new RegExp(`Port ${port} is held by bash-1`));
      // Vite does not wait for its esbuild, which is a leftover until it notices.
      const end = second.job_id ? await tool('job_read', { job_id: second.job_id, wait_ms: 10_000 }) : second;
      assertFields(end, { state: 'completed' });
    }
  });
}

test('finds a silent server without connecting, and shows its port in list and ps', async (t) => {
  const env = { XDG_RUNTIME_DIR: tempFolder() };
  const { tool } = await agent(t, { env });
  const started = await tool('run', { argv: silentServer(0), background: true, until_port: 0 });
  assertFields(started, { wait: 'listening', output: '' });
  const [port] = started.ports;
  const listed = await tool('list');
  assertFields(listed.jobs[0], { ports: [port], pid: started.pid });
  assert.match(listed.text, new RegExp(`port ${port}`));
  assert.match((await execute(t, [paddock, 'ps'], { env })).stdout, new RegExp(`:${port}\\b`));
  const unrelated = `echo 'OSError: [Errno 98] Address already in use'; : ${port} 8000; exit 1`;
  assertFields(await tool('run', { command: unrelated }), { hint: undefined });
  const again = await tool('job_read', { job_id: 'bash-1', until_port: port, wait_ms: 0 });
  assertFields(again, { wait: 'listening', output: '' });
  assertFields(await tool('job_stop', { job_id: 'bash-1' }), { ports: undefined, pid: undefined });
});

test('takes no listener outside the range, and no connection, for a port of the job', async (t) => {
  const { tool, refusal } = await agent(t);
  const outside = await listen();
  t.after(() => outside.close());
  const { port } = outside.address();
  const client = `net.connect(${port}, '127.0.0.1', () => console.log('connected'))`;
  await tool('run', { argv: [process.execPath, '-e', client], until: 'connected' });
  for (const until_port of [port, 0]) {
    const reply = await tool('job_read', { job_id: 'bash-1', until_port, wait_ms: 150 });
    assertFields(reply, { wait: 'elapsed', ports: undefined, hint: undefined });
    assert.match(reply.text, until_port ? /does not listen on port \d+/ : /listens on no port/);
  }
  assert.match(await refusal('run', { command: 'true', until_port: 65536 }), /'until_port'.*65535/);
});

test('shows the ports of a terminal', async (t) => {
  const { tool } = await agent(t);
  const serve = `const s = net.createServer().listen(0, '127.0.0.1', () => console.log('on', s.address().port, 'now'))`;
  await tool('terminal_open', { argv: [process.execPath, '-e', `process.stdin.once('data', () => { ${serve} })`] });
  const reply = await tool('terminal_send', { terminal_id: 'term-1', text: 'go', until: 'now' });
  assert.deepEqual(reply.ports, [Number(reply.output.match(/on (\d+)/)[1])]);
});

test('awaits three builds in one call, names the one that failed, and consumes nothing', async (t) => {
  const { tool, cwd } = await agent(t);
  const start = gate(t);
  for (const [name, body] of Object.entries({ a: 'return 0;', b: 'return missing;', c: 'return 0;' })) {
    fs.writeFileSync(path.join(cwd, `${name}.c`), `int main(void) { ${body} }\n`);
    await tool('run', { command: `${start.wait}; c++ -o ${name} ${name}.c`, background: true });
  }
  assertFields(await tool('job_wait', { wait_ms: 20 }), { wait: 'elapsed' });
  const waiting = tool('job_wait', { all: true });
  await tool('list');
  for (let i = 0; i < 3; i++) start.open();
  const reply = await waiting;
  assert.deepEqual(
    reply.jobs.map((job) => job.exit_code),
    [0, 1, 0],
  );
  assert.match(reply.text, /error: .*missing/);
  assert.match(reply.text, /bash-2 completed, exit 1.*Did not succeed: bash-2\]$/s);
  assert.match((await tool('job_read', { job_id: 'bash-2' })).output, /missing/);
  assertFields(await tool('job_wait'), { jobs: [], wait: 'finished' });
});

test('job_wait ends at the first job, counts a build that leaves a daemon once, and checks its ids', async (t) => {
  const { tool, refusal, call } = await agent(t);
  await tool('run', { command: 'sleep 60', background: true });
  const end = gate(t);
  await tool('run', { command: `sleep 60 & ${end.wait}; exit 3`, background: true });
  end.open();
  const first = await tool('job_wait', { job_ids: ['bash-1', 'bash-2', 'bash-1'] });
  assertFields(first, { wait: 'finished' });
  assert.deepEqual(
    first.jobs.map((job) => job.exit_code),
    [undefined, 3],
  );
  assertFields(await tool('job_wait', { wait_ms: 50 }), { wait: 'elapsed' });
  assert.match(await refusal('job_wait', { job_ids: ['bash-1', 'bash-9'] }), /^unknown job bash-9/);
  assert.match(await refusal('job_wait', { job_ids: [] }), /'job_ids' is empty/);
  assert.equal((await call('job_wait', { job_ids: 'bash-1', wait_ms: 0 })).structuredContent.jobs.length, 1);
});

test('shows the line that matched, and an exit that follows it', async (t) => {
  const { tool } = await agent(t);
  const failing = 'echo start; echo Port 5173 is already in use; exit 1';
  const failed = await tool('run', { command: failing, background: true, until: 'ready in' });
  assertFields(failed, { state: 'completed', exit_code: 1, matched_line: 'Port 5173 is already in use' });
  assert.match(failed.text, /Port 5173 is already in use\n.*exit 1.*Matched until/);

  const buried = String.raw`seq 200000; printf 'it is \033[1mready\033[0m at last\n'; seq 200000; sleep 60`;
  const reply = await tool('run', { command: buried, until: 'ready' });
  assertFields(reply, { wait: 'matched', matched_line: 'it is ready at last' });
});

test('quiet_ms needs new output first', async (t) => {
  const { tool } = await agent(t);
  const reply = await tool('run', { command: 'echo one; sleep 60', background: true, quiet_ms: 50 });
  assertFields(reply, { wait: 'quiet', output: 'one\n' });
  assertFields(await tool('job_read', { job_id: 'bash-1', quiet_ms: 10, wait_ms: 150 }), { wait: 'elapsed' });
});

test('a wait that runs out says what was not seen, the silence, the processes, the ports and the clamp', async (t) => {
  const { tool } = await agent(t, { flags: ['--structured', '--grace', '100ms', '--max-wait', '2s'] });
  const [node, , serve] = silentServer(0);
  const command = `sleep 61 & kill -STOP $!; '${node}' -e "${serve}"`;
  const { job_id } = await tool('run', { command, background: true });
  // A wait for the port would be clamped too.
  await eventually(async () => (await tool('job_read', { job_id })).ports);
  const reply = await tool('job_read', { job_id, until: 'never', wait_ms: 60_000 });
  assert.equal(reply.wait, 'elapsed');
  assert.ok(reply.silent_ms >= 1900, reply.text);
  assert.equal(reply.running.filter((process) => process.suspended).length, 1);
  const parts = [/until was not seen/, /Silent for \d/, /Still running: .*node/, /Suspended: /, /clamped to 2000/];
  for (const part of [...parts, new RegExp(`Listening on port ${reply.ports[0]}`)]) assert.match(reply.text, part);
});

test('says why a call with no free slot outlasted its wait', async (t) => {
  const { tool, tools } = await agent(t, { flags: ['--structured', '--grace', '100ms', '--max-jobs', '1'] });
  await tool('run', { command: 'sleep 60', background: true });
  const reply = await tool('run', { command: 'sleep 0.5', wait_ms: 1 });
  assertFields(reply, { exit_code: 0, job_id: undefined });
  assert.match(reply.text, /No job slot was free/);
  assert.match(tools[0].inputSchema.properties.wait_ms.description, /Stops nothing, unless no job slot is free/);
});

test('job_stop shows the last lines, and consumes nothing', async (t) => {
  const { tool } = await agent(t, { flags: ['--structured', '--grace', '1m'] });
  await tool('run', {
    command: `trap 'echo drained; exit' TERM; echo up; while :; do sleep 1 & wait; done`,
    until: 'up',
  });
  assert.match((await tool('job_stop', { job_id: 'bash-1' })).text, /drained\n\[bash-1 killed/);
  assert.match((await tool('job_read', { job_id: 'bash-1' })).output, /drained\n$/);
});
