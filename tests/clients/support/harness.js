// What every client test needs. A helper that takes the running test cleans up when that test ends.
import { execFileSync, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';

if (!process.env.PADDOCK_BIN) throw new Error('set PADDOCK_BIN to the paddock program under test');
export const paddock = path.resolve(process.env.PADDOCK_BIN);

/** How long a test waits for an event before it fails. What it expects to be killed would live far longer. */
export const patience = 15_000;

/** Wakes those who wait for a condition, whenever something has happened that may have made it true. */
export class Changes extends EventEmitter {
  notify() {
    this.emit('change');
  }

  /** Resolves to the first truthy result of `check`. `describe` says what went wrong if there is none. */
  async until(check, describe) {
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), patience);
    try {
      for (;;) {
        const result = check();
        if (result) return result;
        await once(this, 'change', { signal: timeout.signal }).catch(() => {
          throw new Error(`gave up waiting: ${describe()}`);
        });
      }
    } finally {
      clearTimeout(timer);
    }
  }
}

// One folder for the whole file, so that it outlasts every process that a test's clean-up ends.
const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'paddock-')));
// A keeper may yet write its history there. The sandbox ends those before it removes its own folder.
if (!process.env.PADDOCK_TEST_SANDBOX) process.on('exit', () => fs.rmSync(scratch, { recursive: true, force: true }));

export function tempFolder() {
  return fs.mkdtempSync(path.join(scratch, 't'));
}

/** An environment in which paddock shares no state with the user's own. `$PADDOCK` is the program. */
export function privateEnvironment(extra = {}) {
  const home = tempFolder();
  const { PATH } = process.env;
  return { PATH, HOME: home, XDG_STATE_HOME: home, XDG_RUNTIME_DIR: home, PADDOCK: paddock, ...extra };
}

/**
 * Tells whether processes live, without asking Paddock or the process table: a named pipe that each of them
 * holds open, and on which they say lines.
 */
export class Witness {
  #heard = '';
  #changes = new Changes();
  #descriptor;

  constructor(t, folder = tempFolder()) {
    this.path = path.join(folder, 'witness');
    execFileSync('mkfifo', [this.path]);
    const open = () => fs.openSync(this.path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    this.#descriptor = open();
    const reader = new net.Socket({ fd: open(), writable: false });
    reader.on('data', (bytes) => this.#hear(bytes)).on('close', () => this.#changes.notify());
    t.after(() => {
      reader.destroy();
      fs.closeSync(this.#descriptor);
    });
  }

  #hear(bytes) {
    this.#heard += bytes;
    this.#changes.notify();
  }

  /** A shell script all of whose processes hold the witness, as descriptor 9. */
  script(text) {
    return `exec 9>'${this.path}'; ${text}`;
  }

  /** Resolves to the match. */
  heard(pattern) {
    return this.#changes.until(() => this.#heard.match(pattern), () => `${pattern} in "${this.#heard}"`);
  }

  anyoneAlive() {
    const buffer = Buffer.alloc(4096);
    try {
      // An empty pipe gives end of file without writers, and EAGAIN with them.
      for (let size; (size = fs.readSync(this.#descriptor, buffer)) > 0; ) this.#hear(buffer.subarray(0, size));
      return false;
    } catch (error) {
      if (error.code === 'EAGAIN') return true;
      throw error;
    }
  }

  allGone() {
    return this.#changes.until(() => !this.anyoneAlive(), () => 'a process survives');
  }
}

/** For `Witness.script`: leaves behind a daemon that ignores TERM, and says "ready" once it does. */
export const stubbornDaemon = `setsid -f sh -c 'trap "" TERM INT HUP; echo ready >&9; exec sleep 60' >/dev/null 2>&1`;

/** Starts a program in a session of its own. `ended` resolves once it has exited and its output has ended. */
export function launch(t, [program, ...args], { env, cwd = tempFolder(), detached = true } = {}) {
  const child = spawn(program, args, { cwd, env: privateEnvironment(env), detached });
  t.after(() => child.kill('SIGKILL'));
  // A program need not read its input.
  child.stdin.on('error', () => {});
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const ended = once(child, 'close', { signal: AbortSignal.timeout(2 * patience) });
  // Not every test waits for the end.
  ended.catch(() => {});
  return { child, output, ended: () => ended.then(([status, signal]) => ({ status, signal, ...output })) };
}

/** Runs a program to its end, with `input` as all of its standard input. */
export function execute(t, argv, { input = '', ...options } = {}) {
  const { child, ended } = launch(t, argv, options);
  child.stdin.end(input);
  return ended();
}

/** Skips the test, in the form that scripts/test gathers. */
export function skip(t, reason) {
  console.log(`SKIPPED: test: ${reason}`);
  t.skip(reason);
}

/** Returns a function that gives whole numbers below its argument. */
export function seeded(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  return (bound) => {
    state = Math.imul(state, 1664525) + 1013904223;
    return Math.floor(((state >>> 0) / 2 ** 32) * bound);
  };
}
