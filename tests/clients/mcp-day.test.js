// What a day's work needs in one call, and answers that were once false.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { eventually } from './support/eventually.js';
import { skip, tempFolder } from './support/harness.js';
import { agent, assertFields, gate } from './support/jobs.js';
import { freePort, listen, silentServer } from './support/ports.js';
import { forEachShell, homeWith, open, openIn, openShell } from './support/terminals.js';

const serving = (port) => `${process.execPath} -e "${silentServer(port)[2]}"`;
const filler = (megabytes) => `yes 'compiling a unit, which went well enough' | head -c ${megabytes}000000; echo`;

test('one search finds the error in 81 MB, and its offset leads to it', async (t) => {
  const { tool } = await agent(t);
  const command = `echo 'error: first'; ${filler(76)}; printf '\\e[31merror\\e[m: late\\nits context\\n'; ${filler(5)}`;
  const { job_id, log_path, log_ends_at, log_resumes_at } = await tool('run', { command, wait_ms: 14_000 });
  const found = await tool('job_read', { job_id, search: 'error:' });
  const [, offset] = found.output.match(/^0: error: first\n(\d+): error: late\n$/) ?? assert.fail(found.text);
  assertFields(found, { matches: 2, dropped_bytes: log_resumes_at - log_ends_at });
  assert.match(found.text, /bytes are no longer kept, and were not searched/);
  assert.match((await tool('job_read', { job_id, offset, max_bytes: 40 })).output, /^error: late\nits context\n/);
  assert.ok(fs.statSync(log_path).size <= 64 << 20);
});

test('a full log has its start and its newest part, byte for byte', async (t) => {
  const { tool } = await agent(t, { flags: ['--structured', '--log-size', '1M'] });
  const whole = `${Array.from({ length: 900_000 }, (_, index) => index + 1).join('\n')}\n`;
  // In bursts, so that the newest part is both added to and replaced.
  const command = 'for n in $(seq 0 29); do seq $((n * 30000 + 1)) $((n * 30000 + 30000)); sleep 0.0$((n % 9)); done';
  const { job_id, log_path, log_ends_at: from, log_resumes_at: to } = await tool('run', { command });
  assert.ok(from > 700_000 && whole.length - to >= 1 << 17, `${from}-${to}`);
  const expected = `${whole.slice(0, from)}\n[... bytes ${from}-${to} left out ...]\n${whole.slice(to)}`;
  assert.ok(fs.readFileSync(log_path, 'latin1') === expected);
  let [offset, dropped] = [0, 0];
  while (offset < whole.length) {
    const piece = await tool('job_read', { job_id, offset, max_bytes: 200_000 });
    dropped += piece.dropped_bytes ?? 0;
    assert.ok(piece.output === whole.slice(offset + (piece.dropped_bytes ?? 0), piece.next_offset), `at ${offset}`);
    offset = piece.next_offset;
  }
  assert.ok(dropped > 0 && dropped <= to - from);
});

test('search and tail consume nothing, and a search that does not fit says where to go on', async (t) => {
  const { tool } = await agent(t);
  const { wait, open } = gate(t);
  const { job_id } = await tool('run', { command: `${wait}; seq 300; printf 'é7 at the end'`, background: true });
  open();
  await tool('job_wait');
  const read = (more) => tool('job_read', { job_id, ...more });
  assert.equal((await read({ tail: 2 })).output, '300\né7 at the end');
  assert.equal((await read({ search: ['299', 'é'], tail: 1 })).output, '1092: é7 at the end\n');
  assertFields(await read({ search: 'absent' }), { output: '', matches: 0 });
  const first = await read({ search: '7', max_bytes: 20 });
  assertFields(first, { output: '12: 7\n39: 17\n69: 27\n', matches: 58, next_offset: 99 });
  assert.equal((await read({ search: '7', offset: first.next_offset })).matches, 55);
  assert.match((await read()).output, /^1\n2\n/);
});

