// What a person can see of their agent's work, and do to it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { execute, launch, paddock, skip, stubbornDaemon, tempFolder, Witness } from './support/harness.js';
import { agent, assertFields, gate } from './support/jobs.js';
import { Terminal } from './support/terminal.js';

/** One user: their servers and their commands share folders. */
function person(t, home = tempFolder()) {
  const env = { XDG_RUNTIME_DIR: home, XDG_STATE_HOME: home };
  const folder = path.join(home, 'paddock');
  return {
    env,
    folder,
    sockets: () => fs.readdirSync(folder).filter((name) => name.includes('.sock')).map((name) => path.join(folder, name)),
    serve: (owner, more = [], changes = {}) =>
      agent(t, { flags: ['--structured', '--grace', '100ms', '--owner', owner, ...more], env: { ...env, ...changes } }),
    says: (...args) => execute(t, [paddock, ...args], { env }),
    async ps() {
      return JSON.parse((await this.says('ps', '--json')).stdout);
    },
    typed: (words) => `XDG_RUNTIME_DIR=${home} "$PADDOCK" ${words}`,
  };
}

async function initializedServer(t, env) {
  const server = launch(t, [paddock, 'mcp'], { env });
  server.child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
  await once(server.child.stdout, 'data');
  return server;
}

test("ps shows every server's work, with its owner and its tree", async (t) => {
  const user = person(t);
  assert.equal((await user.says('ps')).stdout, 'No jobs or terminals.\n');
  const [first, second, hidden] = [await user.serve('one'), await user.serve('двое'), await user.serve('x', ['--no-control'])];
  await first.tool('run', { command: `sh -c 'sleep 60 & echo ready; wait'; :`, background: true, until: 'ready' });
  await second.tool('terminal_open', { argv: ['bash', '--norc'] });
  await hidden.tool('run', { command: 'sleep 60', background: true });

  const { jobs, terminals } = await user.ps();
  assert.deepEqual(jobs.map((job) => [job.job_id, job.owner, job.state]), [['bash-1', 'one', 'running']]);
  const [bash, sh, sleep] = jobs[0].processes;
  assert.deepEqual([sh.parent, sleep.parent], [bash.pid, sh.pid]);
  assert.equal(jobs[0].memory_bytes, bash.memory_bytes + sh.memory_bytes + sleep.memory_bytes);
  assert.ok(jobs[0].memory_bytes > 0 && jobs[0].age_ms >= 0 && jobs[0].age_ms < 60_000);
  assertFields(terminals[0], { terminal_id: 'term-1', owner: 'двое', activity: 'idle' });

  const lines = (await user.says('ps', '--tree')).stdout.split('\n');
  assert.match(lines[0], /^ID +OWNER +STATE +AGE +MEMORY +CPU +COMMAND$/);
  assert.match(lines[4], new RegExp(` {6}└─ ${sleep.pid} `));
  assert.equal(lines[5].indexOf('open, idle'), lines[0].indexOf('STATE'));
});

