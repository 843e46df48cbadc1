// A container that a range has started ends with it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { processes } from '../abuse/server.mjs';
import { eventually } from '../clients/support/eventually.js';
import { execute, paddock, tempFolder } from '../clients/support/harness.js';
import { assertFields } from '../clients/support/jobs.js';
import { api, create, dockerUser, idler, image, inspect, project, running } from './engine.mjs';

const noneRuns = () => eventually(async () => (await running()).length === 0);
const states = ({ containers }) => containers.map(({ name, state }) => `${name} ${state}`).sort();

const starts = {
  'docker run -d': async () => ({ command: `docker run -d --name a ${idler}`, names: ['a'] }),
  'docker run -i --rm': async () => ({ command: `docker run -i --rm --name a ${idler}`, names: ['a'] }),
  'podman run -d': async () => ({ command: `podman run -d --name a ${idler}`, names: ['a'] }),
  'podman run -i --rm': async () => ({ command: `podman run -i --rm --name a ${idler}`, names: ['a'] }),
  async 'docker start'() {
    await create('a');
    return { command: 'docker start a', names: ['a'] };
  },
  async 'docker compose up -d'() {
    const folder = project('shop', { web: { depends_on: ['db'] }, db: {} });
    return { command: `cd ${folder} && docker compose up -d`, names: ['shop-db-1', 'shop-web-1'] };
  },
};

for (const [how, prepare] of Object.entries(starts)) {
  const begun = (names) => eventually(async () => (await running()).join() === names.join());

  test(`${how}: is its job's, and a stop returns when it is gone`, async (t) => {
    const [user, { command, names }] = [dockerUser(t), await prepare()];
    const { tool } = await user.serve();
    const { job_id } = await tool('run', { command, background: true, keep_stdin: true });
    const listed = async () => (await user.ps()).jobs[0].containers?.filter(({ state }) => state === 'running');
    await eventually(async () => (await listed())?.length === names.length);
    assertFields((await listed())[0], { image });
    assert.match((await user.says('ps')).stdout, new RegExp(`running.*\\[${names[0]}\\]`));
    const stopped = await tool('job_stop', { job_id, grace_ms: 10_000 });
    assert.deepEqual(await running(), []);
    assertFields(stopped, { state: 'killed', proof: 'kernel', forced: undefined, spared: undefined });
    assert.deepEqual(
      states(stopped),
      names.map((name) => `${name} stopped`),
    );
    assert.deepEqual(states(JSON.parse((await user.says('history', '--json')).stdout)[0]), states(stopped));
    if (!how.includes('--rm')) for (const name of names) assert.ok(await inspect(name), `${name} was removed`);
  });

  test(`${how}: ends when a wrapped agent quits`, async (t) => {
    const [user, { command, names }] = [dockerUser(t), await prepare()];
    const agent = user.starts([paddock, 'wrap', '--', 'sh', '-c', `(${command}) & read -r _`]);
    await begun(names);
    agent.child.stdin.end('\n');
    assert.equal((await agent.ended()).status, 0);
    assert.deepEqual(await running(), []);
  });

  test(`${how}: ends after SIGKILL of the host of a built-in shell, or of the server`, async (t) => {
    const [user, { command, names }] = [dockerUser(t), await prepare()];
    const line = ['sh', '-c', 'CLAUDE_PID=$$ "$0" shell claude -- bash -c "$1"; exec sleep 60', paddock, command];
    const host = user.starts(line);
    await begun(names);
    host.child.kill('SIGKILL');
    await noneRuns();
    const server = await user.serve();
    await server.tool('run', { command: command.replace('--name a', '--name b'), background: true, keep_stdin: true });
    await eventually(async () => (await running()).length === names.length);
    process.kill(server.client.transport.pid, 'SIGKILL');
    await noneRuns();
  });
}

test("the container's own signal and timeout apply, past the range's grace period", async (t) => {
  const [user, report] = [dockerUser(t), path.join(tempFolder(), 'report')];
  const script =
    'trap "echo wrong" TERM; trap "sleep 2; echo saved; exit 0" USR1; echo up; while :; do sleep 0.1; done';
  const docker = [
    'docker',
    'run',
    '--name=db',
    '--network=none',
    '--stop-signal=USR1',
    '--stop-timeout=9',
    image,
    'sh',
    '-c',
    script,
  ];
  const runner = user.starts([paddock, 'run', '--grace', '1s', '--report', report, '--', ...docker]);
  await eventually(async () => runner.output.stdout && (await user.ps()).commands[0]?.containers);
  runner.child.kill('SIGTERM');
  assertFields(await runner.ended(), { stdout: 'up\nsaved\n', stderr: 'paddock: stopped the container db\n' });
  assertFields(JSON.parse(fs.readFileSync(report, 'utf8')), { proof: 'kernel', forced: undefined });
});