test('a tail that does not fit says so, and a search that waits ends at its match', async (t) => {
  const { tool } = await agent(t);
  const { wait, open } = gate(t);
  const { job_id } = await tool('run', { command: `seq 30000; ${wait}; echo late; sleep 60`, until: '30000' });
  assert.match((await tool('job_read', { job_id, tail: 5000, max_bytes: 60 })).text, /Only 10 lines fit/);
  const found = tool('job_read', { job_id, search: 'late', wait_ms: 10_000 });
  open();
  assertFields(await found, { wait: 'matched', matches: 1 });
});

test('a match within a line of several megabytes is found, and shown in part', async (t) => {
  const { tool } = await agent(t);
  const xs = (count) => `head -c ${count} /dev/zero | tr '\\0' x`;
  const { job_id } = await tool('run', { command: `${xs((1 << 20) - 3)}; printf NEEDLE; ${xs(2 << 20)}` });
  assert.match((await tool('job_read', { job_id, search: 'NEEDLE' })).output, /^\d+: x{1,256}NEEDLEx{256}\n$/);
});

test("one search finds the error in a terminal's 20,000 lines, and the terminal has a log", async (t) => {
  const shell = await openShell(t, 'bash');
  const lines = 'seq -f "line %g of a long and tedious build" 10000';
  const { log_path } = await shell.send(`${lines}; echo "error"": here"; ${lines}`);
  assert.match((await shell.read({ search: 'error:' })).output, /^\d+: error: here\n$/);
  assert.equal(fs.readFileSync(log_path, 'utf8').match(/tedious/g).length, 20_000);
  assert.match((await shell.read({ tail: 1 })).output, /^line 10000 of/);
});

for (const where of ['job', 'terminal']) {
  test(`a fresh wait on a ${where} passes over the result that was there`, async (t) => {
    const server = await agent(t);
    const { wait, open } = gate(t);
    const command = `for n in 1 2; do ${wait}; echo "Found"" $n errors"; done; sleep 60`;
    await server.tool(where === 'job' ? 'run' : 'terminal_open', { command, label: 'watch', wait_ms: 0 });
    const read = (more) => server.tool(`${where}_read`, { [`${where}_id`]: 'watch', ...more });
    open();
    await eventually(async () => (await read({ search: 'Found' })).matches);
    assert.equal((await read({ until: 'Found', fresh: true, wait_ms: 200, tail: 1 })).wait, 'elapsed');
    const next = read({ until: 'Found', fresh: true });
    await server.tool('list');
    open();
    assertFields(await next, { wait: 'matched', matched_line: 'Found 2 errors' });
  });
}

test('one call restarts Vite by its label, and knows that it listens again', async (t) => {
  const { tool, refusal } = await agent(t);
  const [port, cwd] = [await freePort(), tempFolder()];
  fs.writeFileSync(path.join(cwd, 'index.html'), 'my page');
  const vite = fileURLToPath(new URL('node_modules/vite/bin/vite.js', import.meta.url));
  const argv = [process.execPath, vite, '--host', '127.0.0.1', '--strictPort', '--port', `${port}`];
  const first = await tool('run', { argv, cwd, label: 'web', background: true, until_port: port });
  const second = await tool('job_restart', { job_id: 'web', until_port: port });
  assertFields(second, { job_id: 'bash-2', label: 'web', wait: 'listening', finished_jobs: undefined });
  assert.notEqual(second.pid, first.pid);
  assert.match(await (await fetch(`http://127.0.0.1:${port}/`)).text(), /my page/);
  assertFields(await tool('job_read', { job_id: 'bash-1' }), { state: 'killed', reason: 'restarted', proof: 'kernel' });
  assert.match(await refusal('job_restart', { job_id: 'bash-1' }), /restarted already/);
  assert.equal(
    (await tool('job_read', { job_id: 'web', until_port: port, fresh: true, wait_ms: 200 })).wait,
    'elapsed',
  );

  fs.rmSync(cwd, { recursive: true });
  assert.match(await refusal('job_restart', { job_id: 'web' }), /folder/);
});

