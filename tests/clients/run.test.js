// `paddock run` in scripts and pipelines.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Witness, execute, launch, paddock, stubbornDaemon, tempFolder } from './support/harness.js';

const runScript = (script, ...flags) => [paddock, 'run', '--grace', '100ms', ...flags, '--', 'bash', '-c', script];
const shell = (t, script, options) => execute(t, ['bash', '-c', script], options);

async function runWithReport(t, script, ...flags) {
  const file = path.join(tempFolder(), 'report.json');
  const result = await execute(t, runScript(script, '--report', file, ...flags));
  return { ...result, report: JSON.parse(fs.readFileSync(file, 'utf8')) };
}

for (const containment of ['auto', 'subreaper', 'process-group']) {
  const run = `"$PADDOCK" run --containment ${containment} --`;

  test(`${containment}: passes the three streams and the exit status through, and adds nothing`, async (t) => {
    const argv = runScript('cat; echo problem >&2; exit 3', '--containment', containment);
    const result = await execute(t, argv, { input: 'text' });
    assert.deepEqual(result, { status: 3, signal: null, stdout: 'text', stderr: 'problem\n' });
  });

  test(`${containment}: ends quietly when the rest of a pipeline does`, async (t) => {
    const { stdout, stderr } = await shell(t, `${run} yes | ${run} head -1; echo "\${PIPESTATUS[@]}"`);
    assert.deepEqual({ stdout, stderr }, { stdout: 'y\n141 0\n', stderr: '' });
  });

  test(`${containment}: gives the program the caller's descriptors, and no others`, async (t) => {
    const { stdout } = await shell(t, `${run} cat <(echo one) /dev/fd/3 3< <(echo two)`);
    assert.equal(stdout, 'one\ntwo\n');
    const list = (prefix) => shell(t, `${prefix} ls /dev/fd/ 7</dev/null`);
    assert.deepEqual(await list(run), await list(''));
  });

  test(`${containment}: gives the program the caller's ignored signals, and no others`, async (t) => {
    const list = (prefix) => shell(t, `trap '' HUP USR1; ${prefix} bash -c 'trap -p'`);
    const direct = await list('');
    assert.match(direct.stdout, /SIGHUP/);
    assert.deepEqual(await list(run), direct);
  });

  for (const [signal, status] of [['SIGINT', 130], ['SIGTERM', 143], ['SIGHUP', 129]]) {
    test(`${containment}: ${signal} from a process stops the range`, async (t) => {
      const witness = new Witness(t);
      const script = witness.script('trap "" TERM INT HUP; sleep 60 & echo ready >&9; wait');
      const { child, ended } = launch(t, runScript(script, '--containment', containment));
      await witness.heard(/ready/);
      child.kill(signal);
      assert.equal((await ended()).status, status);
      assert.equal(witness.anyoneAlive(), false);
    });
  }
}

test('leaves unread input for the next command', async (t) => {
  assert.equal((await shell(t, '"$PADDOCK" run -- true; cat', { input: 'kept' })).stdout, 'kept');
});

test("keeps make's jobserver working", async (t) => {
  const cwd = tempFolder();
  // Opening a named pipe waits for its other end, so these two finish only if they run in parallel.
  const makefile = 'all:\n\t+@"$(PADDOCK)" run -- $(MAKE) -s a b\na:\n\techo parallel >pipe\nb:\n\tcat pipe\n';
  fs.writeFileSync(path.join(cwd, 'Makefile'), makefile);
  const { stdout, stderr } = await shell(t, 'mkfifo pipe; make -s -j2', { cwd });
  assert.deepEqual({ stdout, stderr }, { stdout: 'parallel\n', stderr: '' });
});

test('reports a normal end', async (t) => {
  const { status, report } = await runWithReport(t, 'for ((i = 0; i < 50000; i++)); do :; done; exit 137');
  assert.equal(status, 137);
  assert.equal(report.exit_code, 137);
  assert.equal(report.signal ?? null, null);
  assert.equal(report.confirmed_empty, true);
  assert.deepEqual(report.leftovers ?? [], []);
  assert.match(report.containment, /^(systemd-scope|cgroup|subreaper)$/);
  assert.ok(report.cpu_ms > 0 && report.wall_ms > 0, JSON.stringify(report));
});

test('reports a death by signal', async (t) => {
  const { status, report } = await runWithReport(t, 'kill -KILL $$');
  assert.equal(status, 137);
  assert.equal(report.signal, 'KILL');
  assert.equal(report.exit_code ?? null, null);
});

test('returns 124 on a timeout', async (t) => {
  const { status, report } = await runWithReport(t, 'sleep 60', '--timeout', '0.2');
  assert.equal(status, 124);
  assert.equal(report.reason, 'timeout');
  assert.equal(report.confirmed_empty, true);
  assert.ok(report.wall_ms >= 190, JSON.stringify(report));
});

test("stops and names what outlives the program, and keeps the program's status", async (t) => {
  const witness = new Witness(t);
  const script = witness.script(`read -r pid < <(setsid -f sh -c 'echo $$; sleep 60'); echo $pid; exit 4`);
  const { status, stdout, stderr, report } = await runWithReport(t, script);
  assert.equal(status, 4);
  assert.equal(witness.anyoneAlive(), false);
  assert.match(stderr, /sleep 60/);
  assert.match(report.leftovers.find(({ pid }) => pid === Number(stdout)).command, /sleep 60/);
  assert.equal(report.confirmed_empty, true);
});

