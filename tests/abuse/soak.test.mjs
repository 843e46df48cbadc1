// Mixed operations from many owners, with commands, keepers and servers killed at random.
// PADDOCK_SOAK sets the number of operations, and PADDOCK_SEED the seed. Under with-engine.sh, some start containers.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { patience, seeded } from '../clients/support/harness.js';
import { eventually, processes, Server, ServerGone, sharedFolders } from './server.mjs';
import { personOf } from './soak-person.mjs';
import { killBelow, ownDescriptors, Programs } from './soak-programs.mjs';

const total = Number(process.env.PADDOCK_SOAK ?? (process.env.PADDOCK_SANITIZE ? 1500 : 5000));
const seed = Number(process.env.PADDOCK_SEED ?? 1);
const callers = 8;
const owners = Array.from({ length: 20 }, (_, index) => `chat-${index}`);

const commands = [
  'true',
  'exit 3',
  'seq 2000',
  'sleep 600',
  'sleep 600 & echo up',
  'setsid -f sleep 600',
  `setsid -f sh -c 'trap "" TERM INT HUP; exec sleep 600' >/dev/null 2>&1; sleep 600`,
  'for i in 1 2 3; do (true &); done; sleep 600',
  'kill -STOP $$',
  'kill -KILL $$',
];
const listener = ['perl', '-e', 'socket(S, 2, 1, 0); bind(S, pack("Sx2C4x8", 2, 127, 0, 0, 1)); listen(S, 1); sleep 600'];
const flood = { argv: ['head', '-c', '400000', '/dev/zero'], max_bytes: 4 };
const typed = ['echo hi', 'seq 300', 'sleep 600 &', 'sleep 600', 'setsid -f sleep 600', 'exit'];
/** What another caller, or a kill, can rightly cause. */
const fairRefusals = /limit reached|^unknown (job|terminal)|has exited|is closed|first prompt|another send|the keeper ended before|stopped before it started|input|has (finished|ended)|restart|is the label of|is the user's now|not known to be gone.*keeper was killed/;

/** One operation's view: a server, an owner, and chance. */
class Turn {
  constructor(server, chance) {
    Object.assign(this, { server, chance });
    this.owner = this.pick(owners);
  }

  pick(list) {
    return list[this.chance(list.length)];
  }

  async call(name, args) {
    const reply = await this.server.attempt(name, args, { 'paddock/owner': this.owner });
    if (reply.refusal) assert.match(reply.refusal, fairRefusals);
    if (reply.state === 'failed') assert.equal(reply.reason, 'keeper lost');
    if (reply.state === 'stopping') assert.equal(reply.detail, undefined);
    return reply;
  }

  async onJob(name, args) {
    const { jobs } = await this.call('list');
    const job = this.pick(jobs.slice(-12));
    return job && this.call(name, { job_id: job.job_id, ...args });
  }

  async onTerminal(name, args) {
    const terminal = this.pick((await this.call('list')).terminals);
    if (terminal) return this.call(name, { terminal_id: terminal.terminal_id, ...args });
    return this.call('terminal_open', { argv: this.pick([['bash', '--norc'], ['zsh', '-f'], ['cat']]) });
  }

  /** Kills one of the server's children, or one of theirs. */
  kill(depth) {
    killBelow(this.server.child.pid, depth, (list) => this.pick(list));
  }
}

let nextCancelled = 0;

/** Name, weight, and what it does. */
const serverOperations = [
  ['echo', 20, async (turn) => {
    const word = `w${turn.chance(1e9)}`;
    const reply = await turn.call('run', { command: `echo ${word}` });
    if (reply.state === 'completed' && reply.exit_code === 0) assert.equal(reply.output, `${word}\n`);
  }],
  ['run', 22, (turn) => turn.call('run', { command: turn.pick(commands), background: true })],
  ['timeout', 3, (turn) => turn.call('run', { command: turn.pick(commands), timeout_ms: 1 + turn.chance(10) })],
  ['read', 10, (turn) => turn.onJob('job_read', { wait_ms: turn.chance(3) })],
  ['stop', 18, (turn) => turn.onJob('job_stop', { wait_ms: turn.pick([0, 5000]) })],
  ['restart', 4, (turn) => turn.onJob('job_restart', { wait_ms: turn.chance(3) })],
  ['search', 3, (turn) => turn.onJob('job_read', turn.pick([{ search: '1999' }, { tail: 2 }, { fresh: true, until: 'up', wait_ms: 2 }]))],
  ['label', 2, async (turn) => {
    await turn.call('run', { command: turn.pick(commands), label: 'web', background: true });
    await turn.call('job_stop', { job_id: 'web' });
  }],
  ['open with a command', 1, (turn) => turn.call('terminal_open', { argv: ['bash', '--norc'], command: turn.pick(typed), wait_ms: turn.chance(30) })],
  ['cancel', 6, async (turn) => {
    const id = `cancelled-${nextCancelled++}`;
    const params = { name: 'run', arguments: { command: turn.pick(commands) }, _meta: { 'paddock/owner': turn.owner } };
    turn.server.send({ id, method: 'tools/call', params });
    await setTimeout(turn.chance(5));
    turn.server.send({ method: 'notifications/cancelled', params: { requestId: id } });
  }],
  ['input', 4, async (turn) => {
    const word = `w${turn.chance(1e9)}\n`;
    const { job_id } = await turn.call('run', { argv: ['cat'], keep_stdin: true, background: true });
    const reply = job_id && await turn.call('job_send', { job_id, text: word, close: turn.chance(2) === 0, wait_ms: 3 });
    assert.ok(word.startsWith(reply?.output ?? ''));
  }],
  ['log', 1, async (turn) => {
    const { job_id } = await Object.assign(turn, { owner: 'logger' }).call('run', flood);
    if (job_id) await turn.call('job_read', { job_id, search: 'absent' });
  }],
  ['port', 2, async (turn) => {
    const reply = await turn.call('run', { argv: turn.pick([listener, ['sleep', '600']]), background: true, until_port: 0, wait_ms: turn.chance(30) });
    if (reply.wait === 'listening') assert.ok(reply.ports === undefined || reply.ports.length === 1);
  }],
  ['archive', 3, async (turn) => assert.ok((await turn.server.request('paddock/archive', { owner: turn.owner })).result)],
  ['send', 8, (turn) => turn.onTerminal('terminal_send', { text: turn.pick(typed), wait_ms: turn.chance(20) })],
  ['resize', 5, (turn) => turn.onTerminal('terminal_resize', { cols: 2 + turn.chance(200), rows: 1 + turn.chance(60) })],
  ['close', 3, (turn) => turn.onTerminal('terminal_close')],
  ['kill a command', 1, (turn) => turn.kill(2)],
  ['kill a keeper', 1, (turn) => turn.kill(1)],
];