test('a leftover is named beside a container, whatever it is called', async (t) => {
  const script = `docker run -d --name db ${idler} >/dev/null; (exec -a containerd sleep 60) &`;
  const { stderr } = await dockerUser(t).says('run', '--', 'bash', '-c', script);
  assert.match(stderr, /^paddock: stopped a leftover: .*containerd 60.*\npaddock: stopped the container db\n$/);
});

test("a leftover with the name of an engine's helper is named, where no engine was used", async (t) => {
  const script = 'cp /bin/sleep slirp4netns; ./slirp4netns 60 & ';
  const awaitExec = 'until grep -q slirp4netns /proc/$!/comm; do :; done';
  const { stderr } = await dockerUser(t).says('run', '--', 'bash', '-c', script + awaitExec);
  assert.match(stderr, /^paddock: stopped a leftover: .*slirp4netns 60.*\n$/);
});

test('a container without a name is followed, and so is one that is renamed', async (t) => {
  const { tool } = await dockerUser(t).serve();
  const { job_id, containers } = await tool('run', { command: `docker run -dit -e A=1 ${idler} --name inner` });
  await api('POST', `/containers/${containers[0].id}/rename?name=other`);
  assert.deepEqual(states(await tool('job_stop', { job_id, wait_ms: 14_000 })), ['other stopped']);
});

test('a published port satisfies until_port and stop, and a container that exits ends its job', async (t) => {
  const user = dockerUser(t);
  const { tool } = await user.serve();
  const command = (name) => `docker run -d --name ${name} -p 127.0.0.1:8080:80 ${idler.replace('--network none', '')}`;
  assertFields(await tool('run', { command: command('a'), until_port: 8080 }), { wait: 'listening', ports: [8080] });
  assert.match((await user.says('stop', ':8080')).stdout, /container a: stopped/);
  assertFields(await tool('run', { command: command('b') }), { state: 'running', exit_code: 0 });
  await api('POST', '/containers/b/stop');
  const end = await tool('job_read', { job_id: 'bash-2', wait_ms: 10_000 });
  assert.deepEqual([end.state, states(end)], ['completed', ['b exited']]);
  for (const client of ['docker', 'podman'])
    assert.equal((await tool('run', { command: `${client} run --rm --network none ${image} true` })).text, '[exit 0]');
});

test('an engine that does not answer leaves the stop unconfirmed, until it does', async (t) => {
  const { tool } = await dockerUser(t).serve();
  const { job_id } = await tool('run', { command: `docker run -d --name db ${idler}` });
  const engine = Number(process.env.PADDOCK_TEST_ENGINE);
  process.kill(engine, 'SIGSTOP');
  let stuck;
  try {
    stuck = await tool('job_stop', { job_id, wait_ms: 14_000 });
  } finally {
    process.kill(engine, 'SIGCONT');
  }
  assertFields(stuck, { state: 'stopping', proof: undefined });
  assert.match(stuck.detail, /could not confirm.* the container db$/);
  assertFields(await tool('job_read', { job_id, wait_ms: 14_000 }), { state: 'killed', proof: 'kernel' });
  assert.deepEqual(await running(), []);
});

test("a lost keeper's container is stopped, and a kept job's is not", async (t) => {
  const user = dockerUser(t);
  const server = await user.serve();
  const lost = await server.tool('run', { command: `docker run -d --name lost ${idler} >/dev/null; echo $PPID` });
  await server.tool('run', { command: `docker run -d --name kept ${idler}` });
  await user.says('keep', 'bash-2');
  process.kill(Number(lost.output), 'SIGKILL');
  assert.deepEqual(states(await server.tool('job_read', { job_id: lost.job_id, wait_ms: 14_000 })), ['lost stopped']);
  await server.client.close();
  assert.deepEqual(await running(), ['kept']);
  assertFields(await user.says('stop', 'bash-2'), { status: 0 });
  assert.deepEqual(await running(), []);
});

const isIn = (pid, state) => fs.readFileSync(`/proc/${pid}/stat`, 'utf8').includes(`) ${state} `);
const pidOf = (title) => eventually(() => processes().find(({ pid }) => titleOf(pid) === title)?.pid);

function titleOf(pid) {
  try {
    return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim();
  } catch {
    return undefined; // It has just gone.
  }
}

test("another start of Paddock leaves a lost keeper's watched claims to a host that is slow to see to them", async (t) => {
  const user = dockerUser(t);
  const starts = ['a', 'b'].map((name) => `docker run -d --name ${name} ${idler} >/dev/null`);
  const script = `${starts.join('; ')}; echo $PPID; exec sleep 60`;
  const host = user.starts([paddock, 'run', '--containment', 'subreaper', '--', 'sh', '-c', script]);
  const keeper = Number(await eventually(() => host.output.stdout));
  const watcher = await pidOf('container a');
  host.child.kill('SIGSTOP');
  await eventually(() => isIn(host.child.pid, 'T'));
  for (const pid of [keeper, watcher]) {
    process.kill(pid, 'SIGKILL');
    await eventually(() => isIn(pid, 'Z'));
  }
  // It finds the claims, but no record by which it could kill the other watcher.
  await user.starts([paddock, 'run', '--', 'true'], { env: { XDG_RUNTIME_DIR: tempFolder() } }).ended();
  assert.deepEqual(await running(), ['b']);
  host.child.kill('SIGCONT');
  await host.ended();
  assert.deepEqual(await running(), []);
});

