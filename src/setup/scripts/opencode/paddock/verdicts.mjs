// Written by `paddock setup opencode`, which replaces or removes this file.
// Only opencode's bash tool can judge a command by its permissions. So Paddock's starting and typing are an option of
// that tool. Once opencode has passed the command, the call is made here, and the tool's own shell runs nothing.
import { execFile } from 'node:child_process';
import path from 'node:path';

/** @typedef {{ tool?: string } & Record<string, unknown>} Option */
/** @typedef {{ command: string, workdir?: string, paddock?: Option }} BashArguments */
/** @typedef {{ tool: string, arguments: Record<string, unknown> }} Call */
/** @typedef {{ content: { text: string }[], isError?: boolean, _meta?: Record<string, string> }} Reply */
/** @typedef {Reply & { error?: string, lines?: string[], opaque?: string }} Answer */
/** @typedef {string | Record<string, string | Record<string, string>>} Permission */
/** @typedef {{ shell?: string, permission?: Permission, agent?: Record<string, { permission?: Permission }> }} Config */

const moved = ['run', 'job_restart', 'terminal_open', 'terminal_send'];

/** @type {(description: string, type?: string) => object} */
const described = (description, type = 'string') => ({ type, description });
/** @type {(description: string) => object} */
const list = (description) => ({ ...described(description, 'array'), items: { type: 'string' } });

const option = {
  ...described(
    'Has Paddock carry out the command. tool run: as a job, for servers, watchers and long builds. terminal_open: in ' +
      'a real terminal, for prompts, REPLs and editors. terminal_send, job_send: types the command into one of ' +
      'those, and may be empty. job_restart: takes an empty command. The paddock_ tools read, wait for and stop them.',
    'object',
  ),
  required: ['tool'],
  properties: {
    tool: { type: 'string', enum: [...moved, 'job_send'] },
    background: described('run: return at once', 'boolean'),
    keep_stdin: described('run: for job_send', 'boolean'),
    label: described('run, terminal_open: a name that serves as its id'),
    timeout_ms: described('run: stops the work', 'integer'),
    wait_ms: described('(10000) Stops nothing', 'integer'),
    until: list('Return once it prints one of these'),
    until_port: described('Or listens on this port (0: any)', 'integer'),
    terminal_id: described('For terminal_send'),
    submit: described('Press Enter after the command (true)', 'boolean'),
    keys: list('Then these: Enter, Tab, Escape, Up, C-c, F5...'),
    job_id: described('For job_restart, and for job_send, which adds no line end'),
  },
};

/** opencode gives a plugin no schema to add to. */
export const bashSchema = {
  type: 'object',
  required: ['command'],
  properties: {
    command: described('The command to execute'),
    timeout: described('Optional timeout in milliseconds', 'integer'),
    workdir: described("The directory to run the command in, in place of 'cd'. Defaults to the current one"),
    paddock: option,
  },
};

/** @type {(command: string, given: Option, cwd: string) => Call} */
function callFor(command, { tool = 'run', ...rest }, cwd) {
  // A plugin that runs before ours sees only the command, so no other option may hold text for a shell.
  const unknown = Object.keys(rest).find((key) => !(key in option.properties));
  if (unknown)
    throw new Error(`Nothing was started or typed: paddock has no option ${unknown}. Put it in the command.`);
  if (tool.endsWith('_send')) return { tool, arguments: command ? { text: command, ...rest } : rest };
  if (tool === 'job_restart') return { tool, arguments: rest };
  if (!command) return { tool, arguments: { cwd, ...rest } };
  if (tool === 'run') return { tool, arguments: { command, cwd, ...rest } };
  const isWords = /^[\w./-]+( +[\w./:=@,+-]+)*$/.test(command);
  return { tool, arguments: { argv: isWords ? command.split(/ +/) : ['bash', '-c', command], cwd, ...rest } };
}

/** @type {(permission: Permission | undefined) => Record<string, string>} Its rules for commands. The last wins. */
function bashRules(permission) {
  const rules = typeof permission === 'string' ? permission : (permission?.bash ?? permission?.['*'] ?? {});
  return typeof rules === 'string' ? { '*': rules } : rules;
}

/** @type {(config: Config) => void} Hides the tools that have moved, and has opaque input asked about. */
export function addPermissions(config) {
  const holders = [config, ...Object.values(config.agent ?? {})];
  const hasRules = holders.some(({ permission }) => Object.values(bashRules(permission)).some((to) => to !== 'allow'));
  for (const holder of holders) {
    if (holder !== config && !holder.permission) continue;
    const { permission = {} } = holder;
    const rules = bashRules(permission);
    holder.permission = { ...(typeof permission === 'string' ? { '*': permission } : permission) };
    for (const tool of moved) holder.permission[`paddock_${tool}`] = 'deny';
    const mayAllow = Object.keys(rules).length > 0 || holder === config;
    if (!hasRules || !mayAllow || (rules['*'] ?? bashRules(holder.permission['*'])['*']) === 'deny') continue;
    // A pattern of its own, last of all, so that it changes the order of no other rule.
    holder.permission['bash*'] = { 'paddock-input *': 'ask' };
  }
}