test('ps has colour at a terminal only, and no text of a command can add any', async (t) => {
  const user = person(t);
  const nasty = 'a\x1b[31m\u009b2J\nforged';
  const { tool } = await user.serve(nasty);
  await tool('run', { argv: ['bash', '-c', 'echo ready; exec -a "$0" sleep 60', nasty], label: nasty, background: true, until: 'ready' });
  for (const flags of [[], ['--tree'], ['--json']]) {
    assert.doesNotMatch((await user.says('ps', ...flags)).stdout, /[\x00-\x09\x0b-\x1f\x7f-\x9f]|^forged/m);
  }
  const { stdout } = await execute(t, ['script', '-qec', '"$PADDOCK" ps', '/dev/null'], { env: user.env });
  assert.match(stdout, /\x1b\[32mrunning/);
  assert.doesNotMatch(stdout, /\x1b\[31m/);
});

test('follow streams a job to its end, and consumes nothing', async (t) => {
  const user = person(t);
  const { tool } = await user.serve('one');
  const [start, middle] = [gate(t), gate(t)];
  const { job_id } = await tool('run', { command: `${start.wait}; echo one; ${middle.wait}; echo two; exit 3`, background: true });
  start.open();
  const follower = launch(t, [paddock, 'follow', job_id], { env: user.env });
  await once(follower.child.stdout, 'data');
  middle.open();
  assertFields(await follower.ended(), { status: 0, stdout: 'one\ntwo\n', stderr: 'paddock: bash-1 completed, exit 3\n' });
  assert.equal((await tool('job_read', { job_id })).output, 'one\ntwo\n');
});

test('a watcher that has stopped reading never slows the job', async (t) => {
  const user = person(t);
  const { tool } = await user.serve('one', ['--log-size', '0']);
  const start = gate(t);
  const { job_id } = await tool('run', { command: `${start.wait}; seq 3000000`, background: true });
  const watcher = net.connect(user.sockets()[0]);
  t.after(() => watcher.destroy());
  watcher.on('error', () => {});
  await new Promise((sent) => watcher.write(`{"method":"follow","id":"${job_id}","offset":0}\n`.repeat(1000), sent));
  start.open();
  assertFields(await tool('job_read', { job_id, wait_ms: 10_000 }), { state: 'completed', exit_code: 0 });
  const late = await user.says('follow', job_id);
  assert.match(late.stderr, /\d+ bytes are no longer kept/);
  assert.ok(late.stdout.endsWith('\n3000000\n'));
});

test('stop and archive end work, with proof', async (t) => {
  const user = person(t);
  const [mine, theirs] = [await user.serve('mine'), await user.serve('theirs')];
  const witnesses = [new Witness(t), new Witness(t), new Witness(t)];
  for (const [index, server] of [mine, mine, theirs].entries()) {
    await server.tool('run', { command: witnesses[index].script(`${stubbornDaemon}; sleep 60`), background: true });
    await witnesses[index].heard(/ready/);
  }
  await mine.tool('terminal_open', { argv: ['bash', '--norc'] });
  await mine.tool('terminal_open', { argv: ['bash', '--norc'] });
  const alive = () => witnesses.map((witness) => witness.anyoneAlive());

  assertFields(await user.says('stop', 'bash-1'), { status: 0, stdout: 'bash-1 killed (stopped), after its grace period ran out\n' });
  assert.deepEqual(alive(), [false, true, true]);
  assertFields(await user.says('stop', 'term-1'), { status: 0, stdout: 'term-1 closed (stopped)\n' });
  assertFields(await user.says('archive', 'mine'), {
    status: 0,
    stdout: 'bash-2 killed (session archived), after its grace period ran out\nterm-2 closed (session archived)\n',
  });
  assert.deepEqual(alive(), [false, false, true]);
});

test('an id that is unknown, of the wrong kind or on two servers is refused', async (t) => {
  const user = person(t);
  for (const owner of ['one', 'two']) {
    const { tool } = await user.serve(owner, [], { XDG_STATE_HOME: tempFolder() });
    await tool('run', { command: 'sleep 60', background: true });
  }
  for (const [args, message] of [
    [['stop', 'bash-9'], /unknown job bash-9/],
    [['attach', 'term-9'], /unknown terminal term-9/],
    [['attach', 'bash-1'], /paddock follow/],
    [['follow', 'term-1'], /paddock attach/],
    [['stop', 'bash-1'], /several servers have a bash-1/],
  ]) {
    const { status, stderr } = await user.says(...args);
    assert.equal(status, 1);
    assert.match(stderr, message);
  }
  const { server } = (await user.ps()).jobs.find(({ owner }) => owner === 'two');
  assert.equal((await user.says('stop', '--server', String(server), 'bash-1')).status, 0);
  assert.deepEqual((await user.ps()).jobs.map((job) => `${job.owner} ${job.state}`).sort(), ['one running', 'two killed']);
});

test('a server of another version is named, with what to do', async (t) => {
  const user = person(t);
  fs.mkdirSync(user.folder, { mode: 0o700 });
  const server = net.createServer((caller) => caller.on('data', () => caller.write(`{"pid":${process.pid},"has":true}\n`)));
  await once(server.listen(path.join(user.folder, 'old.sock')), 'listening');
  t.after(() => server.close());
  for (const words of [['ps'], ['stop', 'bash-1'], ['archive', 'chat']]) {
    const { status, stderr } = await user.says(...words);
    assert.equal(status, 1);
    assert.match(stderr, /^[^\n]*the server \d+ .* belongs to another version of Paddock\. Restart[^\n]*\n$/);
  }
});

test("a server removes its socket, and a dead one's is cleared", async (t) => {
  const user = person(t);
  const [leaving, killed] = [await initializedServer(t, user.env), await initializedServer(t, user.env)];
  leaving.child.stdin.end();
  killed.child.kill('SIGKILL');
  await Promise.all([leaving.ended(), killed.ended()]);
  assert.equal(user.sockets().length, 1);
  assert.equal((await user.says('ps')).status, 0);
  assert.deepEqual(user.sockets(), []);
});

test('a folder that others can enter is refused, and the server says so and serves', async (t) => {
  const user = person(t);
  fs.mkdirSync(user.folder);
  fs.chmodSync(user.folder, 0o755);
  const server = await initializedServer(t, user.env);
  server.child.stdin.end();
  assert.match((await server.ended()).stderr, /without a control socket.*mode 700/);
  assert.deepEqual(user.sockets(), []);
  assert.match((await user.says('ps')).stderr, /mode 700/);
});

test('another user is refused, even once the files let them through', async (t) => {
  if (process.getuid() !== 0) return skip(t, 'needs root');
  const home = fs.mkdtempSync('/tmp/paddock-test-');
  t.after(() => fs.rmSync(home, { recursive: true }));
  const user = person(t, home);
  await user.serve('one');
  const [socket] = user.sockets();
  for (const file of [home, user.folder, socket]) fs.chmodSync(file, 0o777);
  const askAs = async (uid) => {
    process.seteuid(uid);
    const connection = net.connect(socket);
    process.seteuid(0);
    let reply = '';
    await once(connection, 'connect');
    connection.on('error', () => {}).on('data', (bytes) => [(reply += bytes), connection.end()]);
    connection.write('{"method":"list"}\n');
    await new Promise((closed) => connection.on('close', closed));
    return reply;
  };
  assert.match(await askAs(0), /"jobs"/);
  assert.equal(await askAs(65534), '');
});

async function attached(t, flags = '') {
  const user = person(t);
  const server = await user.serve('one');
  const { terminal_id } = await server.tool('terminal_open', { argv: ['bash', '--norc'] });
  const send = (args) => server.tool('terminal_send', { terminal_id, ...args });
  await send({ text: 'echo $((6 * 7))-before' });
  const screen = await Terminal.open(t);
  const attach = user.typed(`attach ${flags} ${terminal_id}`).replace('"$PADDOCK"', () => `sh -c 'echo $$ >pid; exec "$@"' - "$PADDOCK"`);
  screen.enter(`stty -g >found; ${attach}; status=$?; stty -g >left; (exit $status)`);
  await screen.shows(/42-before[^]*Ctrl-\] detaches/);
  const read = (name) => fs.readFileSync(path.join(screen.folder, name), 'utf8');
  const expectEnding = async (status, words) => {
    assert.equal(await screen.prompt(), status);
    assert.match(screen.screen(), words);
    assert.doesNotMatch(screen.screen(), /42-before/);
    assert.equal(read('left'), read('found'));
  };
  return { ...server, terminal_id, send, screen, expectEnding, pid: () => Number(read('pid')) };
}

test("attach: a person answers a password prompt, and the agent's waiting call returns", async (t) => {
  const { send, screen, expectEnding } = await attached(t);
  const waiting = send({ text: `read -rsp 'Pass''word: ' word; echo; echo "\${#word} letters"`, until: 'letters' });
  await screen.shows(/Password:/);
  screen.enter('hunter2');
  const { output } = await waiting;
  assert.match(output, /7 letters/);
  assert.doesNotMatch(output, /hunter2/);
  screen.press('C-]');
  await expectEnding(0, /detached from term-1/);
});

test('attach: what a person types clears the idle evidence', async (t) => {
  const { tool, terminal_id, screen } = await attached(t);
  assert.equal((await tool('terminal_read', { terminal_id })).activity, 'idle');
  screen.press('q', 'z');
  await screen.shows(/qz/);
  assert.equal((await tool('terminal_read', { terminal_id })).activity, 'busy');
});

test('attach --read-only sends no key', async (t) => {
  const { tool, terminal_id, screen, expectEnding } = await attached(t, '--read-only');
  screen.press('q', 'z', 'C-c');
  await expectEnding(0, /detached/);
  assert.equal((await tool('terminal_read', { terminal_id })).activity, 'idle');
});

test('attach gives the terminal back, however it ends', async (t) => {
  const signalled = await attached(t);
  process.kill(signalled.pid(), 'SIGTERM');
  await signalled.expectEnding(143, /detached/);

  const exited = await attached(t);
  exited.screen.enter('exit');
  await exited.expectEnding(0, /term-1 has ended/);

  const orphaned = await attached(t);
  process.kill(orphaned.client.transport.pid, 'SIGKILL');
  await orphaned.expectEnding(1, /has ended, or does not answer/);
});
