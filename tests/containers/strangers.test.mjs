// Containers that are not the range's to stop.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually } from '../clients/support/eventually.js';
import { execute, paddock, seeded } from '../clients/support/harness.js';
import { assertFields } from '../clients/support/jobs.js';
import { api, create, dockerUser, idler, inspect, project, running, waiting } from './engine.mjs';

const runOf = async (name) => {
  const { State } = await inspect(name);
  return State.Running && State.StartedAt;
};

test('what is meant to last, a builder, and what somebody has restarted are left and named', async (t) => {
  const user = dockerUser(t);
  const { tool } = await user.serve();
  const names = ['buildx_buildkit_mine0', 'lasting', 'restarted'];
  const command = names.map(
    (name) => `docker run -d --name ${name} ${name === 'lasting' ? '--restart unless-stopped' : ''} ${idler}`,
  );
  const { job_id } = await tool('run', {
    command: `${command.join('; ')}; echo "all"" up"; sleep 60`,
    until: 'all up',
  });
  await api('POST', '/containers/restarted/restart?t=1');
  const { text } = await tool('job_stop', { job_id, wait_ms: 14_000 });
  assert.deepEqual(await running(), names);
  assert.match(text, /mine0 left alone \(it is a builder\), lasting left alone \(its restart policy/);
});

test("podman's own monitor of a lasting container outlives nested ranges", async (t) => {
  const inner = [paddock, 'run', '--', 'sh', '-c', `podman run -d --name lasting --restart always ${idler}`];
  const { stderr } = await dockerUser(t)
    .starts([paddock, 'wrap', '--', ...inner])
    .ended();
  assert.equal(stderr, 'paddock: left the container lasting alone: its restart policy asks it to last\n');
  const { Pid, Running } = (await inspect('lasting')).State;
  assert.ok(Running && process.kill(Pid, 0));
});

test("compose takes only what it starts of a project that is the person's too", async (t) => {
  const user = dockerUser(t);
  const cwd = project('shop', { db: {}, web: { depends_on: ['db'] }, worker: {} });
  const persons = (...words) => execute(t, ['docker', 'compose', ...words], { cwd, env: user.env });
  await persons('up', '-d', 'db');
  const { tool } = await user.serve();
  await tool('run', {
    command: 'docker compose up -d --force-recreate web db; docker-compose run -d web; echo "all"" up"; sleep 60',
    cwd,
    until: 'all up',
  });
  await persons('up', '-d', 'worker');
  assert.equal((await running()).length, 4);
  await tool('job_stop', { job_id: 'bash-1', wait_ms: 14_000 });
  assert.deepEqual(await running(), ['shop-db-1', 'shop-worker-1']);
});

test("an engine on another machine, and the person's tmux that the range has opened, are left alone", async (t) => {
  const user = dockerUser(t);
  const port = 2375;
  user.starts(['podman', 'system', 'service', '--time', '60', `tcp://127.0.0.1:${port}`]);
  await eventually(() => fetch(`http://127.0.0.1:${port}/_ping`).catch(() => false));
  user.env.TMUX_TMPDIR = user.env.XDG_RUNTIME_DIR;
  const { tool } = await user.serve();
  const remote = await tool('run', { command: `docker -H tcp://127.0.0.1:${port} run -d --name far ${idler}` });
  assert.match(remote.text, /left alone \(its engine is on another machine\)/);
  await tool('run', { command: 'tmux new -d sh; sleep 60', background: true });
  const typed = ['tmux', 'send-keys', `docker run -d --name typed ${idler}`, 'Enter'];
  await eventually(async () => (await execute(t, typed, { env: user.env })).status === 0);
  t.after(() => execute(t, ['tmux', 'kill-server'], { env: user.env }));
  await eventually(async () => (await running()).includes('typed'));
  await tool('job_stop', { job_id: 'bash-1' });
  assert.deepEqual(await running(), ['far', 'typed']);
});

test("a stop does not reach the person's containers through a client that is attached to them", async (t) => {
  const user = dockerUser(t);
  const cwd = project('shop', { db: {}, web: { command: ['sh', '-c', `echo serving; ${waiting}`] } });
  await execute(t, ['docker', 'compose', 'up', '-d', 'db'], { cwd, env: user.env });
  const { tool } = await user.serve();
  const { job_id } = await tool('run', { command: 'docker compose up', cwd, until: 'serving', wait_ms: 14_000 });
  assertFields(await tool('job_stop', { job_id, grace_ms: 10_000 }), { state: 'killed', forced: undefined });
  assert.deepEqual(await running(), ['shop-db-1']);
});

test("a one-off is known by its name, and a chat's later command takes over what it replaces", async (t) => {
  const user = dockerUser(t);
  const cwd = project('shop', { web: {} });
  const { tool } = await user.serve();
  const run = (command) => tool('run', { command, cwd, wait_ms: 14_000 });
  await run('docker compose up -d');
  await run('docker compose up -d --force-recreate');
  await run('docker compose restart');
  await run('docker compose run -d web & docker compose run -d web; wait');
  await execute(t, ['docker', 'compose', 'run', '-d', '--name', 'persons', 'web'], { cwd, env: user.env });
  assert.equal((await running()).length, 4);
  assertFields(await user.says('archive', 'chat'), { status: 0 });
  assert.deepEqual(await running(), ['persons']);
});

test('a project that comes through a pipe is read once, and named as left', async (t) => {
  const { tool } = await dockerUser(t).serve();
  const command = 'mkfifo f; cat compose.yaml >f & docker compose -p piped -f f up -d';
  const reply = await tool('run', { command, cwd: project('shop', { web: {} }), wait_ms: 14_000 });
  assertFields(reply, { exit_code: 0 });
  assert.match(reply.text, /left alone \(its project could not be read\)/);
});

test('of ranges that race for one name, none stops a container that another has started', async (t) => {
  const { tool } = await dockerUser(t).serve();
  const command = `docker run -d --name one ${idler} && echo won; echo "all"" over"; sleep 60`;
  const replies = await Promise.all([1, 2, 3].map(() => tool('run', { command, until: 'all over' })));
  const losers = replies.filter(({ output }) => !output.includes('won\n'));
  assert.equal(losers.length, 2);
  for (const { job_id } of losers) await tool('job_stop', { job_id, wait_ms: 14_000 });
  assert.deepEqual(await running(), ['one']);
});

test("in 200 seeded rounds, nothing of the person's or of another range's is touched", async (t) => {
  const user = dockerUser(t);
  const [{ tool }, neighbour] = [await user.serve('ours'), await user.serve('theirs')];
  const pool = Array.from({ length: 6 }, (_, index) => `c${index}`);
  for (const name of pool) await create(name);
  const below = seeded(26);
  /** Of each that runs: its start, and the neighbour's job if it has one. */
  const theirs = new Map();
  for (let round = 0; round < 200; round++) {
    const [wanted, other] = [pool[below(6)], pool[below(6)]];
    const [way, move, grace_ms] = [below(8), below(8), below(4) === 0 ? 0 : 5000];
    const command = way === 0 ? `docker run -d --rm ${idler}` : `${way === 1 ? 'podman' : 'docker'} start ${wanted}`;
    const meanwhile = async () => {
      if (other === wanted) return;
      const known = theirs.get(other);
      if (known && move < 4) {
        theirs.delete(other);
        await (known.job_id
          ? neighbour.tool('job_stop', { job_id: known.job_id, wait_ms: 14_000 })
          : api('POST', `/containers/${other}/stop?t=0`));
      } else if (!known && move < 3) {
        const started =
          move === 0
            ? await neighbour.tool('run', { command: `docker start ${other}` })
            : await api('POST', `/containers/${other}/start`);
        theirs.set(other, { run: await runOf(other), job_id: started.job_id });
      }
    };
    const [{ job_id }] = await Promise.all([
      tool('run', { command: `${command} && echo "is"" up" && sleep 60`, until: 'is up' }),
      meanwhile(),
    ]);
    if (way > 1 && move === 7 && !theirs.has(wanted)) {
      await eventually(async () => (await tool('job_read', { job_id })).containers);
      await api('POST', `/containers/${wanted}/restart?t=0`);
      theirs.set(wanted, { run: await runOf(wanted) });
    }
    assert.equal((await tool('job_stop', { job_id, grace_ms, wait_ms: 14_000 })).state, 'killed', `round ${round}`);
    assert.deepEqual(await running(), [...theirs.keys()].sort(), `round ${round}`);
    for (const [name, { run }] of theirs) assert.equal(await runOf(name), run, `round ${round}`);
  }
});