export class Verdicts {
  #relay;
  #directory;
  #muzzle;
  /** @type {Map<string, { chat: string, args: BashArguments, option: Option, call: Call, judged: string, reply?: Reply, isOver?: boolean }>} */
  #calls = new Map();
  /** @type {Promise<boolean> | undefined} */
  #muzzleHolds;
  /** @type {string | undefined} */
  shell;

  /**
   * @param {(request: object) => Promise<Answer>} relay
   * @param {string} directory
   * @param {Record<string, string>} startUp
   */
  constructor(relay, directory, startUp) {
    this.#relay = relay;
    this.#directory = directory;
    // With these, bash and zsh end without running their command.
    this.#muzzle = { SHELLOPTS: 'noexec', BASH_ENV: '', ZDOTDIR: startUp.ZDOTDIR ?? '', PADDOCK_RUN_NOTHING: '1' };
  }

  /** @param {string} chat @param {string} ticket @param {string} method @param {object} more */
  async #ask(chat, ticket, method, more = {}) {
    const answer = await this.#relay({ session_id: chat, folder: this.#directory, method, ticket, ...more });
    if (answer.error) throw new Error(`Nothing was started or typed: ${answer.error}.`);
    return answer;
  }

  /** @param {string} chat @param {string} ticket @param {BashArguments} args @param {Option} given */
  async #prepare(chat, ticket, args, given) {
    const base = path.resolve(this.#directory, args.workdir ?? '');
    const call = callFor(args.command, given, base);
    const { lines, opaque } = await this.#ask(chat, ticket, 'question', { ...call, base });
    // In the other order, an open quote or here-document could hide what is opaque.
    const judged = lines ? [...(opaque ? [opaque] : []), ...lines].join('\n') : args.command;
    return { chat, args, option: given, call, judged };
  }

  /** Makes the tool's command say all that the call would start or type. @param {string} chat @param {string} ticket @param {BashArguments} args */
  async before(chat, ticket, args) {
    const entry = await this.#prepare(chat, ticket, args, args.paddock ?? {});
    args.command = entry.judged;
    this.#calls.set(ticket, entry);
  }

  /** Whether the tool's shell is known to run nothing under the muzzle. It is tried, since a system's files could undo it. */
  #tryMuzzle() {
    const chosen = this.shell ?? process.env.SHELL ?? '';
    const usual = process.platform === 'darwin' ? '/bin/zsh' : 'bash';
    const shell = /^$|(fish|nu)$/.test(chosen) ? usual : chosen;
    const options = { env: { ...process.env, ...this.#muzzle }, timeout: 10_000 };
    return new Promise((resolve) =>
      execFile(shell, ['-c', 'exit 7'], options, (error) => resolve(!error)).stdin?.end(),
    );
  }

  /**
   * opencode asks for the shell's environment only once it has passed the command.
   * @param {string} ticket @param {Record<string, string>} env @returns {Promise<Reply | undefined>}
   */
  async passed(ticket, env) {
    const entry = this.#calls.get(ticket);
    if (!entry) return undefined;
    const { chat, args } = entry;
    if (args.command !== entry.judged) {
      Object.assign(entry, await this.#prepare(chat, ticket, args, entry.option));
      if (entry.call.tool !== 'run' || args.command !== entry.judged)
        throw new Error('Nothing was started or typed: another plugin has rewritten the command.');
    }
    entry.reply = await this.#ask(chat, ticket, 'call', entry.call);
    Object.assign(env, this.#muzzle);
    return entry.reply;
  }

  /** An error is the only other way to answer in the shell's place. @param {Reply} reply */
  async stopShellIfNeedBe(reply) {
    this.#muzzleHolds ??= this.#tryMuzzle();
    if (reply.isError || !(await this.#muzzleHolds)) throw new Error(reply.content[0].text);
  }

  /** @param {string} ticket @param {{ output: string, metadata: object }} result */
  after(ticket, result) {
    const text = this.#calls.get(ticket)?.reply?.content[0].text;
    this.#calls.delete(ticket);
    if (text !== undefined) Object.assign(result, { output: text, metadata: { output: text, truncated: false } });
  }

  /** The chat's turn is over, so a call that still waits has been interrupted. @param {string} chat */
  endTurn(chat) {
    for (const [ticket, entry] of this.#calls) {
      if (entry.chat !== chat) continue;
      // It stays until the next turn's end, or opencode might yet take it for a plain command.
      if (entry.isOver) this.#calls.delete(ticket);
      entry.isOver = true;
      if (!entry.reply) this.#ask(chat, ticket, 'cancel').catch(() => {});
    }
  }
}
