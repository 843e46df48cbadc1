// A model sees what a person would have, and types as a person would.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually } from './support/eventually.js';
import { skip } from './support/harness.js';
import { agent, assertFields, gate } from './support/jobs.js';
import { person } from './support/person.js';
import { Terminal } from './support/terminal.js';
import { finished, open, openIn, openShell } from './support/terminals.js';

const python = (script) => ['python3', '-c', script];

/** Prints each read from its terminal, as a program that tells keys from a paste would get it. */
const reads = (setUp = '') =>
  python(`import os, tty; tty.setraw(0); os.write(1, b"${setUp}")
while True: os.write(1, b"%r\\r\\n" % os.read(0, 999))`);

/** Opening gives an unwatched program only a second, which may end before it has set its terminal's modes. */
async function openReading(t, argv) {
  const terminal = await open(t, argv);
  assertFields(await terminal.wait(), { wait: 'input' });
  return terminal;
}

test('output is as the screen shows it, and what is redrawn appears once', async (t) => {
  const { send } = await openShell(t, 'bash', { cols: 40 });
  for (const [format, output] of [
    [String.raw`all\033[1Cthree\n`, 'all three\n'],
    [String.raw`wait |\b/\b-\bdone\n`, 'wait done\n'],
    [String.raw`abcdef\rxy\n`, 'xycdef\n'],
    [String.raw`old\r\033[Knew\tend \n`, 'new\tend \n'],
    [String.raw`ac\033[D\033[@b\n日本語\033[3D!\n`, 'abc\n日 !語\n'],
    [String.raw`a\nb\n\033[2A\033[Jc\n`, 'c\n'],
    [String.raw`gone\n\033[H\033[2Jkept\n`, 'gone\nkept\n'],
    [String.raw`a\nb\n\033[2A\033[Lnew\033[3E`, 'new\na\nb\n'],
    [String.raw`a\nb\nc\n\033[3A\033[Mx\033[2E`, 'x\nc\n'],
    [String.raw`one\033[S\rtwo\n`, 'one\ntwo\n'],
    [String.raw`x=\033[3b\n`, 'x====\n'],
    [String.raw`\033[5;2r\n\n\nno margins\n`, '\n\n\nno margins\n'],
    [String.raw`\033[H\033[2J\033[1;2r\033[3Hbelow\n\0337\033[9Hbar\0338\0337\033[r\0338`, '\n\nbelow\n'],
    [String.raw`\377\0\n`, '\\xff\\x00\n'],
  ]) {
    assertFields(await send(`printf '${format}'`), finished(output));
  }
  const frames = String.raw`echo; echo; for n in {1..200}; do printf '\033[2A\033[Kone %s\n\033[Ktwo %s\n' $n $n; done`;
  assertFields(await send(frames), finished('one 200\ntwo 200\n'));
});

test('a program that exits on the alternate screen loses nothing from before it', async (t) => {
  const { opened, wait } = await open(t, python(String.raw`print("before\n\033[?1049hlast words")`));
  assert.match(opened.output + (await wait()).output, /before\n.*last words/s);
});

test('a line that changes after it was read comes again', async (t) => {
  const [{ send, wait }, go] = [await openShell(t, 'bash'), gate(t)];
  const script = String.raw`printf 'menu\n> a\n  b\n50%%'; ${go.wait}; printf '\r\033[2A  a\n> b\n99%%'; ${go.wait}; printf '\rdone'`;
  assertFields(await send(script, { until: '%' }), { output: 'menu\n> a\n  b\n50%' });
  go.open();
  assertFields(await wait({ until: '99%' }), { output: '\n  a\n> b\n99%' });
  go.open();
  assertFields(await wait(), finished('done'));
});

test('text, Enter and each key come apart, and several lines come as a paste where that is on', async (t) => {
  const { send, press } = await openReading(t, reads());
  assert.equal((await send('hello')).output, "b'hello'\nb'\\r'\n");
  assert.equal((await press('Escape', 'j', 'Down')).output, "b'\\x1b'\nb'j'\nb'\\x1b[B'\n");
  assert.equal((await send('a\nb')).output, "b'a\\rb'\nb'\\r'\n");
  const pasting = await openReading(t, reads('\\x1b[?2004h'));
  assert.equal((await pasting.send('a\n\x1b[201~b')).output, "b'\\x1b[200~a\\r^[[201~b\\x1b[201~'\nb'\\r'\n");
  assert.equal((await pasting.send(':wq')).output, "b':wq'\nb'\\r'\n");
});

