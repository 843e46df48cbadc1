// Commands in a watched shell: when they have finished, what they printed, and when the shell is idle.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Witness } from './support/harness.js';
import { assertFields, gate } from './support/jobs.js';
import { finished, forEachShell, openShell } from './support/terminals.js';

forEachShell((shell) => {
  test('gives the exit code and the output of a command, without echo or prompt', async (t) => {
    const { opened, send, screen } = await openShell(t, shell);
    assertFields(opened, { state: 'open', activity: 'idle', wait: 'finished', output: '', exit_code: undefined });
    const reply = await send('echo hi');
    assertFields(reply, { ...finished('hi\n'), waiting_for_input: false });
    assert.match(reply.text, /^hi\n\[exit 0\]$/);
    assertFields(await send('printf abc; (exit 3)'), finished('abc', 3));
    assertFields(await send('x=$?; echo $x >&2'), finished('3\n'));
    assert.match(await screen(), /^ready> echo hi\nhi\nready> printf.*\nabc\n?ready> x=.*\n3\nready>\n+$/);
    for (const nothing of ['', '  ']) assertFields(await send(nothing), { ...finished(''), exit_code: undefined });
    const complaint = await send('echo )');
    assert.match(complaint.output, /^\w+: (syntax|parse) error[^\n]*\n$/);
    assert.ok(complaint.exit_code > 0 && complaint.activity === 'idle', complaint.text);
    assertFields(await send(`echo ${'x'.repeat(500)}`), finished(`${'x'.repeat(500)}\n`));
  });

  test('takes submitted text intact, as one command', async (t) => {
    const { send, home } = await openShell(t, shell);
    assertFields(await send('echo "a!b"'), finished('a!b\n'));
    assertFields(await send('cat <<EOF\n\tone\ttwo\nEOF'), finished('\tone\ttwo\n'));
    assertFields(await send('echo one\r\necho two # remark\r\nfalse\r\n'), finished('one\ntwo\n', 1));
    assertFields(await send('echo "é 日本 🙂" # remark'), finished('é 日本 🙂\n'));
    assertFields(await send('mkdir "a b"\ncd "a b"\nkept=yes'), finished(''));
    assertFields(await send('echo $kept $PWD'), finished(`yes ${home}/a b\n`));
    const text = `${'long line\t!$x'.repeat(1000)}\n`.repeat(70);
    assertFields(await send(`cat >file <<'EOF'\n${text}EOF`), finished(''));
    assert.equal(fs.readFileSync(path.join(home, 'a b/file'), 'utf8'), text);
  });

  test('ends all of a command of several lines on Ctrl-C', async (t) => {
    const { send, press } = await openShell(t, shell);
    assertFields(await send('cat\necho went on'), { wait: 'input' });
    const { output, ...reply } = await press('C-c');
    assertFields(reply, { wait: 'finished', activity: 'idle', exit_code: 130 });
    assert.doesNotMatch(output, /went on/);
  });

  test('is never idle between two commands that were typed at once', async (t) => {
    const { type, read } = await openShell(t, shell);
    const started = performance.now();
    let ended = false;
    const reply = type('sleep 1\nsleep 1\n', { wait_ms: 10_000 }).finally(() => (ended = true));
    while (!ended && performance.now() - started < 1500) {
      const { activity } = await read({ view: 'screen', max_bytes: 4 });
      assert.ok(activity === 'busy' || performance.now() - started >= 2000, activity);
    }
    assertFields(await reply, { wait: 'finished', activity: 'idle', exit_code: 0 });
    assert.ok(performance.now() - started >= 2000);
  });

  test('is busy in a silent loop, a blocked read, and with a job in the background or suspended', async (t) => {
    const { send, press, read } = await openShell(t, shell);
    await send('echo on; while :; do :; done', { until: 'on' });
    assertFields(await read({ wait_ms: 50 }), { activity: 'busy', wait: 'elapsed', waiting_for_input: false });
    assertFields(await press('C-c'), { wait: 'finished', activity: 'idle' });

    assertFields(await send('read x; echo "got $x"'), { activity: 'busy', wait: 'input', waiting_for_input: true });
    assertFields(await send('this'), finished('got this\n'));

    const background = await send('sleep 99 &');
    assertFields(background, { activity: 'busy', wait: 'finished', exit_code: 0 });
    assert.match(background.activity_reason, /\(pid \d+\)/);
    assertFields(await send('kill -9 %1; wait'), { activity: 'idle' });

    await send(`sh -c 'echo on; exec sleep 99'`, { until: 'on' });
    const suspended = await press('C-z');
    assertFields(suspended, { activity: 'busy', wait: 'finished' });
    assert.match(suspended.activity_reason, /sleep 99/);
  });

  test('is busy while a daemon lives, and idle once it has gone', async (t) => {
    const { send } = await openShell(t, shell);
    const { activity, activity_reason, output } = await send(`setsid -f sh -c 'echo $$; exec sleep 99 >&-' | cat`);
    assert.equal(activity, 'busy');
    assert.match(activity_reason, new RegExp(`sleep 99.* \\(pid ${Number(output)}\\)`));
    assertFields(await send(`kill ${Number(output)}; while kill -0 ${Number(output)} 2>/dev/null; do :; done`), finished(''));
  });

  test('is busy with unfinished syntax, and with text that is typed but not submitted', async (t) => {
    const { send, type, press } = await openShell(t, shell);
    const more = { activity: 'busy', wait: 'input', exit_code: undefined };
    assertFields(await send('echo "one'), { ...more, output: shell === 'zsh' ? 'dquote> ' : '> ' });
    assertFields(await send('two"'), finished('one\ntwo\n'));
    assertFields(await type('echo thr', { wait_ms: 10_000 }), { activity: 'busy', wait: 'input' });
    assertFields(await send('ee'), finished('three\n'));
    assertFields(await send('true', { keys: ['e'] }), { activity: 'busy', wait: 'finished', exit_code: 0 });
    assertFields(await press('C-u', 'Up', 'Enter'), finished(''));
  });

  test('does not take the text of a prompt for a wait for input', async (t) => {
    const { send, read } = await openShell(t, shell);
    const expected = { activity: 'busy', wait: 'elapsed', waiting_for_input: false };
    assertFields(await send(`printf '>>> '; sleep 99`, { until: '>>> ' }), { output: '>>> ' });
    assertFields(await read({ wait_ms: 600 }), expected);
  });

  test('is never idle inside another shell, and idle after it', async (t) => {
    const { send } = await openShell(t, shell);
    for (const text of ['bash --norc', 'false']) {
      assertFields(await send(text), { activity: 'busy', wait: 'input', exit_code: undefined });
    }
    assertFields(await send('exit'), { activity: 'idle', wait: 'finished', exit_code: 1 });
  });

  test('survives strict options, and reports the exit that they cause', async (t) => {
    const { send, refusal } = await openShell(t, shell);
    assertFields(await send('set -euo pipefail'), finished(''));
    assertFields(await send('false && true'), finished('', 1));
    assertFields(await send('false'), { wait: 'exited', state: 'exited', exit_code: 1, activity: undefined });
    assert.match(await refusal('send', { text: 'true' }), /has exited/);
  });

  test('keeps its hooks out of traces, and out of the environment', async (t) => {
    const { send, screen } = await openShell(t, shell);
    assertFields(await send('set -aCx'), finished(''));
    assert.match((await send('echo hi')).output, /^\+.* echo hi\nhi\n$/);
    assert.doesNotMatch(await screen(), /paddock/);
    assertFields(await send('set +x; IFS=1; alias read=false printf=false'), { activity: 'idle' });
    assertFields(await send('env | grep -c ^__paddock'), finished('0\n', 1));
  });

  test('answers a query at once, and keeps a stray answer from the next command', async (t) => {
    const { send, type } = await openShell(t, shell);
    const asked = await send(String.raw`stty -echo; printf '\033[6n'; read -rs -d R p; stty echo; echo "${'${p#??}'}"`);
    assertFields(asked, finished('2;1\n'));
    const sleepUntilAnswered = `python3 -c 'import select,tty; tty.setcbreak(0,0); print(end="\\033[6n",flush=True); select.select([0],[],[])'`;
    const readPart = String.raw`stty -echo -icanon; printf '\033[c'; head -c 3 >/dev/null; stty echo icanon`;
    for (const stray of [String.raw`printf '\033[6n\033[c\033]11;?\a'`, sleepUntilAnswered, readPart]) {
      assertFields(await send(stray), { wait: 'finished', activity: 'idle' });
      assertFields(await send('echo next'), finished('next\n'));
    }
    assert.match((await type(`printf '\\033[6n'\necho ahead\n`, { wait_ms: 10_000 })).output, /^ahead$/m);
  });

  test('shows the next command after one has left a sequence or the alternate screen open', async (t) => {
    const { send, screen } = await openShell(t, shell);
    for (const garbage of ['\\033', '\\033]0;title', '\\033P', '\\033[?1049h', '\\342\\202']) {
      assertFields(await send(`printf '${garbage}'`), { wait: 'finished', activity: 'idle' });
      assertFields(await send('echo next'), finished('next\n'));
      assert.match(await screen(), /ready> echo next\nnext\nready>\n+$/);
    }
    assertFields(await send(String.raw`printf '\033[?1049hhidden\033cshown'`), finished('shown'));
  });

  test('passes on what a background job prints, but no redrawn prompt', async (t) => {
    const { send, wait, resize, read } = await openShell(t, shell, { rc: `PS1=$'first\\nready> ' RPS1=right` });
    const held = gate(t);
    await send(`{ ${held.wait}; printf late; ${held.wait}; } &`);
    held.open();
    assertFields(await wait({ until: 'late' }), { wait: 'matched', output: 'late' });
    for (const cols of [60, 100]) await resize(cols, 20);
    assertFields(await read({ until: 'ready>', wait_ms: 100 }), { wait: 'elapsed', output: '' });
    held.open();
    assert.doesNotMatch((await send('wait')).output, /first|ready|right/);
  });

  test('passes on what a background job prints at a prompt that holds text', async (t) => {
    const { send, type, wait } = await openShell(t, shell);
    const held = gate(t);
    await send(`( { ${held.wait}; echo late; } & )`);
    await type('half a line');
    held.open();
    assertFields(await wait({ until: 'late', offset: 0 }), { wait: 'matched' });
    assertFields(await wait({ until: 'half', wait_ms: 100 }), { wait: 'elapsed' });
  });

  test('loses nothing that a background job prints while a prompt is being made', async (t) => {
    const { send, wait } = await openShell(t, shell);
    for (let round = 0; round < 50; round++) {
      const { output } = await send(`( { for i in {0..${round * 10}}; do :; done; printf '<%s>\\n' ${round}; } & )`);
      if (!output.includes(`<${round}>`)) assertFields(await wait({ until: `<${round}>` }), { wait: 'matched' });
      assert.doesNotMatch(output, /ready>/);
    }
  });

  test('never finds `until` in the echo of what was sent', async (t) => {
    const { send, press, wait } = await openShell(t, shell);
    const brief = { until: 'marker', wait_ms: 100 };
    assertFields(await send('cat >/dev/null # marker', brief), { wait: 'elapsed', output: '' });
    // The next line is for cat, which may not have started yet.
    assertFields(await wait(), { wait: 'input', output: '' });
    assertFields(await send('a marker', brief), { wait: 'elapsed', output: '' });
    await press('C-d');
    await send('cat');
    assertFields(await send('a marker', { until: 'marker' }), { wait: 'matched', output: 'a marker\n' });
  });

  test('refuses a line that the terminal would cut', async (t) => {
    const { send, refusal, press } = await openShell(t, shell);
    const ahead = { text: `wc -c\n${'x'.repeat(10_000)}\n`, submit: false };
    assert.match(await refusal('send', ahead), /limit: 4095 bytes.*nothing was sent/);
    assertFields(await send('wc -c'), { wait: 'input' });
    assert.match(await refusal('send', { text: 'x'.repeat(5000) }), /limit: 4095 bytes.*nothing was sent/);
    await send('x'.repeat(4000), { submit: false });
    assert.match(await refusal('send', { text: 'x'.repeat(96) }), /limit: 4095 bytes/);
    await send('x'.repeat(95));
    assertFields(await press('C-d'), finished('4096\n'));
  });

  test('signals the foreground work, and spares the shell', async (t) => {
    const { send, signal, wait, refusal } = await openShell(t, shell);
    const sleeper = `sh -c 'echo on >&2; exec sleep 99'`;
    for (const [name, exit_code] of Object.entries({ interrupt: 130, terminate: 143, kill: 137, hangup: 129 })) {
      await send(sleeper, { until: 'on' });
      await signal(name);
      assertFields(await wait(), { wait: 'finished', activity: 'idle', exit_code });
    }
    await send(`x=$(${sleeper})`, { until: 'on' });
    await signal('kill');
    assertFields(await wait(), { wait: 'finished', activity: 'idle', exit_code: 137 });
    assert.match(await refusal('signal', { signal: 'kill' }), /terminal_close/);

    // The shell ignores this one. The proof is void all the same, and the prompt is still empty.
    assertFields(await signal('terminate'), { activity: 'unknown' });
    assertFields(await send('echo "a!b"'), finished('a!b\n'));

    await send(sleeper, { until: 'on' });
    await signal('suspend');
    assertFields(await wait(), { wait: 'finished', activity: 'busy' });
    await send('fg', { until: 'sleep 99' });
  });

  test('stops all that the shell started, on close and on exit', async (t) => {
    for (const end of ['close', 'exit']) {
      const witness = new Witness(t);
      const terminal = await openShell(t, shell);
      await terminal.send(witness.script(`setsid -f sh -c 'trap "" TERM HUP; echo ready >&9; exec sleep 60'`));
      await witness.heard(/ready/);
      const reply = await (end === 'close' ? terminal.close() : terminal.send('echo bye; exit 4'));
      assertFields(reply, end === 'close' ? { state: 'closed' } : { state: 'exited', wait: 'exited', exit_code: 4 });
      assert.equal(witness.anyoneAlive(), false);
    }
  });
});
