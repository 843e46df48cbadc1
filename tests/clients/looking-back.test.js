// What the person can see, keep and look back on.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { eventually } from './support/eventually.js';
import { execute, paddock, tempFolder, Witness } from './support/harness.js';
import { agent, assertFields, gate } from './support/jobs.js';
import { person } from './support/person.js';
import { freePort, silentServer } from './support/ports.js';

const narrowly = async (t, user, ...args) =>
  (await execute(t, [paddock, ...args], { env: { ...user.env, COLUMNS: '80' } })).stdout;
const history = async (user) => JSON.parse((await user.says('history', '--json')).stdout);
const listener = (port) => [
  '/usr/bin/python3',
  '-Sc',
  `import socket, time; s = socket.create_server(("127.0.0.1", ${port})); time.sleep(60)`,
];
const pidOf = (server) => server.client.transport.pid;
const isAlive = (pid) => fs.existsSync(`/proc/${pid}/cwd`);

test('twenty pieces of work fit 80 by 24, and --all stops them', async (t) => {
  const user = person(t);
  const chats = [await user.serve('0b7e6c1e-54c1-4c3f-9a59-0d5d1c2f7a11'), await user.serve('frontend-chat')];
  const ports = [];
  for (let count = 0; count < 19; count++) {
    ports.push(await freePort());
    await chats[count % 2].tool('run', { argv: listener(ports.at(-1)), label: `api${count}`, until_port: 0 });
  }
  await chats[1].tool('terminal_open', { argv: ['cat'] });
  const table = await narrowly(t, user, 'ps');
  const lines = table.trimEnd().split('\n');
  assert.ok(lines.length === 22 && lines.every((line) => line.length <= 80), table);
  for (const port of ports) assert.match(table, new RegExp(` (0b7e6c1e…|frontend-chat) .* :${port} .* api\\d+: /usr/`));
  assert.match(lines.at(-1), /^Total: 20 in progress, 20 processes, \d/);
  assert.equal((await narrowly(t, user, 'ps', '--tree')).match(/└─/g).length, 20);

  assert.equal((await user.says('stop', 'api0', `:${ports[1]}`, 'bash-3', 'api2')).stdout.match(/killed/g).length, 3);
  assertFields(await user.says('stop', 'nothing', 'api3'), { status: 1, stdout: 'bash-4 killed (stopped)\n' });
  assert.match((await user.says('stop', `:${ports[0]}`)).stderr, /nothing of Paddock's listens on port/);
  assert.equal((await user.says('archive', '0b7e6c1e…')).stdout.match(/archived/g).length, 8);
  assertFields(await user.says('archive', 'nobody'), { status: 1 });
  assertFields(await user.says('stop', '--all'), { status: 0, stderr: '' });
  assert.match((await user.says('ps')).stdout, /^Nothing is running/);
});

test("the README's picture of ps is what ps shows", async (t) => {
  const user = person(t);
  const [HOME, port] = [tempFolder(), await freePort()];
  const cwd = path.join(HOME, 'shop');
  fs.mkdirSync(cwd);
  fs.writeFileSync(
    path.join(cwd, 'package.json'),
    JSON.stringify({ scripts: { dev: `exec node -e "${silentServer(port)[2]}"` } }),
  );
  const chat = await user.serve('claude-46b183');
  await chat.tool('run', { command: 'npm run dev', cwd, background: true, until_port: port });
  await chat.tool('terminal_open', { argv: ['python3'], cwd, until: '>>>' });
  await eventually(async () => (await user.ps()).terminals[0].waiting_for_input);
  const { stdout } = await execute(t, [paddock, 'ps'], { env: { ...user.env, HOME, COLUMNS: '100' } });
  const [, picture] = fs
    .readFileSync(new URL('../../README.md', import.meta.url), 'utf8')
    .match(/\$ paddock ps\n(.*?\nTotal.*?\n)/s);
  const shape = (table) => table.replace(/(\d[\d.]*(ms|[smMKG])?)+/g, '0').replace(/ +/g, ' ');
  assert.equal(shape(stdout), shape(picture));
});

test('ps names the agent, and counts shared pages once', async (t) => {
  const user = person(t);
  const { tool } = await agent(t, { env: user.env });
  const forks = 'import os, time; data = b"x" * (60 << 20); os.fork(); os.fork(); print("up"); time.sleep(60)';
  await tool('run', { argv: ['/usr/bin/python3', '-c', forks], label: 'forks', until: 'up' });
  const job = await eventually(async () => (await user.ps()).jobs.find(({ processes }) => processes.length === 4));
  assert.match(job.owner, /^paddock-tests-/);
  assert.match(job.command, /^\/usr\/bin\/python3 -c import/);
  assert.ok(job.memory_bytes > 60 << 20 && job.memory_bytes < 100 << 20, `${job.memory_bytes}`);
});

test('the man page is what --help says', async (t) => {
  const inCheckout = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));
  const { stdout } = await execute(t, ['python3', inCheckout('tools/man_page.py'), paddock]);
  assert.equal(fs.readFileSync(inCheckout('man/paddock.1'), 'utf8'), stdout);
});

