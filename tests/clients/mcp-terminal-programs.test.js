// Real interactive programs, driven as an agent would: one call a step, and no sleeps.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { agent, assertFields } from './support/jobs.js';
import { styles } from './support/mcp.js';
import { finished, forEachShell, open, openIn, openShell } from './support/terminals.js';

const waiting = { wait: 'input', waiting_for_input: true };

forEachShell((shell) => {
  test('answers a y/n prompt, and a password prompt on /dev/tty', async (t) => {
    const { send, home } = await openShell(t, shell, { files: { file: '' } });
    const question = await send('rm -i file');
    assertFields(question, { ...waiting, activity: 'busy' });
    assert.match(question.text, /remove .*file.*\? \n\[seems to wait for input; busy \(rm -i file \(pid \d+\).*\]$/);
    assertFields(await send('y'), finished(''));
    assert.equal(fs.existsSync(path.join(home, 'file')), false);

    const ask = `python3 -c 'import getpass; print(len(getpass.getpass()))' </dev/null`;
    assertFields(await send(ask), { ...waiting, output: 'Password: ' });
    assertFields(await send('secret'), finished('\n6\n'));
  });

  test('uses a Python REPL, and interrupts a loop in it', async (t) => {
    const { send, press } = await openShell(t, shell, { env: { PYTHON_BASIC_REPL: '1' } });
    const banner = await send('python3');
    assertFields(banner, { ...waiting, activity: 'busy' });
    assert.match(banner.output, /^Python 3[^]*>>> $/);
    assertFields(await send('6*7'), { ...waiting, output: '6*7\n42\n>>> ' });
    assertFields(await press('C-d'), finished('\n'));

    await send('python3');
    const loop = await send('import time\nprint("looping"); [time.sleep(1) for _ in range(99)]', { until: 'looping' });
    assertFields(loop, { wait: 'matched', waiting_for_input: false });
    const interrupted = await press('C-c');
    assertFields(interrupted, waiting);
    assert.match(interrupted.output, /KeyboardInterrupt\n>>> $/);
  });

  test('edits and saves in vi', async (t) => {
    const { send, press, type, home } = await openShell(t, shell, { rows: 6, files: { 'a file': 'one\ntwo\n' } });
    const screen = await send(`vi -u NONE -N --cmd 'set ttimeout ttimeoutlen=100' 'a file'`);
    assertFields(screen, { ...waiting, cursor: { row: 1, col: 1 } });
    assert.match(screen.output, /^one\ntwo\n~\n~\n~\n"a file".*\n$/);
    assertFields(await press('Down', 'Right'), { ...waiting, cursor: { row: 2, col: 2 } });
    const edited = await type('othré\nfour', { keys: ['Escape'], wait_ms: 10_000 });
    assert.match(edited.output, /^one\ntwo\nthré\nfour\n/);
    assertFields(await send(':wq'), { wait: 'finished', activity: 'idle', exit_code: 0 });
    assert.equal(fs.readFileSync(path.join(home, 'a file'), 'utf8'), 'one\ntwo\nthré\nfour\n');
  });
});

test('stops at a breakpoint in gdb', async (t) => {
  const source = 'int twice(int n) {\n  return 2 * n;\n}\nint main() { return twice(21); }\n';
  const { send } = await openShell(t, 'bash', { files: { 'main.cpp': source } });
  assertFields(await send('g++ -g main.cpp'), finished(''));
  for (const [text, expected] of [
    ['gdb -q -nx ./a.out', /Reading symbols/],
    ['break twice', /Breakpoint 1 at/],
    ['run', /Breakpoint 1, twice \(n=21\)/],
    ['print n * 2', /\$1 = 42/],
    ['continue', /exited with code 052/],
  ]) {
    const reply = await send(text);
    assertFields(reply, waiting);
    assert.match(reply.output, expected);
    assert.match(reply.output, /\(gdb\) $/);
  }
  assertFields(await send('quit'), { wait: 'finished', activity: 'idle', exit_code: 0 });
});

test('learns that a silent sleep has ended, in each shell and through each client', async (t) => {
  const sleep = async (shell, style) => {
    const { send } = await openIn(await agent(t, { style }), [shell]);
    const started = performance.now();
    assertFields(await send('sleep 3'), finished(''));
    assert.ok(performance.now() - started >= 3000);
  };
  await Promise.all(['bash', 'zsh'].flatMap((shell) => styles.map((style) => sleep(shell, style))));
});

test('sees a wait for input in read, select, poll and epoll, and in no other wait', async (t) => {
  const { send, signal, wait } = await openShell(t, 'bash');
  for (const selector of ['Select', 'Poll', 'Epoll']) {
    for (const [source, expected] of [['0', waiting], ['os.pipe()[0]', { wait: 'elapsed', waiting_for_input: false }]]) {
      const script = `import os, selectors; s = selectors.${selector}Selector(); s.register(${source}, 1); print(6*7); s.select()`;
      await send(`python3 -c '${script}'`, { until: '42' });
      assertFields(await wait(source === '0' ? {} : { wait_ms: 50 }), expected);
      await signal('kill');
      await wait();
    }
  }
  // Its first thread waits for input, but another is at work.
  await send(`python3 -c 'import threading; threading.Thread(target=exec, args=["while 1: 0"]).start(); input(6*7)'`, { until: '42' });
  assertFields(await wait({ wait_ms: 100 }), { wait: 'elapsed' });
});

test('sends cursor keys in the mode that the program has set', async (t) => {
  const keys = ['Up', 'Home', 'C-Left', 'F5', 'S-Tab', 'M-x', 'C-a', 'Enter', 'é'];
  const rest = '^[[1;5D^[[15~^[[Z^[x^A^MM-CM-)';
  for (const [mode, cursorKeys] of [['l', '^[[A^[[H'], ['h', '^[OA^[OH']]) {
    const { press, refusal, wait } = await open(t, ['sh', '-c', `stty raw -echo; printf '\\033[?1${mode}'; cat -v`]);
    assertFields(await wait(), waiting);
    assert.match(await refusal('send', { text: 'lost', keys: ['Up', 'Upp'] }), /unknown key 'Upp'/);
    assertFields(await press(...keys), { ...waiting, output: cursorKeys + rest });
  }
});
