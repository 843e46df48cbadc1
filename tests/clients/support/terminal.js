import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { Changes, launch, tempFolder } from './harness.js';

/** An interactive bash in a real terminal, on a tmux server of its own. */
export class Terminal {
  #socket = path.join(tempFolder(), 'tmux');
  #changes = new Changes();
  #commands = 0;
  folder = tempFolder();

  static async open(t) {
    const terminal = new Terminal();
    await terminal.#start(t);
    return terminal;
  }

  async #start(t) {
    t.after(() => this.#tmux('kill-server'));
    // A client in control mode prints a line whenever the pane gets output, so the screen need not be polled.
    const shell = ['env', 'PS1=[\\#:$?] ', 'HISTFILE=', 'TERM=screen', 'bash', '--norc', '--noprofile'];
    const tmux = ['tmux', '-S', this.#socket, '-f', '/dev/null', '-C', 'new-session', '-x', '200', '-y', '50'];
    const { child, output } = launch(t, [...tmux, ...shell], { cwd: this.folder });
    child.stdout.on('data', () => this.#changes.notify());
    await this.#changes.until(() => output.stdout.includes('%session-changed'), () => `tmux: ${output.stderr}`);
    await this.prompt();
  }

  #tmux(...args) {
    return execFileSync('tmux', ['-S', this.#socket, ...args], { encoding: 'utf8' });
  }

  screen() {
    return this.#tmux('capture-pane', '-p', '-J');
  }

  modes() {
    return this.#tmux('display', '-p', 'alternate #{alternate_on}, mouse #{mouse_any_flag}, cursor #{cursor_flag}').trim();
  }

  /** Resolves to the match. */
  shows(pattern) {
    return this.#changes.until(() => this.screen().match(pattern), () => `${pattern} on:\n${this.screen().trimEnd()}`);
  }

  /** Keys by tmux's names: `Enter`, `C-c`. */
  press(...keys) {
    this.#tmux('send-keys', ...keys);
  }

  enter(line) {
    this.#tmux('send-keys', '-l', line);
    this.press('Enter');
  }

  /** Waits for the shell's next prompt, and resolves to the status of the command before it. */
  async prompt() {
    const [, status] = await this.shows(new RegExp(`\\[${++this.#commands}:(\\d+)\\]`));
    return Number(status);
  }
}
