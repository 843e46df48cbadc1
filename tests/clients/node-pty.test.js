// `paddock-runtime/pty` has node-pty's spawn.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { stubbornDaemon, Witness } from './support/harness.js';
import { outputOf, startApp } from './support/registered.js';

const preamble = `import * as pty from 'paddock-runtime/pty';
const watch = (term) => {
  const seen = { text: '', exit: new Promise((resolve) => term.onExit(resolve)) };
  term.onData((data) => (seen.text += data));
  seen.shows = (text) => new Promise((resolve) => {
    const check = () => seen.text.includes(text) && resolve();
    term.onData(check);
    check();
  });
  return seen;
};
`;
const passes = async (t, source, flags = []) => assert.equal(await outputOf(t, preamble + source, { flags }), '');

for (const flags of [[], ['--import', 'paddock-runtime/register']]) {
  test(`its defaults, options and events ${flags.join(' ')}`, (t) =>
    passes(
      t,
      `const plain = pty.spawn('sh', ['-c', 'echo $$ $PPID $TERM $PWD; stty size; echo é >/dev/tty; exit 3']);
      const first = watch(plain);
      assert.deepEqual(await first.exit, { exitCode: 3, signal: 0 });
      assert.equal(first.text, [plain.pid, process.pid, 'xterm', process.cwd()].join(' ') + '\\r\\n24 80\\r\\né\\r\\n');

      const shell = pty.spawn('bash', ['--norc'], { name: 'vt100', cols: 100, rows: 30, cwd: '/', env: { PS1: '' } });
      const second = watch(shell);
      shell.resize(90, 20);
      shell.write('echo $TERM$PWD $(stty size); sh -c "echo in$((1 + 1)); exec sleep 60"\\r');
      await second.shows('vt100/ 20 90');
      await second.shows('in2');
      assert.match(shell.process, /^(sh|sleep)$/);
      shell.write('\\x03');
      await second.shows('^C');
      shell.kill('SIGKILL');
      assert.deepEqual([await second.exit, shell.cols, shell.rows], [{ exitCode: 0, signal: 9 }, 90, 20]);

      const missing = watch(pty.spawn('no-such', []));
      assert.equal((await missing.exit).exitCode, 1);
      assert.match(missing.text, /cannot run 'no-such': No such file/);
      const bytes = await new Promise((resolve) => pty.spawn('printf', ['\\\\377'], { encoding: null }).onData(resolve));
      assert.deepEqual(bytes, Buffer.of(255));`,
      flags,
    ));
}

test('no output is lost at the exit or in a pause, and no input when the terminal is full', (t) =>
  passes(
    t,
    `const before = fs.readdirSync('/proc/self/fd').length;
    const whole = Array.from({ length: 3000 }, (_, at) => at + 1 + '\\r\\n').join('');
    for (let round = 0; round < 30; round++) {
      const term = pty.spawn('seq', ['3000']);
      const seen = watch(term);
      if (round % 2) term.pause(), setTimeout(() => term.resume(), 20);
      await seen.exit;
      assert.equal(seen.text, whole);
    }
    const term = pty.spawn('sh', ['-c', 'stty raw -echo; echo go; sleep .2; head -c 1000000 | wc -c']);
    const seen = watch(term);
    await seen.shows('go');
    term.write('x'.repeat(1000000));
    await seen.exit;
    assert.equal(seen.text, 'go\\n1000000\\n');
    await new Promise((resolve) => setImmediate(resolve));
    assert.ok(fs.readdirSync('/proc/self/fd').length < before + 10);`,
  ));

test("kill stops the range, and the app's end stops what a program left", async (t) => {
  const [killed, left] = [new Witness(t), new Witness(t)];
  const start = (witness, rest) =>
    `pty.spawn('sh', ['-c', ${JSON.stringify(witness.script(`${stubbornDaemon}; ${rest}`))}])`;
  const source = `${start(left, 'read x')}; const term = ${start(killed, 'sleep 60')}; await told(); term.kill(); await told();`;
  const app = startApp(t, preamble + source, { flags: [] });
  await Promise.all([killed.heard(/ready/), left.heard(/ready/)]);
  app.tell();
  await killed.allGone();
  assert.equal(left.anyoneAlive(), true);
  app.child.kill('SIGKILL');
  await left.allGone();
});
