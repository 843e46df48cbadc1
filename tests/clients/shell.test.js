// `paddock-shell`, as an agent host uses it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { eventually } from './support/eventually.js';
import { execute, launch, paddock, stubbornDaemon, tempFolder, Witness } from './support/harness.js';
import { assertFields, gate } from './support/jobs.js';
import { person } from './support/person.js';

const shell = `${paddock}-shell`;
/** Starts the shell from an agent that names itself as Claude Code does, says how the shell ended, and then stays. */
function underAgent(user, args, options) {
  const script = `CLAUDE_PID=$$ "$@"; echo "ended with $?"; exec sleep 60 >&- 2>&-`;
  const { child, output } = user.starts(['bash', '-c', script, 'agent', shell, ...args], options);
  const ended = Promise.all([once(child.stdout, 'end'), once(child.stderr, 'end')]).then(() => output);
  return { child, ended };
}
const daemon = `setsid -f sh -c 'echo ready >&9; exec sleep 60'`;
/** The shell returns without waiting for its job to get an id. */
const listedJob = (user) =>
  eventually(async () => (await user.ps()).jobs.find((job) => job.job_id && job.state === 'running'));

test('is as the shell itself: streams, status, signal and arguments', async (t) => {
  const script = 'cat; echo "é $0 $1" >&2; exit 3';
  assertFields(await execute(t, [shell, '-c', script, 'name', 'a b'], { input: 'in\0put' }), {
    status: 3,
    stdout: 'in\0put',
    stderr: 'é name a b\n',
  });
  assertFields(await execute(t, [shell, 'kill -KILL $$']), { status: null, signal: 'SIGKILL', stderr: '' });
  assert.equal((await execute(t, [shell, '-x y'])).status, 127);
  assert.equal((await execute(t, [shell, 'head -c 5000000 /dev/zero'])).stdout.length, 5_000_000);
  assert.equal((await execute(t, [shell], { input: 'echo bare' })).stdout, 'bare\n');
  const version = async (SHELL) =>
    (await execute(t, [shell, 'echo ${ZSH_VERSION:+zsh}${BASH:+bash}'], { env: { SHELL } })).stdout;
  assert.deepEqual(
    [await version('/bin/zsh'), await version('/bin/sh'), await version(shell)],
    ['zsh\n', 'bash\n', 'bash\n'],
  );
});

test('keeps the order of two streams that are one, and passes a broken pipe back', async (t) => {
  const pipeline = async (words) => (await execute(t, ['bash', '-c', words, shell])).stdout;
  const mixed = await pipeline(`"$0" 'for n in {1..500}; do echo $n; echo $n >&2; done' 2>&1 | cat`);
  assert.equal(mixed, Array.from({ length: 500 }, (_, n) => `${n + 1}\n${n + 1}\n`).join(''));
  assert.equal(await pipeline('"$0" yes | head -n 1; echo "${PIPESTATUS[0]}"'), 'y\n141\n');
});

test("what is left holds no stream of the host's, and is a job of its chat that ends with the host", async (t) => {
  const [user, witness, go] = [person(t), new Witness(t), gate(t)];
  const env = { CLAUDE_CODE_SESSION_ID: 'chat-1' };
  const script = witness.script(`${daemon}; (${go.wait}; echo later; echo said >&9) & echo now; exit 4`);
  const host = underAgent(user, [`true && eval '${script.replaceAll("'", `'"'"'`)}' < /dev/null && pwd -P`], {
    env,
  });
  assertFields(await host.ended, { stdout: 'now\nended with 4\n', stderr: '' });
  const job = await listedJob(user);
  assertFields(job, { job_id: 'bash-1', owner: 'chat-1', state: 'running', exit_code: 4 });
  assert.ok(job.label.startsWith("exec 9>'"), job.label);

  const follower = user.starts([paddock, 'follow', 'bash-1']);
  go.open();
  await eventually(() => follower.output.stdout === 'later\n');
  host.child.kill('SIGKILL');
  await witness.allGone();
  assert.match((await follower.ended()).stderr, /killed \(its host ended\)/);
});

test('a job ends by stop or archive, and without a named host with the parent', async (t) => {
  const user = person(t);
  const env = { OPENCODE_PID: String(process.pid), OPENCODE_SESSION_ID: 'chat' };
  for (const words of [
    ['stop', 'bash-1'],
    ['archive', 'chat'],
  ]) {
    const witness = new Witness(t);
    await user.starts([shell, '-c', witness.script(daemon)], { env }).ended();
    await Promise.all([witness.heard(/ready/), listedJob(user)]);
    assert.equal((await user.says(...words)).status, 0);
    assert.equal(witness.anyoneAlive(), false);
  }
  const witness = new Witness(t);
  const parent = user.starts(['bash', '-c', '"$0" "$1"; echo back; read _', shell, witness.script(daemon)]);
  await Promise.all([once(parent.child.stdout, 'data'), witness.heard(/ready/)]);
  assert.ok(witness.anyoneAlive());
  parent.child.stdin.end();
  await witness.allGone();
});

test("a host's MCP server does not belong to the chat that was open at its start", async (t) => {
  const user = person(t);
  user.starts([shell, 'sleep 60'], { env: { CLAUDE_CODE_SESSION_ID: 'first' } });
  const listed = await eventually(async () => (await user.ps()).commands[0]);
  assertFields(listed, { owner: `node-${process.pid}`, label: 'sleep 60' });
});

