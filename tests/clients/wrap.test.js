// `paddock wrap`, and what `paddock run` shares with it.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { eventually } from './support/eventually.js';
import {
  execute,
  launch,
  paddock,
  privateEnvironment,
  skip,
  stubbornDaemon,
  tempFolder,
  Witness,
} from './support/harness.js';
import { assertFields } from './support/jobs.js';
import { person } from './support/person.js';
import { Terminal } from './support/terminal.js';

const wrap = (script, ...flags) => [paddock, 'wrap', '--grace', '50ms', ...flags, '--', 'bash', '-c', script];
const run = (script, ...flags) => [paddock, 'run', '--grace', '50ms', ...flags, '--', 'bash', '-c', script];

/** Keeps a shell alive. A child that is forked just as a stop asks is not asked, so none lives long. */
const idle = 'while :; do sleep 0.05; done';

/** Prints the name of each signal that it gets, and leaves at the last. Real-time signals queue, so none can hide. */
const listener = [
  'python3',
  '-c',
  `import signal as s
wanted = {s.SIGHUP, s.SIGINT, s.SIGQUIT, s.SIGTERM, s.SIGUSR1, s.SIGUSR2, s.SIGALRM, s.SIGWINCH, s.SIGRTMIN, s.SIGRTMAX}
s.pthread_sigmask(s.SIG_BLOCK, wanted)
print("ready", flush=True)
while (got := s.sigwait(wanted)) != s.SIGRTMAX: print(s.Signals(got).name, flush=True)`,
];
const [firstRealTime, lastRealTime] = [34, 64];

async function assertPassesOn(command, signals) {
  await eventually(() => command.output.stdout === 'ready\n');
  for (const signal of signals) {
    process.kill(command.child.pid, signal);
    await eventually(() => command.output.stdout.endsWith(`${signal}\n`));
  }
  assert.equal(command.output.stdout, ['ready', ...signals, ''].join('\n'));
}

test('wrap passes each signal on as it is, and one for its group arrives once', async (t) => {
  const command = launch(t, [paddock, 'wrap', '--', ...listener]);
  // USR1 is first, since it is held until wrap has heard of the start. Before that, HUP would call the start off.
  await assertPassesOn(command, ['SIGUSR1', 'SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGALRM', 'SIGWINCH']);
  process.kill(-command.child.pid, firstRealTime);
  await eventually(() => command.output.stdout.includes('SIGRTMIN'));
  process.kill(command.child.pid, lastRealTime);
  const { status, stdout } = await command.ended();
  assert.deepEqual([status, stdout.match(/SIGRTMIN/g).length], [0, 1]);
});

test('run passes on the signals that do not ask it to leave', async (t) => {
  const command = launch(t, [paddock, 'run', '--', ...listener]);
  await assertPassesOn(command, ['SIGQUIT', 'SIGUSR1', 'SIGUSR2', 'SIGALRM', 'SIGWINCH']);
});

test('wrap and --preserve-status end as the program did', async (t) => {
  for (const words of [['wrap'], ['run', '--preserve-status']]) {
    // With the time to run its trap.
    const command = (script) => [paddock, ...words, '--grace', '1m', '--', 'bash', '-c', script];
    assertFields(await execute(t, command('kill -SEGV $$')), { status: null, signal: 'SIGSEGV' });
    assertFields(await execute(t, command('exit 139')), { status: 139, signal: null });
    const { child, ended } = launch(t, command(`trap "exit 0" TERM; echo ready; ${idle}`));
    await once(child.stdout, 'data');
    child.kill('SIGTERM');
    assert.equal((await ended()).status, 0);
  }
  assertFields(await execute(t, run('kill -SEGV $$')), { status: 139, signal: null });
  assert.equal((await execute(t, wrap('sleep 60', '--timeout', '50ms'))).status, 124);
  // A timeout includes the start, and a program that never ran has no status to preserve.
  assert.equal((await execute(t, run('sleep 60', '--timeout', '2s', '--preserve-status'))).signal, 'SIGTERM');
});

test('--signal chooses what a stop asks with, and --kill-after inf waits for it', async (t) => {
  const script = `trap "sleep 0.2; exit 9" USR2; echo ready; ${idle}`;
  const flags = ['--signal', 'usr2', '--kill-after', 'inf', '--timeout', 'inf', '--preserve-status'];
  const { child, ended } = launch(t, [paddock, 'run', ...flags, 'bash', '-c', script]);
  await once(child.stdout, 'data');
  child.kill('SIGTERM');
  assert.equal((await ended()).status, 9);
  assert.match((await execute(t, run('true', '--signal', 'NOPE'))).stderr, /--signal: 'NOPE' is not a signal/);
});

test('an unknown option is named, whatever follows it', async (t) => {
  for (const words of [
    ['--foo', '--timeout', '1'],
    ['--timeout', '1', '--foo=2'],
    ['--foo'],
    ['--spare', 'x', '--foo'],
  ]) {
    const { status, stderr } = await execute(t, [paddock, 'wrap', ...words, '--', 'true']);
    assert.deepEqual([status, stderr.match(/has no option (\S+)\./)[1]], [125, '--foo']);
  }
});

test('no copy of the input or the output is kept open', async (t) => {
  for (const command of [run, wrap, (script) => [`${paddock}-shell`, script]]) {
    const witness = new Witness(t);
    const argv = command(witness.script('exec <&- >&-; echo ready >&9; sleep 60'));
    const script = '(yes; echo unread >&2) | "$@" | (cat; echo ended >&2)';
    const { child, output } = launch(t, ['bash', '-c', script, '-', ...argv]);
    await eventually(() => output.stderr.includes('unread') && output.stderr.includes('ended'));
    await witness.heard(/ready/);
    assert.ok(witness.anyoneAlive());
    process.kill(-child.pid, 'SIGKILL');
    await witness.allGone();
  }
});

