import { execFileSync } from 'node:child_process';
import { name } from './hosts.mjs';
import { listing } from './processes.mjs';
import { until } from './until.mjs';

/** An interactive bash in a real terminal, on a tmux server of its own. */
export class Window {
  #socket;
  #options;
  #prompts = 0;

  static async open(socket, options) {
    const window = new Window();
    window.#socket = socket;
    window.#options = { ...options, encoding: 'utf8', timeout: 20_000 };
    const shell = ['env', 'PS1=[\\#:$?] ', 'HISTFILE=', 'TERM=xterm-256color', 'bash', '--norc', '--noprofile'];
    window.#tmux('-f', '/dev/null', 'new-session', '-d', '-x', '130', '-y', '50', ...shell);
    [window.server, window.shell] = window.#tmux('display', '-p', '#{pid} #{pane_pid}').split(' ').map(Number);
    await window.prompt();
    return window;
  }

  #tmux(...args) {
    return execFileSync('tmux', ['-u', '-S', this.#socket, ...args], this.#options);
  }

  /** With `-J`, a line that the terminal had to wrap is one line. */
  screen() {
    return this.#tmux('capture-pane', '-p', '-J');
  }

  /** Resolves to the first truthy result of `check`, which is given the screen. */
  until(check, what) {
    return until(
      () => check(this.screen()),
      () => `${what} on:\n${this.screen().replace(/\s+\n/g, '\n')}\n${listing()}`,
    );
  }

  /** Resolves to the match. */
  shows(pattern) {
    return this.until((screen) => screen.match(pattern), pattern);
  }

  /** Keys by tmux's names: `Enter`, `C-c`. */
  press(...keys) {
    this.#tmux('send-keys', ...keys);
  }

  /** A host drops keys in a dialog's first moments, and does not show when those are over. */
  pressUntil(key, isDone, what) {
    return this.until((screen) => isDone(screen) || this.press(key), what);
  }

  /** Resolves once the text is echoed. */
  async type(line) {
    const count = (screen) => screen.split(line).length;
    const before = count(this.screen());
    this.#tmux('send-keys', '-l', line);
    await this.until((screen) => count(screen) > before, `the echo of ${line}`);
  }

  /** A host would take an Enter that came with the text, or right after a character, for part of a paste. */
  async enter(line) {
    await this.type(line);
    this.press('C-e', 'Enter');
  }

  /**
   * As `enter`, for the host's own prompt. Gemini CLI draws text before its key handler knows of it, and drops an Enter
   * that comes in between. The handler knows by the next drawing, which a move of the cursor brings about.
   */
  async tellHost(line) {
    if (name !== 'gemini') return this.enter(line);
    await this.type(line);
    const drawing = () => this.#tmux('capture-pane', '-p', '-e', ';', 'display', '-p', '#{cursor_x}');
    for (const key of ['Left', 'C-e']) {
      const before = drawing();
      this.press(key);
      await this.until(() => drawing() !== before, `a drawing after ${key}`);
    }
    this.press('C-e', 'Enter');
  }

  /** Whether a program reads single keys. */
  isRaw() {
    const device = this.#tmux('display', '-p', '#{pane_tty}').trim();
    return execFileSync('stty', ['-F', device, '-a'], this.#options).includes('-icanon');
  }

  get nextPrompt() {
    return new RegExp(`\\[${this.#prompts + 1}:(\\d+)\\]`);
  }

  /** Waits for the shell's next prompt, and resolves to the status of the command before it. */
  async prompt() {
    const [, status] = await this.shows(this.nextPrompt);
    this.#prompts++;
    return Number(status);
  }

  resize(columns) {
    this.#tmux('resize-window', '-x', String(columns), '-y', '50');
  }

  /** As when the person closes the window. */
  hangUp() {
    this.#tmux('kill-server');
  }
}
