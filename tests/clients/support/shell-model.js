// Random work for a shell, whose exit codes and output are known, mixed with what users' set-ups do to it.
import assert from 'node:assert/strict';

/** What differs from one shell to the next. Each disturbance prints nothing, and leaves the shell watched. */
const dialects = {
  bash: {
    rc: 'PROMPT_COMMAND="history -a; $PROMPT_COMMAND"',
    disturbances: [
      'source ~/.bashrc',
      'PROMPT_COMMAND=true',
      'PROMPT_COMMAND=(true true)',
      'unset PROMPT_COMMAND',
      'eval "${PROMPT_COMMAND-}"',
      'for c in "${PROMPT_COMMAND[@]}"; do eval "$c"; done',
      'x=${PS1@P}',
      "PS1='new> '",
      "PS1=$'two\\nlines> '",
      'trap : USR1 ERR',
      'trap - USR1 ERR',
      'set -o vi',
      'set -o emacs',
    ],
    statusOfFirst: '${PIPESTATUS[0]}',
    strict: 'set -e; false && true; set +e',
    nested: 'bash --norc',
  },
  zsh: {
    rc: 'theme() { PS1="%? > " }; precmd_functions+=theme',
    disturbances: [
      'source ~/.zshrc',
      'precmd() { false }',
      'preexec() { true }',
      'precmd_functions=(${precmd_functions:#theme})',
      'for f in $precmd_functions; do $f; done',
      "PS1=$'two\\nlines> ' RPS1=right",
      'trap : USR1 ERR',
      'trap - USR1 ERR',
      "shorten() { PS1='short> '; zle .reset-prompt; zle -R }; zle -N zle-line-finish shorten",
    ],
    statusOfFirst: '${pipestatus[1]}',
    clearsHooks: 'precmd_functions=()',
    strict: 'set -e; false && true; set +e',
    nested: 'zsh -f',
  },
  fish: {
    rc: 'function theme --on-event fish_prompt; false; end',
    disturbances: [
      'source ~/.config/fish/config.fish',
      'function fish_prompt; echo "$status> "; end',
      'function fish_right_prompt; echo right; end',
      'emit fish_prompt',
      'trap true USR1',
    ],
    nested: 'bash --norc',
  },
};

export const startUpFiles = {
  '.bashrc': dialects.bash.rc,
  '.zshrc': dialects.zsh.rc,
  '.config/fish/config.fish': dialects.fish.rc,
};

export class ShellModel {
  #serial = 0;
  #heard = '';
  #due = [];

  /** `terminal` is as `openIn` gives it, `below` a seeded source of numbers, and `gate` as in jobs.js. */
  constructor(shell, terminal, below, gate) {
    Object.assign(this, { shell, terminal, below, gate });
  }