test('a restart has the input, environment and whole time of the first start', async (t) => {
  const { tool } = await agent(t);
  const command = 'trap "" TERM; read -r line; echo "$line $WORD"; sleep 60';
  const start = { command, stdin: 'in\n', env: { WORD: 'env' }, timeout_ms: 1500, grace_ms: 1600, until: 'env' };
  const { job_id } = await tool('run', start);
  assertFields(await tool('job_restart', { job_id, until: 'env' }), { state: 'running', output: 'in env\n' });
});

test("a label names the one job in progress, or the newest, and never another owner's", async (t) => {
  const { tool, refusal, client } = await agent(t);
  for (const word of ['old', 'new'])
    await tool('run', { command: `echo ${word}`, label: 'a', background: true, wait_ms: 5000 });
  assert.equal((await tool('job_read', { job_id: 'a', tail: 1 })).output, 'new\n');
  await tool('run', { command: 'sleep 60', label: 'a', background: true });
  assert.equal((await tool('job_read', { job_id: 'a' })).job_id, 'bash-3');
  const others = await client.callTool({
    name: 'job_stop',
    arguments: { job_id: 'a' },
    _meta: { 'paddock/owner': 'b' },
  });
  assert.match(others.content[0].text, /^unknown job a/);
  await tool('run', { command: 'sleep 60', label: 'a', background: true });
  assert.match(await refusal('job_stop', { job_id: 'a' }), /label of bash-3 and bash-4/);
});

test('a bare job_wait leaves out a server, and a daemon whose command is known to have exited', async (t) => {
  const { tool } = await agent(t);
  const [port, { wait, open }] = [await freePort(), gate(t)];
  await tool('run', { argv: silentServer(port), background: true, until_port: port });
  await tool('run', { command: 'sleep 60 &' });
  assertFields(await tool('job_wait'), { jobs: [], wait: 'finished', services: ['bash-1', 'bash-2'] });
  await tool('run', { command: wait, background: true });
  const all = tool('job_wait', { all: true });
  await tool('list');
  open();
  assert.deepEqual(
    (await all).jobs.map(({ job_id, state }) => [job_id, state]),
    [['bash-3', 'completed']],
  );
});