/** Ends all its work. */
async function bringToRest(server) {
  await Promise.all(owners.map((owner) => server.request('paddock/archive', { owner })));
  // Each owner's last hundred jobs are rightly kept. Small ones push those out, so that each rest holds the same.
  await Promise.all([...owners, 'logger'].map(async (owner) => {
    for (let count = 0; count < 100; count++) {
      const { job_id } = (await server.request('paddock/job/start', { owner, kind: 'task', label: 'small' })).result;
      await server.request('paddock/job/append', { job_id, text: 'unread' });
      await server.request('paddock/job/settle', { job_id, state: 'completed' });
    }
  }));
  const isIdleKeeper = ({ pid, name, state }) =>
    name === 'paddock-keeper' && state !== 'Z' && !processes().some(({ parent }) => parent === pid);
  await eventually(() => server.children().filter((child, index) => index >= 4 || !isIdleKeeper(child)), []);
  await eventually(() => ownDescriptors(server.child.pid), server.descriptorsAtRest);
  return server.memory('RssAnon');
}

test(`${total} operations with seed ${seed} leave nothing behind`, async (t) => {
  const before = processes().map(({ pid }) => pid);
  // glibc then gives large blocks back at once, so that the resident memory is what is in use.
  const env = { ...sharedFolders(), MALLOC_MMAP_THRESHOLD_: '32768' };
  const start = (containment) => new Server(t, { env, flags: ['--containment', containment, '--log-size', '300K'] });
  const lasting = [start('cgroup'), start('subreaper')];
  for (const server of lasting) {
    // The first log takes a lock on their folder, for good.
    await server.tool('run', flood, { 'paddock/owner': 'logger' });
    server.descriptorsAtRest = await ownDescriptors(server.child.pid);
  }
  // Only a cgroup outlasts the death of both keeper and server.
  let mortal = start('cgroup');
  const programs = new Programs(t, env, commands);
  await programs.start();
  const person = personOf(env);
  // Later on, others may get in its way.
  assert.match(await person.keep(new Turn(mortal, seeded(seed))), /is yours now.*killed/s);
  const operations = [...serverOperations, ...programs.operations(), ...person.operations].flatMap(([name, weight, act]) => Array(weight).fill({ name, act }));
  const counts = { 'kill a server': 0 };

  async function operate(chance) {
    if (chance(500) === 0) {
      mortal.child.kill('SIGKILL');
      mortal = start('cgroup');
      return counts['kill a server']++;
    }
    const server = [...lasting, mortal][chance(3)];
    const { name, act } = operations[chance(operations.length)];
    counts[name] = (counts[name] ?? 0) + 1;
    const watchdog = globalThis.setTimeout(() => assert.fail(`'${name}' hangs: ${JSON.stringify(processes())}`), 2 * patience);
    try {
      await act(new Turn(server, chance));
    } catch (error) {
      if (!(error instanceof ServerGone && server.child.killed)) throw error;
    } finally {
      clearTimeout(watchdog);
    }
  }

  const chances = Array.from({ length: callers }, (_, index) => seeded(seed * callers + index));
  const memory = [];
  for (let quarter = 0; quarter < 4; quarter++) {
    await Promise.all(chances.map(async (chance) => {
      for (let done = 0; done < total / 4 / callers && !t.signal.aborted; done++) await operate(chance);
    }));
    memory.push([...await Promise.all(lasting.map(bringToRest)), await programs.bringToRest()]);
  }
  t.diagnostic(JSON.stringify(counts));
  t.diagnostic(`KiB of the three lasting servers after each quarter: ${memory.join(' | ')}`);
  // A sanitizer holds on to what is freed, and looks for leaks itself at the exit.
  if (!process.env.PADDOCK_SANITIZE) {
    for (const index of memory[0].keys()) assert.ok(memory[3][index] < memory[1][index] * 1.1 + 1536, 'memory grows');
  }

  await programs.leave();
  for (const server of [...lasting, mortal]) assert.equal(await server.leave(), 0, server.stderr);
  assert.equal(await start('cgroup').leave(), 0); // It clears up after the last that were killed together.
  await eventually(() => processes().filter(({ pid }) => !before.includes(pid)), []);
  const cgroups = fs.readdirSync(process.env.PADDOCK_TEST_CGROUP).filter((name) => name.startsWith('paddock-'));
  assert.deepEqual(cgroups, []);
  assert.deepEqual(fs.readdirSync(path.join(env.XDG_RUNTIME_DIR, 'paddock')), []);
  const stored = fs.readdirSync(env.XDG_STATE_HOME, { recursive: true });
  assert.deepEqual(stored.filter((name) => name.includes('logs/')), []);
});
