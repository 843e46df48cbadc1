// A client that keeps nothing of past replies, so that it can make very many calls, and what /proc shows of a server.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { paddock, patience, privateEnvironment, tempFolder } from '../clients/support/harness.js';

assert.ok(process.env.PADDOCK_TEST_PID_NAMESPACE, 'these tests run only in a pid namespace of their own');

export class ServerGone extends Error {}

export class Server {
  #open = new Map();
  #nextId = 1;
  #gone = false;
  stderr = '';

  /** `before` is a command that becomes the server, such as `prlimit`. */
  constructor(t, { before = [], program = paddock, flags = [], env } = {}) {
    const [first, ...args] = [...before, program, 'mcp', '--structured', '--quiet', '--grace', '20ms', ...flags];
    this.child = spawn(first, args, { cwd: '/', env: privateEnvironment(env), detached: true });
    t.after(() => this.child.kill('SIGKILL'));
    this.child.stdin.on('error', () => {});
    this.child.stderr.on('data', (bytes) => (this.stderr += bytes));
    createInterface(this.child.stdout).on('line', (line) => this.#hear(line));
    this.ended = once(this.child, 'close').then(([status]) => {
      this.#gone = true;
      for (const { reject } of this.#open.values()) reject(new ServerGone(this.stderr));
      return status;
    });
  }

  #hear(line) {
    // A kill can cut the last line short.
    if (this.child.killed) return;
    const message = JSON.parse(line);
    this.#open.get(message.id)?.resolve(message);
    this.#open.delete(message.id);
  }

  send(message) {
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  }

  /** Resolves to the whole response. */
  request(method, params) {
    const id = this.#nextId++;
    return new Promise((resolve, reject) => {
      if (this.#gone) return reject(new ServerGone(this.stderr));
      this.#open.set(id, { resolve, reject });
      this.send({ id, method, params });
    });
  }

  /** Resolves to the reply's fields, or to `{ refusal }`. */
  async attempt(name, args = {}, meta = {}) {
    const { result, error } = await this.request('tools/call', { name, arguments: args, _meta: meta });
    assert.equal(error, undefined);
    return result.isError ? { refusal: result.content[0].text } : result.structuredContent;
  }

  async tool(name, args, meta) {
    const reply = await this.attempt(name, args, meta);
    assert.equal(reply.refusal, undefined);
    return reply;
  }

  async assertServes() {
    assert.equal((await this.tool('run', { command: 'echo alive' })).output, 'alive\n');
  }

  /** Resolves to its exit status. */
  leave() {
    this.child.stdin.end();
    return this.ended;
  }

  descriptors() {
    return fs.readdirSync(`/proc/${this.child.pid}/fd`).length;
  }

  /** A line of its /proc status, in KiB. */
  memory(key) {
    return Number(fs.readFileSync(`/proc/${this.child.pid}/status`, 'utf8').match(new RegExp(`${key}:\\s*(\\d+)`))[1]);
  }

  children() {
    return processes().filter(({ parent }) => parent === this.child.pid);
  }
}

/** All in this pid namespace, zombies too. */
export function processes() {
  return fs.readdirSync('/proc').flatMap((pid) => {
    try {
      const [, name, state, parent] = fs.readFileSync(`/proc/${Number(pid)}/stat`, 'utf8').match(/\((.*)\) (.) (\d+)/s);
      return [{ pid: Number(pid), name, state, parent: Number(parent) }];
    } catch {
      return []; // It has just gone, or is no process.
    }
  });
}

/** Nothing announces the end of a process that is not our child. */
export async function eventually(look, expected) {
  for (const started = Date.now(); Date.now() - started < patience; await setTimeout(10)) {
    if (JSON.stringify(await look()) === JSON.stringify(expected)) return;
  }
  assert.deepEqual(await look(), expected);
}

/** An environment whose runtime and state folders several servers can share. */
export function sharedFolders() {
  return { XDG_RUNTIME_DIR: tempFolder(), XDG_STATE_HOME: tempFolder() };
}
