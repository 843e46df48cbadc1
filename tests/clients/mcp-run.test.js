// The `run` tool for foreground commands, through the official clients.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { Witness, stubbornDaemon, tempFolder } from './support/harness.js';
import { connect, styles, textOf } from './support/mcp.js';

for (const style of styles) {
  const it = (name, body, options) => test(`${style.name}: ${name}`, async (t) => body(await connect(t, style, options), t));

  it('names itself and describes run', ({ client, tools }) => {
    assert.equal(client.getServerVersion().name, 'paddock');
    const run = tools.find(({ name }) => name === 'run');
    for (const name of ['command', 'argv', 'cwd', 'env', 'stdin', 'timeout_ms']) {
      assert.ok(run.inputSchema.properties[name], name);
    }
    assert.equal(run.outputSchema.type, 'object');
  });

  it('gives output in order, and a failing exit code as no error', async ({ run }) => {
    const reply = await run({ command: 'echo one; echo two >/dev/stderr; echo three; exit 2' });
    assert.equal(reply.output, 'one\ntwo\nthree\n');
    assert.equal(reply.state, 'completed');
    assert.equal(reply.exit_code, 2);
    assert.equal(reply.signal, undefined);
    assert.match(reply.containment, /^(systemd-scope|cgroup|subreaper)$/);
  });

  const plain = { flags: [] };
  it('replies in text alone unless --structured is given', async ({ tools, call }) => {
    assert.equal(tools[0].outputSchema, undefined);
    const result = await call('run', { command: 'echo hello; exit 42' });
    assert.equal(result.structuredContent, undefined);
    assert.match(textOf(result), /^hello\n.*42.*\n?$/);
  }, plain);

  it('tells a signal from an exit code', async ({ run }) => {
    const { signal, exit_code } = await run({ command: 'kill -KILL $$' });
    assert.deepEqual({ signal, exit_code }, { signal: 'KILL', exit_code: undefined });
  });

  it('runs argv without a shell', async ({ run }) => {
    assert.equal((await run({ argv: ['printf', '[%s]', '$HOME', 'a b', '*'] })).output, '[$HOME][a b][*]');
  });

  const withVariables = { env: { KEPT: 'kept', REMOVED: 'present' } };
  it('applies cwd and env to one command only', async ({ run, cwd }) => {
    const folder = tempFolder();
    const command = 'echo "$PWD $KEPT ${REMOVED-unset} ${ADDED-unset}"';
    const first = await run({ command, cwd: folder, env: { REMOVED: null, ADDED: 'added' } });
    assert.equal(first.output, `${folder} kept unset added\n`);
    assert.equal((await run({ command })).output, `${cwd} kept present unset\n`);
  }, withVariables);

  it("turns off pagers and git's prompts unless told otherwise, and never sets CI", async ({ run }) => {
    const command = 'echo "$PAGER $GIT_TERMINAL_PROMPT ${CI-unset}"';
    assert.equal((await run({ command })).output, 'cat 0 unset\n');
    assert.equal((await run({ command, env: { PAGER: 'less' } })).output, 'less 0 unset\n');
  });

  it("gives a command its stdin or nothing, never the server's", async ({ run }) => {
    assert.equal((await run({ command: 'cat', stdin: 'größe\n' })).output, 'größe\n');
    const { output, exit_code } = await run({ command: 'cat' });
    assert.deepEqual({ output: output ?? '', exit_code }, { output: '', exit_code: 0 });
    assert.equal((await run({ command: 'read x </dev/tty' })).exit_code, 1);
  });

  it('runs a command of 300 KB intact', async ({ run }) => {
    const { output } = await run({ command: `wc -c <<'END'\n${'$x `y` \\z\n'.repeat(30_000)}END` });
    assert.equal(Number(output), 300_000);
  });

  it('makes invalid bytes into valid text', async ({ run }) => {
    assert.match((await run({ command: String.raw`printf 'a\0b\377c\n'` })).output, /^a[^\0]+b.+c\n$/);
  });

  it('keeps a reply small, with the end of the output in it', async ({ run }) => {
    const { output, exit_code } = await run({ command: 'seq 400000; echo FAILED >&2; exit 2' });
    assert.equal(exit_code, 2);
    assert.ok(output.endsWith('400000\nFAILED\n'));
    assert.ok(output.length < 17_000, `${output.length} characters`);
  });

  it('refuses what cannot start, naming the cause', async ({ call }) => {
    for (const [args, cause] of [
      [{ argv: ['no-such-program'] }, /no-such-program/],
      [{ command: 'true', cwd: `${tempFolder()}/deleted` }, /deleted/],
      [{}, /command/],
      [{ command: 'true', argv: ['true'] }, /argv/],
      [{ command: ['true'] }, /command/],
      [{ command: 'true', timeout_ms: 'soon' }, /timeout_ms/],
      [{ command: `#${'x'.repeat(1 << 20)}` }, /command/],
    ]) {
      const result = await call('run', args);
      assert.equal(result.isError, true, `${cause}`);
      assert.match(textOf(result), cause);
    }
  });

  it('stops the whole range at timeout_ms', async ({ run }, t) => {
    const witness = new Witness(t);
    // The deadline counts from the request, and has to outlast the daemon's start.
    const reply = await run({ command: witness.script(`echo begun; ${stubbornDaemon}; sleep 60`), timeout_ms: 4000 });
    assert.deepEqual([reply.state, reply.reason, reply.output], ['killed', 'timeout', 'begun\n']);
    assert.equal(witness.anyoneAlive(), false);
    await witness.heard(/ready/);
  });

  it('runs calls concurrently', async ({ run, cwd }) => {
    // Opening a named pipe waits for its other end, so neither call can finish before the other has begun.
    execFileSync('mkfifo', ['pipe'], { cwd });
    const [reader] = await Promise.all([run({ command: 'cat pipe' }), run({ command: 'echo met >pipe' })]);
    assert.equal(reader.output, 'met\n');
    const numbers = Array.from({ length: 30 }, (_, i) => `${i}\n`);
    const replies = await Promise.all(numbers.map((stdin) => run({ argv: ['cat'], stdin })));
    assert.deepEqual(replies.map(({ output }) => output), numbers);
  });

  it('stops the range of a cancelled call, and carries on', async ({ run }, t) => {
    const witness = new Witness(t);
    const cancel = new AbortController();
    const call = run({ command: witness.script(`${stubbornDaemon}; sleep 60`), wait_ms: 50_000 }, { signal: cancel.signal });
    await witness.heard(/ready/);
    cancel.abort();
    await assert.rejects(call);
    await witness.allGone();
    assert.equal((await run({ command: 'echo next' })).output, 'next\n');
  });

  it('survives commands that signal their parent or their group', async ({ run }) => {
    assert.equal((await run({ command: 'kill $PPID; echo on' })).output, 'on\n');
    assert.equal((await run({ command: "trap 'kill 0' EXIT" })).state, 'completed');
    const stopped = await run({ command: 'kill -STOP $PPID; sleep 60', timeout_ms: 200 });
    assert.equal(stopped.state, 'killed');
  });
}