test('more leftovers than there are descriptors are all listed and archived, and take no inotify instance', async (t) => {
  const [user, witness, count] = [person(t), new Witness(t), 40];
  const env = { CLAUDE_PID: process.pid, CLAUDE_CODE_SESSION_ID: 'chat' };
  for (let made = 0; made < count; made++) await user.starts([shell, witness.script('sleep 60 &')], { env }).ended();
  const limited = (...words) => user.starts(['prlimit', '--nofile=24', paddock, ...words]).ended();
  const jobs = await eventually(async () => {
    const listed = JSON.parse((await limited('ps', '--json')).stdout).jobs;
    return listed.length === count && listed;
  });
  const folders = jobs.map(({ server }) => `/proc/${server}/fd`);
  assert.equal((await execute(t, ['find', ...folders, '-lname', '*inotify'])).stdout, '');
  assert.equal((await limited('stop', String(jobs[0].processes[0].pid))).status, 0);
  assert.equal((await limited('archive', 'chat')).status, 0);
  assert.equal(witness.anyoneAlive(), false);
});

test('a pid in a variable counts only for an ancestor', async (t) => {
  const user = person(t);
  const stranger = launch(t, ['sleep', '60']);
  await user
    .starts([shell, 'sleep 60 &'], { env: { CLAUDE_PID: stranger.child.pid, CLAUDE_CODE_SESSION_ID: 'theirs' } })
    .ended();
  stranger.child.kill('SIGKILL');
  await stranger.ended();
  const { job_id, owner } = await listedJob(user);
  assert.equal(owner, `node-${process.pid}`);
  assert.match((await user.says('stop', job_id)).stdout, /killed \(stopped\)/);
});

test('a search for a command finds no process of ours', async (t) => {
  const user = person(t);
  const marker = `sleep 59.${process.pid}`;
  const pattern = `[s]${marker.slice(1)}`;
  await user.starts([shell, '-c', `${marker} & sleep 60 &`]).ended();
  const { job_id } = await listedJob(user);
  await eventually(async () =>
    new RegExp(`^\\d+ ${marker}\\n$`).test((await execute(t, ['pgrep', '-af', pattern])).stdout),
  );
  await user.says('stop', job_id);
  assert.equal((await execute(t, [shell, `pgrep -f ${marker.replace(' ', '.')}`])).stdout, '');
});

for (const signal of ['SIGTERM', 'SIGKILL']) {
  test(`${signal} stops the range`, async (t) => {
    const witness = new Witness(t);
    const { child, ended } = launch(t, [
      shell,
      witness.script(`${signal === 'SIGKILL' ? stubbornDaemon : daemon}; sleep 60`),
    ]);
    await witness.heard(/ready/);
    child.kill(signal);
    assert.equal((await ended()).signal, signal);
    if (signal === 'SIGTERM') assert.equal(witness.anyoneAlive(), false);
    await witness.allGone();
  });
}

test('TERM ends it even if the host has stopped reading', async (t) => {
  const witness = new Witness(t);
  // More than the pipe to the host holds, and less than that and the relay do together.
  const script = witness.script('head -c 100000 /dev/zero; echo full >&9; sleep 60');
  const { child, ended } = launch(t, ['bash', '-c', 'mkfifo unread; exec "$0" "$1" 1<>unread', shell, script]);
  await witness.heard(/full/);
  child.kill('SIGTERM');
  assert.equal((await ended()).signal, 'SIGTERM');
});

for (const [when, beside] of [
  ['at once', ''],
  ['when its job ends', `${daemon};`],
]) {
  test(`a program that is spared ${when} can go on writing until the host ends`, async (t) => {
    const [user, witness, go, cwd] = [person(t), new Witness(t), gate(t), tempFolder()];
    fs.copyFileSync('/bin/bash', path.join(cwd, 'gedit'));
    const chatter = 'for _ in {1..600}; do echo; sleep 0.05; done';
    const editor = `: >up; ${go.wait}; head -c 1000000 /dev/zero && echo wrote >&9; ${chatter}`;
    fs.writeFileSync(path.join(cwd, 'editor'), editor);
    const script = witness.script(`${beside} mkfifo up; ./gedit editor & cat up`);
    const host = underAgent(user, [script], { cwd, env: { PADDOCK_SPARE: 'gedit' } });
    assert.match((await host.ended).stderr, /spared: .*gedit/);
    if (beside) {
      await listedJob(user);
      assert.equal((await user.says('stop', 'bash-1')).status, 0);
    }
    go.open();
    await witness.heard(/wrote/);
    host.child.kill('SIGKILL');
    await witness.allGone();
  });
}

// A sanitizer needs the descriptors that this takes away.
const unsanitized = { skip: Boolean(process.env.PADDOCK_SANITIZE) };
test('where it cannot contain a command it says so, and runs it once', unsanitized, async (t) => {
  const { status, stdout, stderr } = await execute(t, ['prlimit', '--nofile=7', shell, 'cat; exit 3'], {
    input: 'ran',
  });
  assert.deepEqual([status, stdout], [3, 'ran']);
  assert.match(stderr, /^paddock: running this command without containment: .*open files.*\n$/i);
});
