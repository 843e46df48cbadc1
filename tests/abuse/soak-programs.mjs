// The soak's operations on all but the MCP server: wrap, run, paddock-shell, serve through both packages, and apps
// that have the one line.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { descriptorsAtRest } from '../clients/support/at-rest.js';
import { paddock, privateEnvironment } from '../clients/support/harness.js';
import { packageFolder, Runtime } from '../clients/support/node-package.js';
import { eventually, processes } from './server.mjs';

const inTests = (name) => fileURLToPath(new URL(name, import.meta.url));
/** The one in PATH may be a script, whose helpers would be killed in place of Paddock's. */
const python = execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim();
/** What the kill of a keeper or a server can rightly cause. */
const fairLosses = /keeper|server.*(gone|lost)/;

/** Kills one of the process's children, or of theirs. */
export function killBelow(pid, depth, pick) {
  const all = processes();
  let level = [{ pid }];
  for (; depth > 0; depth--) level = all.filter(({ parent }) => level.some((above) => above.pid === parent));
  try {
    if (level.length > 0) process.kill(pick(level).pid, 'SIGKILL');
  } catch (error) {
    assert.equal(error.code, 'ESRCH');
  }
}

/** What a server holds at rest, without the two descriptors for each keeper that it keeps for reuse. */
export async function ownDescriptors(server) {
  const keepers = () => processes().filter(({ parent }) => parent === server).length;
  const [before, count, after] = [keepers(), await descriptorsAtRest(server), keepers()];
  return before === after ? count - 2 * after : ownDescriptors(server);
}

/** It does the operation that each line of its input names, and answers with a line. */
class App {
  #start;
  #present;
  #last = 0;

  constructor([program, ...args], env) {
    const more = { PADDOCK_PROGRAM: paddock, PADDOCK_GRACE: '20ms', PYTHONPATH: inTests('../../packages/python') };
    this.#start = () => {
      const child = spawn(program, args, { env: { ...env, ...more }, stdio: ['pipe', 'pipe', 'inherit'] });
      const open = new Map();
      child.stdin.on('error', () => {});
      createInterface(child.stdout).on('line', (line) => {
        const [number, outcome] = JSON.parse(line);
        open.get(number)(outcome);
        open.delete(number);
      });
      const ended = once(child, 'close').then(([status]) => {
        for (const resolve of open.values()) resolve(child.killed ? 'done' : `it exited with ${status}`);
        return status;
      });
      this.#present = { child, open, ended };
    };
    this.#start();
  }

  get child() {
    return this.#present.child;
  }

  async operate(name, argument) {
    const outcome = await new Promise((resolve) => {
      this.#present.open.set(++this.#last, resolve);
      this.child.stdin.write(`${JSON.stringify([this.#last, name, argument])}\n`);
    });
    if (outcome !== 'done') assert.match(outcome, fairLosses);
  }

  killAndReplace() {
    this.child.kill('SIGKILL');
    this.#start();
  }

  async leave() {
    this.child.stdin.end();
    assert.equal(await this.#present.ended, 0);
  }
}

export class Programs {
  #env;
  #commands;
  #node;
  #python;
  /** Under `register` and `install()`. */
  #plainApps;
  /** The pid of the Node package's server, which is never killed. */
  #nodeServer;
  #descriptorsAtRest;