test('help works, and a mistyped command suggests the right one', async (t) => {
  const { says } = person(t);
  assert.equal((await says('help')).stdout, (await says('--help')).stdout);
  assert.equal((await says('help', 'stop')).stdout, (await says('stop', '--help')).stdout);
  for (const [typed, meant] of Object.entries({ stpo: 'stop', histroy: 'history', kill: 'stop', doc: 'doctor' }))
    assert.match((await says(typed)).stderr, new RegExp(`you may mean 'paddock ${meant}'`));
  assert.doesNotMatch((await says('banana')).stderr, /may mean/);
});

/** The job prints a line each time that the gate opens, and ends with its input. */
async function checkKept(user, { id, witness, open, endAgent }) {
  assertFields(await user.says('keep', id), { status: 0, stderr: '' });
  await endAgent();
  const follower = user.starts([paddock, 'follow', id]);
  open();
  await eventually(() => follower.output.stdout.includes('later'));
  assert.ok(witness.anyoneAlive());
  const all = await user.ps();
  assert.deepEqual(
    [all.jobs.filter(({ state }) => state === 'running').map(({ job_id, kept }) => [job_id, kept]), all.spared],
    [[[id, true]], undefined],
  );
  assertFields(await user.says('stop', id), { status: 0 });
  assert.ok(!witness.anyoneAlive());
  const { stdout } = await follower.ended();
  assert.deepEqual(
    (await history(user)).filter((entry) => entry.id === id).map(({ event }) => event),
    ['kept', 'stopped'],
  );
  return stdout;
}