for (const containment of ['auto', 'subreaper']) {
  test(`${containment}: a command that kills its keeper fails, and leaves nothing`, async (t) => {
    const { run } = await connect(t, styles[0], { flags: ['--structured', '--containment', containment] });
    const witness = new Witness(t);
    const reply = await run({ command: witness.script('setsid -f sleep 60; kill -KILL $PPID; sleep 60') });
    assert.deepEqual([reply.state, reply.reason], ['failed', 'keeper lost']);
    await witness.allGone();
    assert.equal((await run({ command: 'echo next' })).output, 'next\n');
  });
}

test("a lost keeper costs no other job its process group's orphans", async (t) => {
  const [lost, other] = [new Witness(t), new Witness(t)];
  const { run } = await connect(t, styles[0], { flags: ['--structured', '--containment', 'process-group'] });
  const doomed = run({ command: lost.script('echo keeper $PPID >&9; sleep 60') });
  const [, keeper] = await lost.heard(/keeper (\d+)/);
  assert.equal((await run({ command: other.script('sleep 60 &') })).state, 'running');
  process.kill(Number(keeper), 'SIGKILL');
  assert.equal((await doomed).reason, 'keeper lost');
  assert.deepEqual([lost.anyoneAlive(), other.anyoneAlive()], [false, true]);
});
