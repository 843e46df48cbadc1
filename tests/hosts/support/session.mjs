import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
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

const accounts = fs.readFileSync('/etc/passwd', 'utf8').replace(/^[^:]*:[^:]*:(0|65534):.*\n/gm, '');

const isCodexDaemon = (command) => /^\S*codex app-server /.test(command);

/** One person with a fresh home, the host and a scripted model. One at a time: all new processes count as its own. */
export class Session {
  #bystanders = new Set(processes().map(({ pid }) => pid));
  #root = fs.mkdtempSync(path.join(os.tmpdir(), 's'));
  #requests = 0;
  #trustedHooks;
  model = new Model();
  windows = [];
  folders = {};

  /** An `ordinary` user has no cgroup to write to. */
  static async create(t, { ordinary = false, shell = '/bin/bash' } = {}) {
    const session = new Session();
    t.after(() => session.#clear());
    session.uid = ordinary ? 65534 : 0;
    await session.model.start();
    session.#furnish(shell);
    return session;
  }

  #furnish(shell) {
    for (const folder of ['bin', 'home', 'tmp', 'work']) {
      this.folders[folder] = path.join(this.#root, folder);
      fs.mkdirSync(this.folders[folder]);
    }
    const { bin, home, tmp } = this.folders;
    // All four are first in PATH, so that none of the machine's own can be reached by name.
    for (const [each, { program }] of Object.entries(hosts)) fs.symlinkSync(program, path.join(bin, each));
    fs.symlinkSync(path.join(os.tmpdir(), 'node'), path.join(bin, 'node'));
    this.install('1');
    const entries = ['root:x:0:0', 'person:x:65534:65534'].map((entry) => `${entry}::${home}:${shell}\n`);
    fs.writeFileSync('/etc/passwd', entries.join('') + accounts);
    this.env = {
      PATH: `${bin}:${this.links}:/usr/bin:/bin`,
      HOME: home,
      TMPDIR: tmp,
      TMUX_TMPDIR: tmp,
      SHELL: shell,
      LANG: 'C.UTF-8',
      ...host.environment(this.model.url, this.folders),
    };
    for (const [file, content] of Object.entries(host.files(this.model.url, this.folders))) this.write(file, content);
    execFileSync('chown', ['-hR', `${this.uid}:${this.uid}`, this.#root]);
  }

  /** As a package manager does it, in the home folder: a link into a folder for that version, whose path needs quoting. */
  install(version) {
    this.package = path.join(this.folders.home, `it's "ü"`);
    this.links = path.join(this.package, 'bin');
    fs.rmSync(this.package, { recursive: true, force: true });
    for (const folder of ['bin', version]) fs.mkdirSync(path.join(this.package, folder), { recursive: true });
    for (const program of ['paddock', 'paddock-keeper', 'paddock-shell']) {
      fs.copyFileSync(
        path.join(path.dirname(process.env.PADDOCK_BIN), program),
        path.join(this.package, version, program),
      );
    }
    fs.symlinkSync(`../${version}/paddock`, path.join(this.links, 'paddock'));
  }

  /** These three take a path in the home folder. */
  read(file) {
    const full = path.join(this.folders.home, file);
    return fs.existsSync(full) ? fs.readFileSync(full, 'utf8') : '';
  }

  write(file, content) {
    const full = path.join(this.folders.home, file);
    fs.mkdirSync(path.dirname(full), { recursive: true });
    fs.writeFileSync(full, typeof content === 'string' ? content : JSON.stringify(content, null, 2));
    fs.chownSync(full, this.uid, this.uid);
    return full;
  }

  merge(file, members) {
    this.write(file, { ...JSON.parse(this.read(file) || '{}'), ...members });
  }

  get #options() {
    return { cwd: this.folders.work, env: this.env, uid: this.uid, gid: this.uid };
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
    const options = { ...this.#options, timeout: patience, killSignal: 'SIGKILL' };
    const child = spawn(program, args, options);
    child.stdin.on('error', () => {}).end(input);
    const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
    return { status, stdout, stderr };
  }

  /** Resolves to what it said. */
  async setup(...options) {
    const { status, stdout, stderr } = await this.run(['paddock', 'setup', name, ...options]);
    assert.equal(status, 0, stderr);
    return stdout;
  }

  /** It becomes the `window` that the other methods use. */
  async openWindow() {
    this.window = await Window.open(path.join(this.#root, `tmux-${this.windows.length}`), this.#options);
    this.windows.push(this.window);
  }

  /** Types a command into the window, which is opened if there is none. */
  async type(command) {
    if (!this.window) await this.openWindow();
    await this.window.enter(command);
  }

  /** Starts the host's full-screen interface. */
  async start(command = host.command) {
    await this.type(command);
    if (this.read('.codex/config.toml').includes('"untrusted"')) {
      await this.window.shows(/Open restricted/);
      await this.window.pressUntil('Enter', (screen) => !/Open restricted/.test(screen), 'the folder to open');
    }
    const hooks = this.read('.codex/hooks.json');
    if (hooks && hooks !== this.#trustedHooks) {
      await this.window.shows(/Trust all/);
      await this.window.pressUntil('2', (screen) => /› 2\. Trust all/.test(screen), 'the choice to trust');
      this.window.press('Enter');
      this.#trustedHooks = hooks;
    }
    await this.window.shows(host.ready);
  }

  /** Has the model make these calls, and resolves to their results once the host shows its last words. */
  async perform(calls, meanwhile = async () => {}) {
    const words = `Finished-${++this.#requests}`;
    this.model.steps = [...calls, { text: words }];
    await this.window.tellHost(`request-${this.#requests}`);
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
    await this.window.tellHost(host.quit);
    // Claude Code asks first, if it has background work.
    const asks = (screen) => screen.includes('to confirm');
    await this.window.until((screen) => asks(screen) || this.window.nextPrompt.test(screen), 'the end of the host');
    if (asks(this.window.screen())) this.window.press('Enter');
    return this.window.prompt();
  }

  /** The host's own processes, which for Codex and Gemini CLI are a launcher and its child. */
  hostProcesses() {
    const pattern = new RegExp(`^(\\S*node (--\\S+ )*)?(\\S*/)?${name}( |$)`);
    return this.#started().filter(({ command }) => pattern.test(command) && !isCodexDaemon(command));
  }

  /** All that the session has started and that still lives, but for the windows and the daemon that Codex keeps. */
  survivors() {
    const windows = this.windows.flatMap(({ server, shell }) => [server, shell]);
    return this.#started().filter(({ pid, command }) => !windows.includes(pid) && !isCodexDaemon(command));
  }

  noSurvivors() {
    return until(
      () => this.survivors().length === 0,
      () => `these survive:\n${listing(this.survivors())}`,
    );
  }
}
