// People's real set-ups and programs. Each step is one call, and no wait runs out.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { skip } from './support/harness.js';
import { assertFields } from './support/jobs.js';
import { lackOfSshd, startSshd } from './support/sshd.js';
import { open, openShell } from './support/terminals.js';
import { tool } from './support/tools.js';

const ended = (output, exit_code = 0) => ({ wait: 'finished', output, exit_code });

async function converse(terminal, steps) {
  for (const [input, expected, wait = 'input'] of steps) {
    const reply = await (Array.isArray(input) ? terminal.press(...input) : terminal.send(input));
    assert.equal(reply.wait, wait, reply.text);
    assert.match(reply.output, expected);
  }
}

/** Opening gives an unwatched program only a second, and text that comes before its prompt is sent in another way. */
async function openRepl(t, argv, prompt, args) {
  const terminal = await open(t, argv, args);
  assertFields(await terminal.wait({ until: prompt, offset: 0 }), { wait: 'matched' });
  await terminal.wait();
  return terminal;
}

const plugIns = ['autosuggestions', 'syntax-highlighting'].map(
  (name) => `source /usr/share/zsh-${name}/zsh-${name}.zsh`,
);
const starship = (shell) => `eval "$(${tool('starship')} init ${shell})"`;

describe('real programs', { concurrency: 2 }, () => {
  for (const [name, shell, rc] of [
    ['starship and direnv', 'bash', `${starship('bash')}; eval "$(direnv hook bash)"`],
    ['starship and direnv', 'zsh', `${starship('zsh')}; eval "$(direnv hook zsh)"`],
    ['suggestions and highlighting', 'zsh', plugIns.join('; ')],
  ]) {
    test(`${shell} with ${name}`, async (t) => {
      if (name.includes('starship') && !tool('starship')) return skip(t, 'needs starship');
      const { send, press } = await openShell(t, shell, { rc });
      for (let round = 0; round < 2; round++) {
        assertFields(await send('echo one two three; (exit 3)'), ended('one two three\n', 3));
        assertFields(await send('echo one'), ended('one\n'));
        assertFields(await send(`printf '%s' ${'x'.repeat(300)}`), ended('x'.repeat(300)));
        assertFields(await send('cat'), { wait: 'input', output: '' });
        assertFields(await press('C-c'), { wait: 'finished', exit_code: 130 });
        assertFields(await send(`source ~/.${shell}rc; (exit 7)`), ended('', 7));
      }
    });
  }

  test('Python 3.13', async (t) => {
    if (!tool('python3.13')) return skip(t, 'needs Python 3.13');
    const terminal = await openRepl(t, [tool('python3.13'), '-q'], '>>> ');
    await converse(terminal, [
      ['def double(n):\n    if n:\n        return 2 * n\n    return 0', />>> $/],
      ['double(21)', /^double\(21\)\n42\n>>> $/],
    ]);
    const { output } = await terminal.send(`print(len("${'x'.repeat(208)}"))`);
    assert.ok(output.endsWith('\n208\n>>> ') && output.length < 260, output);
  });

  test("Python's classic REPL", async (t) => {
    await converse(await openRepl(t, ['python3', '-q'], '>>> ', { env: { PYTHON_BASIC_REPL: '1' } }), [
      ['def double(n):\n    return 2 * n', />>> $/],
      ['double(21)', /^double\(21\)\n42\n>>> $/],
    ]);
  });

  test('IPython', async (t) => {
    await converse(await openShell(t, 'bash'), [
      ['/usr/bin/ipython3 --no-banner', /In \[1\]: *$/],
      ['def double(n):\n    if n:\n        return 2 * n\n    return 0\n', /In \[2\]: *$/],
      ['double(21)', /Out\[2\]: 42\n/],
      ['exit', /^/, 'finished'],
    ]);
  });

  test('PowerShell finishes, with exit codes', async (t) => {
    if (!tool('pwsh')) return skip(t, 'needs PowerShell');
    const env = { POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' };
    const { opened, send, press } = await open(t, [tool('pwsh'), '-NoProfile'], { env });
    assertFields(opened, { wait: 'finished', activity: 'unknown' });
    for (const [text, expected] of [
      ['echo hi', ended('hi\n')],
      ['sh -c "exit 7"', ended('', 7)],
      ['$kept = "é"\nsh -c "echo $kept; exit 3"', ended('é\n', 3)],
      ['Get-Item /no/such/file', { wait: 'finished', exit_code: 1 }],
      ['1 +* 2', { wait: 'finished', exit_code: 1 }],
      ['', { ...ended(''), exit_code: undefined }],
      ['prompt >$null; Start-Sleep -Milliseconds 300; echo late', ended('late\n')],
      ['cat', { wait: 'input' }],
    ]) {
      assertFields({ sent: text, ...(await send(text)) }, { sent: text, ...expected });
    }
    assertFields(await press('C-d'), { wait: 'finished', exit_code: 0 });
  });

  test('a server is known to listen in one call', async (t) => {
    const { send, read } = await openShell(t, 'bash');
    const { wait, ports, text } = await send('python3 -m http.server 0 --bind 127.0.0.1', { until_port: 0 });
    assert.deepEqual([wait, text.includes(`port ${ports[0]}`)], ['listening', true]);
    assertFields(await read({ until_port: ports[0], wait_ms: 0 }), { wait: 'listening' });
    assert.match((await read({ until: 'Serving', offset: 0 })).matched_line, /^Serving HTTP/);
    assert.match((await read({ until: 'never', wait_ms: 50 })).text, /until was not seen/);
  });

  test('node and sqlite3', async (t) => {
    await converse(await openRepl(t, ['node'], '> '), [
      ['function double(n) {\n  return 2 * n;\n}', /undefined\n> $/],
      ['double(21)', /^double\(21\)\n42\n> $/],
    ]);
    await converse(await openRepl(t, ['sqlite3'], 'sqlite> '), [
      ['create table t(a);\ninsert into t values (42);', /sqlite> $/],
      ['select * from t;', /\n42\nsqlite> $/],
    ]);
  });

  test('git add -p, and vim', async (t) => {
    const terminal = await openShell(t, 'bash', { files: { file: 'one\n' } });
    await converse(terminal, [
      ['git init -q; git add file; echo two >>file', /^$/, 'finished'],
      ['git add -p', /\+two\n.*Stage this hunk.* $/],
      ['y', /^/, 'finished'],
      ['git show :file', /^one\ntwo\n/, 'finished'],
      ["vim --clean -c 'set autoindent' file", /^one\ntwo\n/],
      [['G', 'o'], /INSERT/],
      ['  three\n  four', /^ {2}three\n {2}four\n/m],
      [['Escape', 'd', 'd'], /^ {2}four\n~/m],
      [':wq', /^/, 'finished'],
    ]);
    assert.equal(fs.readFileSync(path.join(terminal.home, 'file'), 'utf8'), 'one\ntwo\n  three\n  four\n');
  });

  test('a shell over ssh', async (t) => {
    if (lackOfSshd) return skip(t, lackOfSshd);
    const { port, folder } = await startSshd(t, [`SetEnv HOME=${process.env.TMPDIR}`]);
    const terminal = await openShell(t, 'bash');
    const ssh = `ssh -t -F none -i ${folder}/user -o UserKnownHostsFile=${folder}/known -p ${port} 127.0.0.1`;
    // Its warning of a new host would be an answer, and the login that follows could be long enough to seem quiet.
    const withoutWarnings = `${ssh} -o LogLevel=ERROR`;
    await converse(terminal, [
      [`${withoutWarnings} "HISTFILE= PS1='far> ' exec bash --norc"`, /continue connecting.* $/, 'quiet'],
      ['yes', /far> $/, 'quiet'],
      ['sleep 1.5; echo $((6*7))', /\n42\nfar> $/, 'quiet'],
    ]);
    const idle = await terminal.read({ wait_ms: 700 });
    assertFields(idle, { wait: 'elapsed', waiting_for_input: undefined });
    assert.match(idle.text, /cannot tell/);
    // With `until`, a slow logout does not end the wait as quiet.
    assertFields(await terminal.send('exit 3', { until: 'never' }), { wait: 'finished', exit_code: 3 });
  });
});