for (const containment of ['auto', 'subreaper', 'process-group']) {
  for (const wrap of [[], ['wrap', '--quiet', '--containment', containment, '--', paddock]]) {
    test(`a kept job outlives its ${wrap.length ? 'wrapped ' : ''}agent under ${containment}`, async (t) => {
      const [user, witness, { wait, open }] = [person(t), new Witness(t), gate(t)];
      const flags = ['--structured', '--containment', containment];
      const server = await agent(t, { flags, env: user.env, command: [paddock, ...wrap] });
      const command = witness.script(`(while ${wait}; do echo later; done) & echo earlier; cat; kill $!`);
      const { job_id: id } = await server.tool('run', {
        command,
        keep_stdin: true,
        until: 'earlier',
        timeout_ms: 3000,
      });
      const endAgent = async () => {
        assert.match((await server.tool('list')).text, /kept by the user/);
        assert.equal((await server.tool('job_stop', { job_id: id })).state, 'kept');
        assert.match(await server.refusal('job_restart', { job_id: id }), /the user's now/);
        const pid = pidOf(server);
        if (wrap.length === 0 && containment === 'auto') process.kill(pid, 'SIGKILL');
        await server.client.close();
        await eventually(() => !isAlive(pid));
      };
      assert.equal(await checkKept(user, { id, witness, open, endAgent }), 'earlier\nlater\n');
    });
  }
}

test('what a built-in shell has left can be kept too, and a terminal cannot', async (t) => {
  const [user, witness, { wait, open }] = [person(t), new Witness(t), gate(t)];
  const script = witness.script(`(while ${wait}; do echo later; done) &`);
  const host = user.starts(
    ['sh', '-c', 'CLAUDE_PID=$$ "$0" shell claude -- bash -c "$1" | cat; echo left; exec sleep 60', paddock, script],
    { env: { CLAUDE_CODE_SESSION_ID: 'chat' } },
  );
  await eventually(() => host.output.stdout.includes('left'));
  const server = await user.serve();
  assert.equal((await server.tool('list')).jobs.length, 1);
  const endAgent = async () => {
    assert.equal((await server.tool('job_stop', { job_id: 'bash-1' })).state, 'kept');
    await user.says('archive', 'chat');
    host.child.kill('SIGKILL');
    await host.ended();
  };
  await checkKept(user, { id: 'bash-1', witness, open, endAgent });
  await server.tool('terminal_open', { argv: ['cat'] });
  assert.match((await user.says('keep', 'term-1')).stderr, /a terminal cannot be kept/);
});

test('follow and wait go on through a keep, and follow begins in the log', async (t) => {
  const [user, { wait, open }] = [person(t), gate(t)];
  await (await user.serve()).tool('run', { command: `seq 100000; ${wait}; echo end; exit 7`, until: '100000' });
  const [follower, waiter] = ['follow', 'wait'].map((word) => user.starts([paddock, word, 'bash-1']));
  await eventually(() => follower.output.stdout.endsWith('100000\n'));
  await user.says('keep', 'bash-1');
  const holdsRecord = ({ child }) =>
    fs.readdirSync(`/proc/${child.pid}/fd`).some((fd) => {
      try {
        return fs.readlinkSync(`/proc/${child.pid}/fd/${fd}`).endsWith('.spool');
      } catch {
        return false;
      }
    });
  await eventually(() => holdsRecord(follower) && holdsRecord(waiter));
  open();
  assert.equal((await waiter.ended()).status, 7);
  assert.ok(
    (await follower.ended()).stdout === `${Array.from({ length: 100_000 }, (_, index) => index + 1).join('\n')}\nend\n`,
  );
});

test('history says what was stopped, whose, where and why, and holds no secret', async (t) => {
  const user = person(t);
  const server = await user.serve();
  await server.tool('run', { command: 'echo plain' });
  await server.tool('run', { command: 'TOKEN=hunter2 sh -c "sleep 60" --password swordfish', timeout_ms: 100 });
  await server.tool('run', { command: 'trap "" TERM; echo hunter2; sleep 60 &' });
  await server.tool('job_stop', { job_id: 'bash-1', reason: 'swordfish' });
  const entries = await history(user);
  assert.equal(entries.length, 2);
  assertFields(entries[0], {
    event: 'stopped',
    reason: 'timeout',
    owner: 'chat',
    cwd: server.cwd,
    command: '… sh -c …',
  });
  assertFields(entries[1], { event: 'killed', reason: 'its owner asked', id: 'bash-1' });
  assert.match(entries[1].processes.join(), /^(sleep|bash)$/);
  const file = path.join(user.env.XDG_STATE_HOME, 'paddock/history');
  assert.doesNotMatch(fs.readFileSync(file, 'utf8'), /hunter2|swordfish/);
  assert.equal(fs.statSync(file).mode & 0o077, 0);
  assert.match((await user.says('history')).stdout, /^[\d: -]{19} {2}stopped \(timeout\) {2}chat /);
});

test("history knows the person's stop, shows the command behind a label, and hides an option's value", async (t) => {
  const user = person(t);
  const { tool } = await user.serve();
  await tool('run', { command: 'sh -c "sleep 60" --password test', label: '3000', background: true });
  await tool('run', { command: 'cat<<E\nhunter2\nE\nsleep 60', until: 'hunter2' });
  assert.match((await user.says('stop', '3000')).stderr, /is a label, and could be a pid/);
  assertFields(await user.says('keep', 'bash-1'), { status: 0 });
  await eventually(async () => /^bash-1 +you .*3000: sh -c/m.test((await user.says('ps')).stdout));
  for (const id of ['bash-2', 'bash-1']) assertFields(await user.says('stop', id), { status: 0 });
  assert.deepEqual(
    (await history(user)).map(({ reason, command }) => `${reason}: ${command}`),
    ['paddock keep: sh -c …', 'paddock stop: …', 'paddock stop: sh -c …'],
  );
});

test('history is whole after many servers have written it at once and been killed', async (t) => {
  const user = person(t);
  const folder = path.join(user.env.XDG_STATE_HOME, 'paddock');
  const released = fs.readFileSync(new URL('fixtures/history-v1/history', import.meta.url), 'utf8');
  fs.mkdirSync(folder, { mode: 0o700 });
  fs.writeFileSync(path.join(folder, 'history'), released);
  assert.deepEqual((await history(user))[0], {
    time: '2026-12-31T12:00:00Z',
    event: 'killed',
    forced: true,
    id: 'bash-7',
    owner: 'claude-46b183',
    cwd: '/home/user/shop',
    reason: 'timeout',
    command: 'npm run dev …',
    processes: ['node', 'esbuild'],
    containers: [{ id: '0123456789ab', name: 'shop-db-1', image: 'postgres:17', state: 'stopped' }],
  });
  // Nearly full, and with its last line cut short.
  const old = released.replaceAll('1798718', '1098718');
  fs.writeFileSync(path.join(folder, 'history'), `${old.repeat(Math.floor(129_000 / old.length))}1\t17`);

  const servers = await Promise.all(Array.from({ length: 6 }, (_, index) => user.serve(`chat${index}`)));
  await Promise.all(
    servers.flatMap(({ tool }) =>
      Array.from({ length: 10 }, () => tool('run', { argv: ['sleep', '60'], background: true })),
    ),
  );
  for (const server of servers) process.kill(pidOf(server), 'SIGKILL');
  const fresh = async () => (await history(user)).filter(({ reason }) => reason === 'its host ended');
  await eventually(async () => new Set((await fresh()).map(({ id }) => id)).size === 60);
  assert.equal((await history(user)).length, 1000);
  assert.ok(fs.existsSync(path.join(folder, 'history.old')));
});

test("ps --orphans lists what a dead agent has left, and nothing of a live one's or the person's", async (t) => {
  const user = person(t);
  const leak = (variables, seconds) =>
    `env ${variables} setsid -f sleep ${seconds} >/dev/null 2>&1; echo left; exec cat`;
  const claude = 'CLAUDECODE=1 CLAUDE_PID=$$';
  const gemini = path.join(tempFolder(), 'gemini');
  fs.writeFileSync(gemini, `setsid -f env GEMINI_CLI=1 sleep 45 >/dev/null 2>&1; echo left; read -r _`);
  const agents = [
    ['sh', '-c', leak(claude, 41)],
    ['sh', '-c', leak('OPENCODE_PID=$$', 42)],
    ['sh', '-c', leak(`${claude} CLAUDE_PROJECT_DIR=/hook`, 43)],
    ['sh', '-c', leak('MINE=1', 44)],
    ['sh', gemini],
    ['sh', '-c', leak(`${claude} TMUX=/tmp/tmux-0/default,4000000,0`, 48)],
    ['sh', '-c', `env ${claude} setsid -f bash -c 'CLAUDE_PID=$$ sleep 49; :' >/dev/null 2>&1; echo left; exec cat`],
  ].map((argv) => user.starts(argv));
  await eventually(() => agents.every(({ output }) => output.stdout));
  const orphans = async () => JSON.parse((await user.says('ps', '--orphans', '--json')).stdout).orphans;
  const started = () =>
    fs.readdirSync('/proc').filter((pid) => {
      try {
        return /^sleep 4[1-5] $/.test(fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' '));
      } catch {
        return false;
      }
    });
  await eventually(() => started().length === 5);
  assert.deepEqual(await orphans(), []);

  for (const { child } of agents) child.stdin.end();
  await Promise.all(agents.map(({ ended }) => ended()));
  // One in a range, or under a parent, is no orphan whatever its variables say.
  user.starts([paddock, 'run', '--leftovers', 'wait', '--', 'sh', '-c', leak('CODEX_THREAD_ID=a', 46)]);
  user.starts(['sleep', '47'], { env: { CODEX_THREAD_ID: 'b' } });
  const found = await orphans();
  assert.deepEqual(found.map(({ owner, command }) => `${owner} ${command}`).sort(), [
    'claude sleep 41',
    'gemini sleep 45',
    'opencode sleep 42',
  ]);
  assert.match((await user.says('ps', '--orphans')).stdout, /claude +orphan .*sleep 41/);
  assertFields(await user.says('stop', ...found.map(({ pid }) => `${pid}`)), { status: 0 });
  assert.equal(started().length, 2);
  assert.equal((await user.says('stop', started()[0])).status, 1);
});
