// The Windows program as its callers use it. PADDOCK_EMULATOR names Wine, if that is to run it.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { eventually } from '../clients/support/eventually.js';
import { paddock, patience, tempFolder } from '../clients/support/harness.js';
import { assertFields } from '../clients/support/jobs.js';
import { styles, textOf } from '../clients/support/mcp.js';

const emulator = process.env.PADDOCK_EMULATOR;
const [command, ...first] = emulator ? [emulator, paddock] : [paddock];
const windowsPath = (file) => (emulator ? `Z:${file.replaceAll('/', '\\')}` : file);
const child = windowsPath(path.join(path.dirname(paddock), 'paddock-test-child.exe'));
const env = { ...process.env, XDG_STATE_HOME: windowsPath(tempFolder()) };
/** A command that would live for a minute. */
const sleeper = { argv: [child, 'sleep'] };

const says = (...args) => spawnSync(command, [...first, ...args], { env, encoding: 'utf8', timeout: 2 * patience });

async function serve(t, style = styles[0], flags = []) {
  const client = style.makeClient();
  t.after(() => client.close());
  await client.connect(new style.Transport({ command, args: [...first, 'mcp', '--structured', '--owner', 'me', ...flags], env }));
  await client.listTools();
  return async (name, args = {}) => {
    const result = await style.callTool(client, { name, arguments: args }, { timeout: 2 * patience });
    return result.isError ? { refusal: textOf(result) } : result.structuredContent;
  };
}

for (const style of styles) {
  test(`${style.name}: runs commands under cmd.exe, and stops a job with proof`, async (t) => {
    const tool = await serve(t, style);
    const folder = tempFolder();
    const made = await tool('run', { command: 'mkdir "a b" && dir /b && exit 3', cwd: windowsPath(folder) });
    assertFields(made, { state: 'completed', exit_code: 3, output: 'a b\n', containment: 'job-object' });
    assert.deepEqual(fs.readdirSync(folder), ['a b']);
    assert.equal((await tool('run', { argv: [child, 'cat'], stdin: 'größe 日本\r\n' })).output, 'größe 日本\n');
    assert.match((await tool('run', { argv: ['no-such-program'] })).refusal, /no such program/);

    const { job_id, wait } = await tool('run', { ...sleeper, background: true, until: 'asleep' });
    assert.equal(wait, 'matched');
    assertFields(await tool('job_stop', { job_id }), { state: 'killed', reason: 'stopped' });
  });
}

test('a command reaches a shell that reads its arguments as MSYS does, whole', async (t) => {
  const bash = path.join(tempFolder(), 'bash.exe');
  fs.copyFileSync(path.join(path.dirname(paddock), 'paddock-test-child.exe'), bash);
  const tool = await serve(t, styles[0], ['--shell', windowsPath(bash)]);
  const line = String.raw`printf '%s' "C:\\dir\\" 'a\"b' größe 日本`;
  for (const command of ['echo "plain text"', line, `${line}\n`.repeat(500), 'long text '.repeat(7000)])
    assert.equal((await tool('run', { command, max_bytes: 100_000 })).output, command);
  // The stand-in does alter what is passed as an argument.
  assert.equal((await tool('run', { argv: [child, '-c', String.raw`a \\b`] })).output, String.raw`a \b`);
});

test('ps, stop and archive reach the server over its named pipe', async (t) => {
  const tool = await serve(t);
  const start = async () => (await tool('run', { ...sleeper, background: true, until: 'asleep' })).job_id;
  const ids = [await start(), await start()];
  const { jobs } = JSON.parse(says('ps', '--json').stdout);
  assert.deepEqual(jobs.map((job) => job.job_id), ids);
  assert.match(jobs[0].processes[0].command, /paddock-test-child/);
  assertFields(says('stop', ids[0]), { status: 0, stdout: `${ids[0]} killed (stopped)\n` });
  assertFields(says('follow', ids[0]), { status: 0, stdout: 'asleep\n' });
  assertFields(says('archive', 'me'), { status: 0, stdout: `${ids[1]} killed (session archived)\n` });
});

test('run passes on arguments, output and the exit code, and keeps its deadline', () => {
  assertFields(says('run', '--', child, 'arguments', 'a "b" \\', '日本'), { status: 0, stdout: '[a "b" \\][日本]' });
  assert.equal(says('run', '--', child, 'exit', '7').status, 7);
  assert.equal(says('run', '--', 'no-such-program').status, 127);
  assert.equal(says('run', '--timeout', '500ms', '--grace', '100ms', '--', ...sleeper.argv).status, 124);
});