for (const client of ['docker', 'podman']) {
  test(`${client}: after KILL of all of Paddock, the next start has the engine stop the container`, async (t) => {
    const user = dockerUser(t);
    const { tool, client: mcp } = await user.serve();
    const command = `${client} run -d --name db --stop-timeout 9 ${idler} >/dev/null; echo $PPID; exec sleep 60`;
    const { output } = await tool('run', { command, until: '\n' });
    await pidOf('sleep 100'); // So the container has set its trap.
    const all = [mcp.transport.pid, Number(output), await pidOf('container db')];
    for (const pid of all) process.kill(pid, 'SIGSTOP');
    await eventually(() => all.every((pid) => isIn(pid, 'T')));
    for (const pid of all.toReversed()) process.kill(pid, 'SIGKILL');
    await eventually(() => processes().every(({ pid, state }) => !all.includes(pid) || state === 'Z'));
    // With no record, it knows only the cgroup and the claim.
    await user.starts([paddock, 'run', '--', 'true'], { env: { XDG_RUNTIME_DIR: tempFolder() } }).ended();
    assert.deepEqual(await running(), []);
    assertFields((await inspect('db')).State, { ExitCode: 0 });
  });
}

test('a container whose engine was silent when its keeper died is stopped by a later start', async (t) => {
  const user = dockerUser(t);
  const link = path.join(tempFolder(), 'engine.sock');
  const connect = () => fs.symlinkSync(user.env.DOCKER_HOST.slice('unix://'.length), link);
  connect();
  const { tool } = await user.serve();
  const starts = ['ours', 'theirs'].map((name) => `docker run -d --name ${name} ${idler} >/dev/null`);
  const lost = await tool('run', { command: `export DOCKER_HOST=unix://${link}; ${starts.join('; ')}; echo $PPID` });
  fs.rmSync(link);
  process.kill(Number(lost.output), 'SIGKILL');
  assertFields(await tool('job_read', { job_id: lost.job_id, wait_ms: 14_000 }), { proof: undefined });
  await api('POST', '/containers/theirs/restart?t=0');
  assert.deepEqual(await running(), ['ours', 'theirs']);
  connect();
  const engines = path.join(user.env.XDG_STATE_HOME, 'paddock/engines');
  const claims = () => fs.readdirSync(engines, { recursive: true }).filter((name) => name.endsWith('.claim'));
  await eventually(async () => (await user.says('run', '--', 'true')).status === 0 && claims().length === 0);
  assert.deepEqual(await running(), ['theirs']);
});

test('a restart hands a container on within a chat, but not to another agent that the chat has started', async (t) => {
  const user = dockerUser(t);
  const run = (thread, script) =>
    user.starts([paddock, 'run', '--', 'sh', '-c', script], {
      env: { CLAUDE_CODE_SESSION_ID: 'outer', CODEX_THREAD_ID: thread },
    });
  const starts = ['a', 'b'].map((name) => `docker run -d --name ${name} ${idler} >/dev/null`);
  const first = run('one', `${starts.join('; ')}; echo up; exec sleep 60`);
  await eventually(() => first.output.stdout);
  await run('one', 'docker restart a').ended();
  await run('two', 'docker restart b').ended();
  assert.deepEqual(await running(), ['b']);
});

test('a wrapper that has written down where it found the client works, with any PATH', async (t) => {
  const script = `printf '#!/bin/sh\\nexec %s "$@"\\n' "$(command -v docker)" >docker; chmod +x docker
    PATH=$PWD:$PATH docker --version; env -i ./docker --version`;
  const { stdout } = await execute(t, [paddock, 'run', '--timeout', '10s', '--', 'sh', '-c', script], {
    cwd: tempFolder(),
    env: dockerUser(t).env,
  });
  assert.match(stdout, /^(Docker version .*\n){2}$/);
});

test('a machine without an engine gets no stand-in', async (t) => {
  const user = dockerUser(t);
  const PATH = tempFolder();
  const { stdout } = await user
    .starts([paddock, 'run', '--', '/bin/sh', '-c', 'echo $PATH'], { env: { PATH } })
    .ended();
  assert.equal(stdout, `${PATH}\n`);
  assert.ok(!fs.existsSync(path.join(user.env.XDG_STATE_HOME, 'paddock/engines')));
});