  #pick(choices) {
    return choices[this.below(choices.length)];
  }

  /** A word that the next command must print. Its echo cannot pass for it. */
  #word() {
    const number = ++this.#serial;
    this.#due.push(`<${number}>`);
    return `printf '<%s>\\n' ${number}`;
  }

  #command() {
    const code = this.#pick([0, 0, 1, 2, 7, 42, 255]);
    return { code, text: `${this.#word()}${this.#pick(['; ', '\n'])}sh -c 'exit ${code}'` };
  }

  async #call(reply) {
    const { output, ...rest } = await reply;
    this.#heard += output;
    assert.equal(rest.state, 'open', rest.text);
    return rest;
  }

  /** `code` may be absent from the reply only if it is `optional`. */
  async #finishes(reply, code, optional = false) {
    let end = await this.#call(reply);
    while (end.wait === 'input' && this.shell === 'fish') end = await this.#call(this.terminal.wait());
    assert.equal(end.wait, 'finished', end.text);
    if (!optional || end.exit_code !== undefined) assert.equal(end.exit_code, code, end.text);
    return end;
  }

  #allDelivered(step) {
    for (const word of this.#due.splice(0))
      assert.equal(this.#heard.split(word).length, 2, `${word} in ${this.#heard}`);
    // What is typed ahead of a prompt is echoed by the terminal, and not by the shell.
    if (step === 'plain') assert.doesNotMatch(this.#heard, /printf/);
    this.#heard = '';
  }

  async #notDone(reply) {
    const { wait, activity, exit_code, text } = await this.#call(reply);
    // fish marks a command's start while it is still in its editor, where for an instant it looks unwatched.
    const expected = this.shell === 'fish' && activity === 'unknown' ? 'unknown' : 'busy';
    assert.deepEqual([wait === 'finished', activity, exit_code], [false, expected, undefined], text);
  }

  /** Starts a command that stays until the gate opens. */
  #blocked(code) {
    const text = `sh -c "printf 'held %s\\n' on; ${this.gate.wait}; exit ${code}"`;
    return this.#notDone(this.terminal.send(text, { until: 'held on' }));
  }

  steps = {
    plain: () => {
      const { text, code } = this.#command();
      return this.#finishes(this.terminal.send(text), code);
    },
    disturbed: () => {
      const { text, code } = this.#command();
      const { disturbances, strict } = dialects[this.shell];
      return this.#finishes(this.terminal.send(`${this.#pick([...disturbances, strict ?? 'true'])}; ${text}`), code);
    },
    remembered: async () => {
      const { statusOfFirst } = dialects[this.shell];
      if (!statusOfFirst) return;
      const code = 1 + this.below(9);
      await this.#finishes(this.terminal.send(`sh -c 'exit ${code}' | true`), 0);
      await this.#finishes(this.terminal.send(`(exit ${statusOfFirst})`), code);
      await this.#finishes(this.terminal.send(`true ${code}`), 0);
      await this.#finishes(this.terminal.send('sh -c "exit $_"'), code);
    },
    withoutHooks: () => {
      const { text, code } = this.#command();
      return this.#finishes(this.terminal.send(`${dialects[this.shell].clearsHooks ?? 'true'}; ${text}`), code, true);
    },
    replaced: async () => {
      if (this.shell === 'fish') return;
      this.shell = this.#pick(['bash', 'zsh']);
      await this.#finishes(this.terminal.send(`exec ${this.shell}`), undefined);
    },
    nested: async () => {
      await this.#notDone(this.terminal.send(dialects[this.shell].nested));
      await this.#notDone(this.terminal.send(this.#word()));
      await this.#finishes(this.terminal.send('exit 3'), 3);
    },
    typedAhead: async () => {
      await this.#blocked(5);
      await this.#notDone(this.terminal.type(`${this.#word()}\nsh -c "${this.gate.wait}; exit 6"\n`));
      this.gate.open();
      await this.#notDone(this.terminal.read({ wait_ms: this.below(20) }));
      this.gate.open();
      await this.#finishes(this.terminal.wait(), 6);
    },
    interrupted: async () => {
      await this.#blocked(0);
      await this.#finishes(this.terminal.press('C-c'), 130);
    },
    suspendedJob: async () => {
      await this.#blocked(9);
      const stopped = await this.#call(this.terminal.press('C-z'));
      assert.deepEqual([stopped.wait, stopped.activity], ['finished', 'busy'], stopped.text);
      this.gate.open();
      // fish does not pass on the status of a job that it has resumed.
      await this.#finishes(this.terminal.send(this.shell === 'fish' ? "fg; sh -c 'exit 9'" : 'fg'), 9);
    },
    background: async () => {
      const words = Array.from({ length: 5 }, () => this.#word()).join('; sleep 0.002; ');
      await this.#finishes(this.terminal.send(`setsid -f sh -c "${words}; ${this.gate.wait}"`), 0);
      for (let count = 0; count < 3; count++) assert.equal((await this.steps.plain()).activity, 'busy');
      this.gate.open();
      while ((await this.steps.plain()).activity === 'busy');
      await this.#call(this.terminal.read());
    },
    suspendedServer: async () => {
      await this.#blocked(4);
      await this.#notDone(this.terminal.type(`sh -c "${this.gate.wait}; exit 8"\n`));
      const { pid } = this.terminal.server.client.transport;
      process.kill(pid, 'SIGSTOP');
      this.gate.open();
      await new Promise((resolve) => setTimeout(resolve, this.below(30)));
      process.kill(pid, 'SIGCONT');
      await this.#notDone(this.terminal.read({ wait_ms: this.below(20) }));
      this.gate.open();
      await this.#finishes(this.terminal.wait(), 8);
    },
  };

  async step() {
    const name = this.#pick([...Array(6).fill('plain'), ...Array(8).fill('disturbed'), ...Object.keys(this.steps)]);
    try {
      await this.steps[name]();
      this.#allDelivered(name);
    } catch (error) {
      error.message = `${name}: ${error.message}\n${(await this.terminal.screen()).trimEnd()}`;
      throw error;
    }
  }
}