test('the report can go to a socket', async () => {
  const [program, ...args] = run('exit 3', '--report', '/dev/fd/3');
  const child = spawn(program, args, { env: privateEnvironment(), stdio: ['ignore', 'ignore', 'inherit', 'pipe'] });
  assertFields(JSON.parse(await text(child.stdio[3])), { exit_code: 3, proof: 'kernel' });
});

test('the range ends with the parent of wrap, unless it is to outlive that', async (t) => {
  const user = person(t);
  const [tied, free] = [new Witness(t), new Witness(t)];
  const script = `${stubbornDaemon}; sleep 60`;
  const parents = [wrap(tied.script(script)), wrap(free.script(script), '--outlive-parent')].map((argv) =>
    user.starts(['bash', '-c', '"$@"; :', '-', ...argv]),
  );
  await Promise.all([tied.heard(/ready/), free.heard(/ready/)]);
  await eventually(async () => (await user.ps()).jobs.filter((job) => job.job_id && job.pid).length === 2);
  for (const { child } of parents.reverse()) child.kill('SIGKILL');
  await tied.allGone();
  const running = (await user.ps()).jobs.filter(({ state }) => state === 'running');
  assert.equal(running.length, 1);
  assert.equal((await user.says('stop', running[0].job_id)).status, 0);
  assert.equal(free.anyoneAlive(), false);
});

test('wrap is in ps, and stop ends it and tells its waiter', async (t) => {
  const [user, witness, cwd] = [person(t), new Witness(t), tempFolder()];
  const command = user.starts(wrap(witness.script(`${stubbornDaemon}; echo up >&9; exec sleep 60`)), { cwd });
  await Promise.all([witness.heard(/ready/), witness.heard(/up/)]);
  // The program does not wait for wrap to hear of its start, or to draw its id.
  const listed = await eventually(async () => (await user.ps()).jobs.find((job) => job.job_id && job.pid));
  assertFields(listed, { job_id: 'wrap-1', owner: 'bash', state: 'running', cwd });
  assertFields(await user.says('stop', 'wrap-1'), {
    status: 0,
    stdout: 'wrap-1 killed (stopped), after its grace period ran out\n',
  });
  assert.equal(witness.anyoneAlive(), false);
  const { signal, stderr } = await command.ended();
  assert.equal(signal, 'SIGTERM');
  assert.match(stderr, /'paddock stop'/);
});

test('as process 1, wrap reaps orphans and ends cleanly on TERM', async (t) => {
  if (!process.env.PADDOCK_TEST_PID_NAMESPACE) return skip(t, 'needs root, for a pid namespace');
  // USR1 comes back once wrap has heard of the start. An orphan is in /proc until it is reaped.
  const script = `trap "cat /proc/[0-9]*/stat; exit 0" TERM; trap started=1 USR1; orphan=$(true & echo $!)
    kill -USR1 1; until [[ $started && ! -e /proc/$orphan ]]; do sleep 0.01; done; kill -TERM 1; ${idle}`;
  const { status, stdout } = await execute(t, ['unshare', '--pid', '--fork', '--mount-proc', ...wrap(script)]);
  assert.equal(status, 0);
  assert.match(stdout, /^1 \(paddock\)/);
  assert.doesNotMatch(stdout, /\(bash\) Z/);
});

test('in a terminal: Ctrl-C arrives once, and Ctrl-Z, fg and a late fg work', async (t) => {
  const terminal = await Terminal.open(t);
  // An Enter that is typed while the shell still edits its line stays a carriage return, and ends no `read`.
  const bringBack = (round) => {
    terminal.enter(`echo "round"${round}; fg`);
    return terminal.shows(new RegExp(`round${round}`));
  };
  terminal.enter(
    `"$PADDOCK" wrap -- bash -c 'trap "echo caught-$((6*7))" INT; echo up-$$; until read -r x; do :; done; exit $x'`,
  );
  await terminal.shows(/up-\d/);
  terminal.press('C-c');
  await terminal.shows(/caught-42/);
  terminal.press('C-z');
  assert.equal(await terminal.prompt(), 148);
  await bringBack(1);
  terminal.enter('7');
  assert.equal(await terminal.prompt(), 7);
  assert.equal(terminal.screen().match(/caught-42/g).length, 1);

  // The shell tells a job that is running nothing when it brings that to the foreground.
  const holdsTerminal = 'read -ra s </proc/$$/stat; [[ ${s[7]} == $W ]]';
  terminal.enter(
    `(W=$BASHPID exec "$PADDOCK" wrap -- bash -c 'echo bg-$$; until ${holdsTerminal}; do :; done; read -r x; exit $x') &`,
  );
  await terminal.prompt();
  await terminal.shows(/bg-\d/);
  await bringBack(2);
  terminal.enter('5');
  assert.equal(await terminal.prompt(), 5);
});

test('an MCP server may finish by itself once its parent has died, and is then stopped', async (t) => {
  const witness = new Witness(t);
  const server = witness.script('echo ready >&9; cat; sleep 0.2; echo saved >&9; sleep 60');
  const { child } = launch(t, [
    'bash',
    '-c',
    '"$@" < <(exec tail --pid $$ -s 0.01 -f /dev/null); :',
    'agent',
    ...wrap(server, '--mcp-server'),
  ]);
  await witness.heard(/ready/);
  child.kill('SIGKILL');
  await witness.heard(/saved/);
  await witness.allGone();
});

test('doctor gives its verdict first', async (t) => {
  assert.match((await execute(t, [paddock, 'doctor'])).stdout, /^Commands get /);
});