test('--quiet names no leftovers', async (t) => {
  const { status, stderr } = await execute(t, runScript('sleep 60 &', '--quiet'));
  assert.deepEqual({ status, stderr }, { status: 0, stderr: '' });
});

test('--leftovers wait lets them finish, until the timeout', async (t) => {
  const waited = await execute(t, runScript('(sleep 0.4; echo late) & exit 4', '--leftovers', 'wait'));
  assert.deepEqual(waited, { status: 4, signal: null, stdout: 'late\n', stderr: '' });
  const cut = await execute(t, runScript('sleep 60 &', '--leftovers', 'wait', '--timeout', '200ms'));
  assert.equal(cut.status, 124);
});

test('leaves nothing when it is killed', async (t) => {
  const witness = new Witness(t);
  const { child } = launch(t, runScript(witness.script(`${stubbornDaemon}; sleep 60`)));
  await witness.heard(/ready/);
  child.kill('SIGKILL');
  await witness.allGone();
});

for (const containment of ['auto', 'subreaper']) {
  test(`${containment}: returns 125 and leaves nothing when its keeper is killed`, async (t) => {
    const witness = new Witness(t);
    const script = witness.script(`${stubbornDaemon}; read -r; kill -KILL $PPID; sleep 60`);
    const { child, ended } = launch(t, runScript(script, '--containment', containment));
    await witness.heard(/ready/);
    child.stdin.end('go\n');
    const { status, stderr } = await ended();
    assert.equal(status, 125);
    assert.match(stderr, /keeper lost/);
    await witness.allGone();
  });
}

test('returns 127 for a missing program and 126 for one that cannot run', async (t) => {
  const missing = await execute(t, [paddock, 'run', '--', 'no-such-program']);
  assert.equal(missing.status, 127);
  assert.match(missing.stderr, /no-such-program/);
  const refused = await shell(t, 'touch plain-file; "$PADDOCK" run -- ./plain-file');
  assert.equal(refused.status, 126);
  assert.match(refused.stderr, /plain-file/);
});

for (const flags of [
  ['--timeout', 'soon'],
  ['--timeout', '-1s'],
  ['--grace', '1x'],
  ['--leftovers', 'keep'],
  ['--containment', 'fence'],
  ['--containment', 'job-object'],
  ['--report', '/no-such-folder/report.json'],
  ['--no-such-option'],
]) {
  test(`returns 125 and runs nothing for ${flags.join(' ')}`, async (t) => {
    const { status, stdout, stderr } = await execute(t, [paddock, 'run', ...flags, '--', 'echo', 'ran']);
    assert.deepEqual({ status, stdout }, { status: 125, stdout: '' });
    assert.notEqual(stderr, '');
  });
}

test('returns 125 without a program', async (t) => {
  assert.equal((await execute(t, [paddock, 'run'])).status, 125);
});

test('leaves options after -- to the program', async (t) => {
  const { stdout } = await execute(t, [paddock, 'run', '--', 'printf', '[%s]', '--help', '--', '', '[a,b]']);
  assert.equal(stdout, '[--help][--][][[a,b]]');
});

test('has --version, and --help with an example for each command', async (t) => {
  assert.match((await execute(t, [paddock, '--version'])).stdout, /\d+\.\d+\.\d+/);
  for (const command of ['run', 'mcp']) {
    const { status, stdout } = await execute(t, [paddock, command, '--help']);
    assert.equal(status, 0);
    assert.match(stdout, new RegExp(`Example[^]*paddock ${command}`, 'i'));
  }
});

test('a repeated TERM joins the stop, and leaves the grace period whole', async (t) => {
  const witness = new Witness(t);
  const script = witness.script('trap "echo asked >&9; sleep 1; echo cleaned; exit" TERM; echo ready >&9; while :; do sleep 0.05; done 2>&-');
  const { child, ended } = launch(t, [paddock, 'run', '--grace', '10s', '--', 'bash', '-c', script]);
  await witness.heard(/ready/);
  child.kill('SIGTERM');
  await witness.heard(/asked/);
  child.kill('SIGTERM');
  const { status, stdout } = await ended();
  assert.deepEqual([status, stdout], [143, 'cleaned\n']);
});

test('a cap is enforced or refused, as doctor says, and never ignored', async (t) => {
  const { caps } = JSON.parse((await execute(t, [paddock, 'doctor', '--json'])).stdout);
  const greed = {
    '--memory': ['32M', 'head -c 256M /dev/zero | tail >/dev/null && echo unchecked'],
    '--max-processes': ['2', 'true | true | sleep 0.1 | sleep 0.1 | sleep 0.1 && echo unchecked'],
  };
  assert.deepEqual(caps.map(({ name }) => name), Object.keys(greed));
  for (const { name, works, why } of caps) {
    const [cap, script] = greed[name];
    const { status, stdout, stderr } = await execute(t, [paddock, 'run', name, cap, '--', 'sh', '-c', `echo ran; ${script}`]);
    assert.equal(stdout, works ? 'ran\n' : '');
    if (!works) assert.deepEqual([status, stderr], [125, `paddock: ${why}\n`]);
  }
});

test('doctor says which containment commands get', async (t) => {
  const { status, stdout } = await execute(t, [paddock, 'doctor']);
  assert.equal(status, 0);
  assert.match(stdout, /^subreaper: works$/m);
  assert.match(stdout, /^Commands get (systemd-scope|cgroup|subreaper)\./m);
});
