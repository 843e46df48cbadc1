import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { host, hosts, name } from './hosts.mjs';
import { Model } from './model.mjs';
import { kill, listing, processes } from './processes.mjs';
import { patience, until } from './until.mjs';
import { Window } from './window.mjs';

// A copy of Paddock whose path every host has to quote.
const installed = fs.mkdtempSync(path.join(os.tmpdir(), `it's "ü" `));
for (const program of ['paddock', 'paddock-keeper', 'paddock-shell']) {
  fs.copyFileSync(path.join(path.dirname(process.env.PADDOCK_BIN), program), path.join(installed, program));
}

/** One person with a fresh home, the host and a scripted model. One at a time: all new processes count as its own. */
export class Session {
  #bystanders = new Set(processes().map(({ pid }) => pid));
  #root = fs.mkdtempSync(path.join(os.tmpdir(), 's'));
  #requests = 0;
  model = new Model();
  folders = {};

  static async create(t) {
    const session = new Session();
    t.after(() => session.#clear());
    await session.model.start();
    session.#furnish();
    return session;
  }

  #furnish() {
    for (const folder of ['bin', 'home', 'tmp', 'work']) {
      this.folders[folder] = path.join(this.#root, folder);
      fs.mkdirSync(this.folders[folder]);
    }
    const { bin, home, tmp } = this.folders;
    // All four are first in PATH, so that none of the machine's own can be reached by name.
    for (const [each, { program }] of Object.entries(hosts)) fs.symlinkSync(program, path.join(bin, each));
    fs.symlinkSync(process.execPath, path.join(bin, 'node'));
    fs.symlinkSync(path.join(installed, 'paddock'), path.join(bin, 'paddock'));
    this.env = {
      PATH: `${bin}:/usr/bin:/bin`,
      HOME: home,
      TMPDIR: tmp,
      SHELL: '/bin/bash',
      LANG: 'C.UTF-8',
      ...host.environment(this.model.url, this.folders),
    };
    for (const [file, content] of Object.entries(host.files(this.model.url, this.folders))) {
      fs.mkdirSync(path.dirname(path.join(home, file)), { recursive: true });
      fs.writeFileSync(path.join(home, file), typeof content === 'string' ? content : JSON.stringify(content, null, 2));
    }
  }

  async #clear() {
    this.model.stop();
    const killAll = () => {
      const left = this.#started();
      for (const { pid } of left) kill(pid);
      return left.length === 0;
    };
    await until(killAll, listing);
    fs.rmSync(this.#root, { recursive: true, force: true });
  }

  #started() {
    return processes().filter(({ pid }) => !this.#bystanders.has(pid));
  }

  /** Runs a program to its end, with no terminal and `input` as all of its standard input. */
  async run([program, ...args], input = '') {
    const options = { cwd: this.folders.work, env: this.env, timeout: patience, killSignal: 'SIGKILL' };
    const child = spawn(program, args, options);
    child.stdin.on('error', () => {}).end(input);
    const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
    return { status, stdout, stderr };
  }

  /** Types a command into the window, which is opened if there is none. */
  async type(command) {
    this.window ??= await Window.open(this.#root, { cwd: this.folders.work, env: this.env });
    await this.window.enter(command);
  }

  /** Starts the host's full-screen interface. */
  async start(command) {
    await this.type(command);
    await this.window.shows(host.ready);
  }

  /** Has the model make these calls, and resolves to their results once the host shows its last words. */
  async perform(calls, meanwhile = async () => {}) {
    const words = `Finished-${++this.#requests}`;
    this.model.steps = [...calls, { text: words }];
    await this.window.enter(`request-${this.#requests}`);
    await meanwhile();
    await this.window.shows(new RegExp(words));
    return this.model.turns.at(-1).results.slice(-calls.length);
  }

  /** Resolves to the first request to the model that matches. */
  modelHears(pattern) {
    const heard = () => this.model.turns.find((turn) => pattern.test(turn.text));
    return this.window.until(heard, `the model to hear ${pattern}`);
  }

  /** Resolves to the host's exit status. */
  async quit() {
    await this.window.enter(host.quit);
    // Claude Code asks first, if it has background work.
    const asks = (screen) => screen.includes('to confirm');
    await this.window.until((screen) => asks(screen) || this.window.nextPrompt.test(screen), 'the end of the host');
    if (asks(this.window.screen())) this.window.press('Enter');
    return this.window.prompt();
  }

  /** The host's own processes, which for Codex and Gemini CLI are a launcher and its child. */
  hostProcesses() {
    const pattern = new RegExp(`^(\\S*node (--\\S+ )*)?(\\S*/)?${name}( |$)`);
    return this.#started().filter(({ command }) => pattern.test(command));
  }

  /** All that the session has started and that still lives, but for the window itself. */
  survivors() {
    return this.#started().filter(({ pid }) => pid !== this.window.server && pid !== this.window.shell);
  }

  noSurvivors() {
    return until(
      () => this.survivors().length === 0,
      () => `these survive:\n${listing(this.survivors())}`,
    );
  }
}