test("Escape is a key of its own to Node's readline", async (t) => {
  const script = `require('readline').emitKeypressEvents(process.stdin); process.stdin.setRawMode(true);
    process.stdin.on('keypress', (_, key) => console.log(key.name, key.sequence.length))`;
  const { press } = await openReading(t, ['node', '-e', script]);
  assert.equal((await press('Escape', 'j')).output, 'escape 1\nj 1\n');
});

test('the chosen row of a curses menu is named', async (t) => {
  const menu = `import curses
def main(screen, chosen=0):
    while True:
        for row, word in enumerate(["apple", "pear", "plum"]):
            screen.addstr(row, 0, word, curses.A_REVERSE if row == chosen else 0)
        chosen += screen.getch() == curses.KEY_DOWN
curses.wrapper(main)`;
  const { press } = await openReading(t, python(menu));
  const reply = await press('Down');
  assertFields(reply, { wait: 'input', highlighted: [{ row: 2, text: 'pear' }] });
  assert.match(reply.text, /Highlighted: row 2 'pear'\]$/);
});

test('a send returns once tmux, or a REPL with a busy child, has answered and gone quiet', async (t) => {
  const shell = ['env', 'PS1=ready> ', 'sh'];
  const tmux = await open(t, ['tmux', '-L', `test-${process.pid}`, '-f', '/dev/null', 'new', ...shell]);
  await eventually(async () => (await tmux.screen()).includes('ready>'));
  const reply = await tmux.send('echo $((6*7))');
  assertFields(reply, { wait: 'quiet', waiting_for_input: undefined });
  assert.match(reply.text, /^42$.*does not prove.*cannot tell/ms);

  const { send } = await openShell(t, 'bash');
  await send('python3 -q');
  await send(`import subprocess; child = subprocess.Popen(['timeout', '--foreground', '20', 'sha1sum', '/dev/zero'])`);
  const answer = await send('6*7');
  assert.deepEqual([answer.wait === 'elapsed', /^42$/m.test(answer.output)], [false, true]);
});

test('quiet_ms waits for output and then silence, through a wait for input', async (t) => {
  const script = `import threading
input(); threading.Timer(.3, print, ["late"]).start(); input()`;
  const { send } = await open(t, python(script));
  assertFields(await send('go', { quiet_ms: 50 }), { wait: 'quiet', output: 'go\nlate\n' });
});

test("a relay's child is looked at, and not the relay", async (t) => {
  if (process.getuid() !== 0) return skip(t, 'needs root, for sudo');
  const { send } = await openShell(t, 'bash');
  assertFields(await send('sudo -u nobody sh -c "echo on; sleep 1"'), { wait: 'finished', exit_code: 0 });
  assertFields(await send('sudo -u nobody head -n 1'), { wait: 'input' });
});

test('says so when nothing reads what was typed', async (t) => {
  const { send } = await openShell(t, 'bash');
  await send('echo up; sleep 60', { until: 'up' });
  const began = Date.now();
  const reply = await send('echo next', { wait_ms: 6000 });
  assert.match(reply.text, /Nothing has read your input/);
  assert.ok(reply.input_unread && Date.now() - began < 6000);
});

test("a command is refused while a person's line is unfinished", async (t) => {
  const user = person(t);
  const { send, refusal, screen, id } = await openIn(await user.serve(), ['bash', '--norc']);
  const window = await Terminal.open(t);
  window.enter(`XDG_RUNTIME_DIR=${user.env.XDG_RUNTIME_DIR} "$PADDOCK" attach ${id}`);
  await window.shows(/bash-[\d.]+[#$]/);
  window.press('echo half');
  await eventually(async () => (await screen()).includes('half'));
  assert.match(await refusal('send', { text: 'echo two' }), /a person is typing/);
  window.press('Enter');
  await window.shows(/^half *\nbash/m);
  assert.match((await send('echo two')).output, /two\n$/);
});

test('a status line has the exit code, and the rest only when that changes', async (t) => {
  const { send } = await openShell(t, 'bash', { rc: 'PROMPT_COMMAND=true' });
  assert.equal((await send('false')).text, '[exit 1]');
  assert.equal((await send('PROMPT_COMMAND=')).text, '[exit 0; idle]');
  assert.match((await send('sleep 60 &')).text, /\[exit 0; busy \(.* is still there\)\]$/);
});

test('a terminal speaks UTF-8 when the server has no locale', async (t) => {
  const { send } = await openIn(await agent(t), ['bash', '--norc']);
  assertFields(await send('touch 日本; ls'), finished('日本\n'));
});