test('status lines are short, and advice comes once', async (t) => {
  const { tool } = await agent(t);
  const said = async (name, args) => (await tool(name, args)).text;
  assert.equal(await said('run', { command: 'echo hi' }), 'hi\n[exit 0]');
  assert.equal(await said('run', { command: 'exit 3' }), '[exit 3]');
  assert.match(await said('run', { command: 'sleep 60', background: true }), /job_stop ends it/);
  assert.match(await said('run', { command: 'sleep 60', background: true }), /^\[bash-2 running for \w+\]$/);
  assert.match(await said('job_stop', { job_id: 'bash-1' }), /proof: kernel/);
  const weak = await agent(t, { flags: ['--containment', 'process-group'] });
  assert.match((await weak.tool('run', { command: 'true' })).text, /^\[exit 0; process-group, proof: observed/);
});

test('a timeout that meets only a daemon says so, and a mistyped server fails at once', async (t) => {
  const { tool } = await agent(t);
  const { job_id } = await tool('run', { command: 'sleep 60 &', timeout_ms: 700 });
  const end = await tool('job_read', { job_id, wait_ms: 10_000 });
  assertFields(end, { exit_code: 0, exited_before_stop: true, reason: 'timeout' });
  assert.match(end.text, /exit 0, and later only its leftovers were killed \(timeout\)/);
  assertFields(await tool('run', { command: 'nosuchserver --port 1', background: true }), { exit_code: 127 });
});

test("a port that somebody else holds is not the model's to free", async (t) => {
  const [{ tool }, theirs] = [await agent(t), await listen()];
  t.after(() => theirs.close());
  const { hint } = await tool('run', { argv: silentServer(theirs.address().port) });
  assert.match(hint, /not yours to stop: choose another port/);
});

test('until_port waits for `server &`, and returns when the server has died', async (t) => {
  const shell = await openShell(t, 'bash');
  const [first, second] = [await freePort(), await freePort()];
  assert.equal((await shell.send(`(sleep 0.3; ${serving(first)}) &`, { until_port: first })).wait, 'listening');
  assert.equal(
    (await shell.server.tool('run', { command: `(sleep 0.3; ${serving(second)}) &`, until_port: second })).wait,
    'listening',
  );
  await shell.send('kill %1; wait');
  const died = await shell.send('(sleep 0.2; exit 1) &', { until_port: first });
  assert.equal(died.wait, 'finished');
  assert.match(died.text, /listens on no port/);
  assert.equal((await shell.read({ until_port: first })).wait, 'finished');
});

test('until_port says so when the server cannot be inspected', async (t) => {
  if (process.getuid() !== 0) return skip(t, 'needs root');
  const [port, folder] = [await freePort(), tempFolder()];
  // Without this capability, root cannot look into another user's process.
  const blind = ['setpriv', '--bounding-set=-sys_ptrace', process.env.PADDOCK_BIN];
  const { tool } = await agent(t, { command: blind });
  const listener = `import socket, time; s = socket.create_server(("127.0.0.1", ${port})); time.sleep(60)`;
  const argv = ['setpriv', '--reuid=65534', '/usr/bin/python3', '-c', listener];
  const reply = await tool('run', { argv, cwd: folder, background: true, until_port: port });
  assert.equal(reply.wait, 'uninspectable');
  assert.doesNotMatch(reply.text, /does not listen/);
});

test('one call opens a shell and runs a command in it', async (t) => {
  const home = homeWith({ '.bashrc': 'echo welcome' });
  const { tool } = await agent(t, { env: { HOME: home, SHELL: '/bin/sh' } });
  const opened = await tool('terminal_open', { command: 'X=4; echo $((X * 2)); false', label: 'main' });
  assertFields(opened, { terminal_id: 'term-1', output: 'welcome\n8\n', exit_code: 1, wait: 'finished' });
  assert.match(opened.text, /\[term-1 exit 1/);
  assert.equal((await tool('terminal_send', { terminal_id: 'main', text: 'echo $X' })).output, '4\n');
  assert.match((await tool('terminal_open', { argv: ['/usr/bin/python3', '-q'], command: '6 * 7' })).output, /42/);

  fs.writeFileSync(path.join(home, '.bashrc'), 'read -r -p "Update? " answer');
  assert.match((await tool('terminal_open', { command: 'yes' })).not_sent, /first prompt/);
});

test('bash without start-up files has its PIPESTATUS, and so has a bash below it', async (t) => {
  const shell = await open(t, ['bash', '--norc']);
  assert.equal((await shell.send('false | cat; (exit ${PIPESTATUS[0]})')).exit_code, 1);
  await shell.send('true | (exit 3) | true');
  assert.equal((await shell.send('echo ${PIPESTATUS[@]}')).output, '0 3 0\n');
  assert.equal((await shell.send("bash -c 'false | true; echo ${PIPESTATUS[@]}'")).output, '1 0\n');
});

test('a prompt that redraws the accepted line does not pass for output', async (t) => {
  const rc = `sleep 60 &!
    precmd() { PROMPT=$'top %~\\n> ' RPROMPT=right }
    shorten() { PROMPT='❯ ' RPROMPT=; zle .reset-prompt; zle -R }; zle -N zle-line-finish shorten`;
  const shell = await openShell(t, 'zsh', { rc });
  for (const padding of ['', `: ${'x'.repeat(130)}; `]) {
    const reply = await shell.send(`${padding}sleep 0.3; echo BUILT`, { until: 'BUILT' });
    assert.equal(reply.output, 'BUILT\n');
    await shell.wait();
  }
});

test('nor do the other lines and the right side of such a prompt, beside a background job', async (t) => {
  const rc = `sleep 60 &!
    stamp() { PROMPT=$'top %~\\n> ' RPROMPT='at %*'; zle .reset-prompt; zle -R }; zle -N zle-line-finish stamp`;
  const shell = await openShell(t, 'zsh', { rc });
  assert.equal((await shell.send('echo BUILT')).output, 'BUILT\n');
});

test('opening waits out a start-up file that prints and changes the modes', async (t) => {
  const shell = await openShell(t, 'zsh', { rc: 'echo hi; stty -icanon; sleep 1.5; stty icanon' });
  assert.equal(shell.opened.wait, 'finished');
  assert.equal((await shell.send('echo ok')).output, 'ok\n');
});

test('submitted text is neither corrected nor taken for an answer to the shell', async (t) => {
  const shell = await openShell(t, 'zsh', { rc: 'setopt correct_all; mkdir builds; touch builds/a' });
  assertFields(await shell.send('rm -rf build'), { wait: 'finished', exit_code: 0 });
  assert.equal((await shell.send('rm builds/*')).wait, 'input');
  assert.match(await shell.refusal('send', { text: 'yarn -v' }), /would take the first letter/);
  assert.equal((await shell.press('n')).wait, 'finished');
  assert.ok(fs.existsSync(path.join(shell.home, 'builds/a')));
});

forEachShell((name) => {
  test('a read returns what is unread, and after a known question it waits for the answer', async (t) => {
    const shell = await openShell(t, name);
    const { wait, open } = gate(t);
    await shell.send(`sh -c "${wait}; echo news; sleep 60"`, { wait_ms: 0 });
    open();
    await eventually(async () => (await shell.read({ search: 'news' })).matches);
    assertFields(await shell.wait(), { wait: 'quiet', output: 'news\n' });
    await shell.press('C-c');
    assert.equal((await shell.send(`sh -c 'stty -echo; printf Password:; read x; stty echo'`)).wait, 'input');
    assert.equal((await shell.wait({ wait_ms: 700 })).wait, 'elapsed');
  });

  test('busy names the foreground command, and not the server behind it', async (t) => {
    const shell = await openShell(t, name);
    await shell.send('sleep 60 &');
    assert.match((await shell.send('echo x >f; tail -f f', { until: 'x\n' })).activity_reason, /^tail -f/);
  });
});

test("the agent's lines enter neither a recorder's history nor Python's", async (t) => {
  const rc = 'preexec() { [[ $1 == " "* ]] || print -r -- $1 >>~/recorded }';
  const shell = await openShell(t, 'zsh', {
    rc,
    files: { 'start.py': 'mine = 7' },
    env: { PYTHONSTARTUP: 'start.py' },
  });
  await shell.send('python3 -q');
  assert.match((await shell.send('mine * 6')).output, /42/);
  assert.equal((await shell.send('exit()')).wait, 'finished');
  assert.deepEqual(fs.readdirSync(shell.home).sort(), ['.zshrc', 'start.py']);
});

test('gdb is not taken for quiet while its program runs', async (t) => {
  const gdb = await open(t, ['gdb', '-q', '-nx', '--args', 'sleep', '1.5']);
  await gdb.read({ until: '(gdb)', offset: 0 });
  const reply = await gdb.send('run');
  assert.equal(reply.wait, 'input');
  assert.match(reply.output, /exited normally/);
});

test("with --login, a terminal has the profile's locale", async (t) => {
  const HOME = homeWith({ '.bash_profile': 'export LANG=POSIX' });
  const server = await agent(t, { flags: ['--structured', '--login'], env: { HOME, SHELL: '/bin/bash' } });
  assert.equal((await (await openIn(server, ['bash'])).send('echo $LANG')).output, 'POSIX\n');
});