  constructor(t, folders, commands) {
    this.#env = privateEnvironment(folders);
    this.#commands = commands;
    const variables = Object.entries(folders).map(([name, value]) => `${name}=${value}`);
    this.#node = new Runtime({ command: ['env', ...variables, paddock, 'serve', '--quiet', '--grace', '20ms'] });
    this.#python = new App([python, '-B', inTests('soak_app.py')], this.#env);
    this.#plainApps = [
      new App([python, '-B', inTests('soak_app.py'), 'install'], this.#env),
      new App([process.execPath, '--require', `${packageFolder}/dist/register.js`, inTests('soak-app.mjs')], this.#env),
    ];
    t.after(() => {
      for (const app of [this.#python, ...this.#plainApps]) app.child.kill('SIGKILL');
      return this.#node.close();
    });
  }

  async start() {
    this.#nodeServer = Number((await this.#node.run("cut -d' ' -f4 /proc/$PPID/stat", { shell: true })).stdout);
    this.#descriptorsAtRest = await ownDescriptors(this.#nodeServer);
  }

  /** Resolves to the KiB that the Node package's server holds. */
  async bringToRest() {
    await eventually(() => ownDescriptors(this.#nodeServer), this.#descriptorsAtRest);
    return Number(fs.readFileSync(`/proc/${this.#nodeServer}/status`, 'utf8').match(/RssAnon:\s*(\d+)/)[1]);
  }

  async leave() {
    for (const app of [this.#python, ...this.#plainApps]) await app.leave();
    await this.#node.close();
  }

  async #echo(turn, before) {
    const [word, code] = [`w${turn.chance(1e9)}`, turn.chance(100)];
    const [program, ...args] = [...before, `echo ${word}; exit ${code}`];
    const child = spawn(program, args, { env: this.#env, stdio: ['ignore', 'pipe', 'inherit'] });
    const [output, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
    assert.deepEqual([output, status], [`${word}\n`, code]);
  }

  /** Under an agent of its own, with which what paddock-shell leaves must end. Somebody is killed on the way. */
  async #interrupt(turn, before) {
    const script = 'export CLAUDE_PID=$$; "$@" & exec >&-; read line';
    const argv = ['-c', script, 'agent', ...before, `echo; ${turn.pick(this.#commands)}`];
    const agent = spawn('sh', argv, { env: this.#env, stdio: ['pipe', 'pipe', 'ignore'] });
    const [ended, begun] = [once(agent, 'exit'), once(agent.stdout, 'readable')];
    await setTimeout(turn.chance(15));
    if (turn.chance(2) === 0) killBelow(agent.pid, 1 + turn.chance(3), (list) => turn.pick(list));
    // Nobody can follow an agent that has gone before they could look.
    await begun;
    agent.stdin.end();
    await ended;
    agent.stdout.destroy();
  }

  async #inNode(work) {
    try {
      await work(this.#node);
    } catch (error) {
      assert.match(error.message, fairLosses);
    }
  }

  /** Name, weight, and what it does. */
  operations() {
    const wrap = [paddock, 'wrap', '--quiet', '--grace', '20ms', 'sh', '-c'];
    const run = [paddock, 'run', '--quiet', '--grace', '20ms', '--timeout', '10ms', 'sh', '-c'];
    const shell = [path.join(path.dirname(paddock), 'paddock-shell')];
    const command = (turn) => turn.pick(this.#commands);
    const nodeEcho = async (turn, node) => {
      const input = `w${turn.chance(1e9)}`.repeat(1 + turn.chance(10_000));
      const { exitCode, stdout } = await node.run(['cat'], { input });
      if (exitCode === 0) assert.equal(stdout, input);
    };
    const nodeStop = async (turn, node) => {
      const child = await node.spawn(command(turn), { shell: true });
      await setTimeout(turn.chance(3));
      await child.stop();
    };
    const killRarely = (turn) =>
      turn.chance(20) === 0
        ? turn.pick([this.#python, ...this.#plainApps]).killAndReplace()
        : killBelow(this.#python.child.pid, 2, (list) => turn.pick(list));
    return [
      ['wrap, run or shell', 3, (turn) => this.#echo(turn, turn.pick([wrap, shell, [paddock, 'run', 'sh', '-c']]))],
      ['interrupt one of them', 3, (turn) => this.#interrupt(turn, turn.pick([wrap, run, shell]))],
      ['Node: run', 5, (turn) => this.#inNode((node) => nodeEcho(turn, node))],
      ['Node: stop', 4, (turn) => this.#inNode((node) => nodeStop(turn, node))],
      ['Node: kill', 1, (turn) => killBelow(this.#nodeServer, 1 + turn.chance(2), (list) => turn.pick(list))],
      ['Python: run', 4, (turn) => this.#python.operate('echo', `w${turn.chance(1e9)}`)],
      ['Python: stop', 3, (turn) => this.#python.operate(turn.pick(['abandon', 'time_out']), command(turn))],
      ['one line: run', 3, (turn) => turn.pick(this.#plainApps).operate('plain_echo', `w${turn.chance(1e9)}`)],
      ['one line: kill', 3, (turn) => turn.pick(this.#plainApps).operate('plain_kill', command(turn))],
      ['kill in an app', 1, killRarely],
    ];
  }
}