test('doctor finds the job object, and caps except under Wine', () => {
  const report = JSON.parse(says('doctor', '--json').stdout);
  assert.equal(report.containment, 'job-object');
  assert.deepEqual(report.caps.map(({ works }) => works), [!emulator, !emulator]);
});

test('the self-test passes, and only a detached orphan leaves the parent tree', () => {
  const line = [...first, 'doctor', '--self-test', '--json'];
  const { status, stdout } = spawnSync(command, line, { env, timeout: 30_000 });
  assert.equal(status, 0, String(stdout));
  const [job, tree] = JSON.parse(stdout).containments;
  const odd = ({ trials }) => trials.filter(({ outcome }) => outcome !== 'ended').map(({ name }) => name);
  assert.equal(job.trials.length, 8);
  assert.deepEqual([odd(job), odd(tree)], [[], ['detached orphan']]);
});

for (const server of ['mcp', 'serve']) {
  test(`${server} exits when its input ends`, () => {
    // Node would give it a socket. A shell gives it a pipe.
    const [shell, ...line] = emulator ? ['sh', '-c', 'true | timeout -s KILL 20 "$@"', 'sh', command] : [command];
    assert.equal(spawnSync(shell, [...line, ...first, server], { env, timeout: 30_000 }).status, 0);
  });
}

test('the tool list names the shell', () => {
  const input = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' })}\n`;
  const list = (...flags) => spawnSync(command, [...first, 'mcp', ...flags], { env, input, encoding: 'utf8' }).stdout;
  assert.match(list(), /"For cmd\.exe"/);
  assert.match(list('--shell', 'powershell'), /"For powershell\.exe"/);
});

test('only the program that run starts may show its windows', () => {
  assert.match(says('run', '--', child, 'start-state').stdout, /hidden: false/);
});

test('wrap passes on the exit code, and refuses to spare', () => {
  assert.equal(says('wrap', '--', child, 'exit', '7').status, 7);
  assert.match(says('wrap', '--spare', 'sccache', '--', child, 'exit', '0').stderr, /no process can be let out/);
});

test('ps shows a wrapped program, and stop ends it', async (t) => {
  const wrapper = spawn(command, [...first, 'wrap', '--grace', '100ms', '--', ...sleeper.argv], { env });
  t.after(() => wrapper.kill('SIGKILL'));
  const ended = once(wrapper, 'exit');
  await once(wrapper.stdout, 'data');
  const wrapped = () => JSON.parse(says('ps', '--json').stdout).jobs.find(({ job_id }) => job_id?.startsWith('wrap-'));
  await eventually(wrapped);
  assert.equal(says('stop', wrapped().job_id).status, 0);
  await ended;
});

test("an app's job ends with the app, and takes what that has started along", () => {
  const app = path.join(tempFolder(), 'app.cmd');
  const quoted = (words) => words.map((word) => `"${word}"`).join(' ');
  const lines = [`@${quoted([windowsPath(paddock)])} app ward parent`, '@if errorlevel 1 exit 9', `@start /b "" ${quoted(sleeper.argv)}`];
  fs.writeFileSync(app, lines.join('\r\n'));
  // This waits for all that the app has started.
  assert.equal(says('run', '--leftovers', 'wait', '--timeout', '20s', '--', 'cmd', '/c', windowsPath(app)).status, 0);
});

test('setup connects a host, and takes that back', () => {
  const home = tempFolder();
  const options = { env: { ...env, GEMINI_CLI_HOME: windowsPath(home) }, encoding: 'utf8', timeout: 2 * patience };
  const setup = (...flags) => spawnSync(command, [...first, 'setup', 'gemini', ...flags], options);
  const settings = path.join(home, '.gemini/settings.json');
  const servers = () => (fs.existsSync(settings) ? JSON.parse(fs.readFileSync(settings)).mcpServers : undefined);
  assertFields(setup(), { status: 0 });
  assert.match(servers().paddock.command, /paddock\.exe$/);
  assertFields(setup('--remove'), { status: 0 });
  assert.equal(servers()?.paddock, undefined);
  if (!emulator) return;
  // Wine has a powershell.exe of its own, and puts WINEPATH before its PATH.
  options.env.WINEPATH = windowsPath(home);
  for (const shell of ['powershell', 'pwsh', 'bash']) {
    if (shell !== 'powershell') fs.copyFileSync(paddock, path.join(home, `${shell}.exe`));
    assertFields(setup(), { status: 0 });
    assert.deepEqual(servers().paddock.args, ['mcp', '--shell', shell]);
    assertFields(setup('--remove'), { status: 0 });
    assert.equal(servers()?.paddock, undefined);
  }
});
