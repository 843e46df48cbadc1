// Written by `paddock setup claude`, which replaces or removes this file.
// Only Claude Code can start a program in its sandbox. So where it has one, it is asked to start a second Paddock
// server in there, and this is that server's client.

/** @typedef {{ exit?: object, stream?: string, text?: string }} Piece */
/**
 * @typedef {object} Host Claude Code, as it is at one call.
 * @property {string} chat
 * @property {string} folder
 * @property {boolean} wantsSandbox
 * @property {string} policy It changes when the sandbox's settings do.
 * @property {string | undefined} runtimeFolder
 * @property {(argv: string[]) => Promise<{ token: object }>} open
 * @property {(token: object, text: string) => Promise<void>} send
 * @property {(token: object) => Promise<Piece>} read
 * @property {(text: string) => Promise<unknown>} wake
 */
/** @typedef {{ job_id?: string, terminal_id?: string, label?: string, state?: string, exit_code?: number, owner?: string }} Work */
/** @typedef {Work & { jobs?: Work[], finished_jobs?: Work[] }} Fields */
/** @typedef {{ content: { type: string, text: string }[], isError?: boolean, structuredContent?: Fields, _meta?: Record<string, string> }} Reply */
/** @typedef {{ name: string, input: Record<string, unknown>, acts: boolean, signal?: AbortSignal }} Call */
/** @typedef {{ deny?: string, result?: unknown, text?: string }} Outcome */

/** @type {(work: Work) => boolean} */
const isInProgress = ({ state }) => state === 'running' || state === 'stopping';

class Server {
  #host;
  #token;
  #calls = 0;
  /** @type {Map<number, (reply: Reply) => void>} */
  #waiting = new Map();
  /** @type {Set<string>} Those of its work, and their labels. */
  ids = new Set();
  /** @type {Map<string, Record<string, unknown>>} The input of the call that began each job, by id. */
  starts = new Map();
  /** Why it has ended. */
  end = '';

  /** @param {Host} host @param {object} token @param {(job: Work) => void} onSettled */
  constructor(host, token, onSettled) {
    this.#host = host;
    this.#token = token;
    this.policy = host.policy;
    this.#listen(onSettled)
      .catch(String)
      .then((why) => {
        this.end = `Paddock's server in the sandbox has ended, or could not start there. Use Bash. ${why}`;
        for (const answer of this.#waiting.values()) answer(Server.#failure(this.end));
      });
    const capabilities = { experimental: { paddock: {} } };
    this.ask('initialize', { protocolVersion: '2025-06-18', capabilities, clientInfo: { name: 'paddock' } });
  }

  /** @param {string} text @returns {Reply} */
  static #failure(text) {
    return { isError: true, content: [{ type: 'text', text }] };
  }

  /** Resolves to its last words. @param {(job: Work) => void} onSettled */
  async #listen(onSettled) {
    let [unread, complaint] = ['', ''];
    for (let piece = await this.#host.read(this.#token); !piece.exit; piece = await this.#host.read(this.#token)) {
      if (piece.stream !== 'stdout') {
        complaint = piece.text ?? '';
        continue;
      }
      const lines = (unread + piece.text).split('\n');
      unread = lines.pop() ?? '';
      for (const { id, result, error, method, params } of lines.map((line) => JSON.parse(line))) {
        if (method === 'paddock/job/settled') onSettled(params);
        this.#waiting.get(id)?.(result ?? Server.#failure(error.message));
      }
    }
    return complaint;
  }

  /** @param {object} message */
  #send(message) {
    // If it has ended, the reader says so.
    this.#host.send(this.#token, `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).catch(() => {});
  }

  /** @param {string} method @param {object} params @param {AbortSignal} [signal] @returns {Promise<Reply>} */
  async ask(method, params, signal) {
    if (this.end) return Server.#failure(this.end);
    const id = ++this.#calls;
    /** @type {Promise<Reply>} */
    const answered = new Promise((resolve) => this.#waiting.set(id, resolve));
    const cancel = () => {
      this.#send({ method: 'notifications/cancelled', params: { requestId: id } });
      this.#waiting.get(id)?.(Server.#failure('cancelled'));
    };
    signal?.addEventListener('abort', cancel);
    this.#send({ id, method, params });
    const reply = await answered;
    signal?.removeEventListener('abort', cancel);
    this.#waiting.delete(id);
    return reply;
  }
}

export class Sandboxes {
  #program;
  /** @type {Server[]} A change of the sandbox's settings needs a new one. The earlier ones keep their work. */
  #servers = [];
  /** @type {Promise<unknown>} So that calls which come together share a server. */
  #entering = Promise.resolve();
  /** @type {Host | undefined} */
  #host;
  /** @type {Map<string, Work | undefined>} The jobs whose end the model has yet to hear of, and that end. */
  #untold = new Map();
  #isBusy = false;

  /** @param {string} program */
  constructor(program) {
    this.#program = program;
  }

  /** Nothing if Bash has no sandbox either. @param {Host} host @returns {Promise<Server | undefined>} */
  async #enter(host) {
    this.#servers = this.#servers.filter(({ end }) => !end);
    const present = this.#servers.find(({ policy }) => policy === host.policy);
    if (present) return present;
    const line = 'XDG_RUNTIME_DIR=$TMPDIR exec "$0" mcp --no-control --structured';
    const opened = await host.open(['/bin/sh', '-c', line, this.#program]).catch((error) => {
      if (host.wantsSandbox && !/sandbox is off or not available/.test(String(error))) throw error;
    });
    if (!opened) return undefined;
    const server = new Server(host, opened.token, (job) => {
      if (job.job_id && this.#untold.has(job.job_id)) this.#untold.set(job.job_id, job);
      this.#tell();
    });
    this.#servers.push(server);
    return server;
  }

  /** @param {Host} host @param {Server} server @param {Call} call */
  async #call(host, server, { name, input, signal }) {
    const _meta = { 'paddock/owner': host.chat };
    const reply = await server.ask('tools/call', { name, arguments: input, _meta }, signal);
    const fields = reply.structuredContent ?? {};
    if (['run', 'job_restart', 'terminal_open'].includes(name)) {
      for (const key of [fields.job_id, fields.terminal_id, fields.label]) if (key) server.ids.add(key);
      const start = name === 'job_restart' ? server.starts.get(String(input.job_id)) : input;
      if (fields.job_id && start) server.starts.set(fields.job_id, start);
    }
    if (reply._meta?.['paddock/job']) this.#untold.set(reply._meta['paddock/job'], undefined);
    for (const job of [fields, ...(fields.jobs ?? []), ...(fields.finished_jobs ?? [])]) {
      if (job.state && !isInProgress(job)) this.#untold.delete(job.job_id ?? '');
    }
    return reply.isError ? { deny: reply.content[0].text } : { result: reply.content, text: reply.content[0].text };
  }

  /** @param {string} id */
  #homeOf(id) {
    return this.#servers.findLast(({ ids }) => ids.has(id));
  }

  /**
   * The server outside knows nothing of a job in here, so a restart is put to it as the call that began the job.
   * `job` is the id of the one that was judged, since its label may come to name another.
   * @param {string} tool @param {Record<string, unknown>} input
   */
  asJudged(tool, input) {
    const named = String(input.job_id);
    const starts = (tool === 'job_restart' && this.#homeOf(named)?.starts) || new Map();
    const labelled = [...starts.keys()].filter((id) => starts.get(id).label === named);
    const inProgress = labelled.filter((id) => this.#untold.has(id) && !this.#untold.get(id));
    const job = starts.has(named) ? named : (inProgress.at(-1) ?? labelled.at(-1));
    if (!job || (job !== named && inProgress.length > 1)) return { tool, arguments: input };
    const { XDG_RUNTIME_DIR: _ours, ...env } = Object(starts.get(job).env);
    const { command, argv, cwd, stdin, keep_stdin } = starts.get(job);
    return { job, tool: 'run', arguments: { command, argv, cwd, env, stdin, keep_stdin } };
  }

  /** Those that have a job in progress. */
  #busyServers() {
    return this.#servers.filter(({ ids }) => [...this.#untold].some(([id, end]) => !end && ids.has(id)));
  }

  /**
   * Makes the call wherever its work is, or should be.
   * @param {Host} host @param {Call} call @param {() => Promise<Outcome>} outside @returns {Promise<Outcome>}
   */
  async route(host, call, outside) {
    this.#host = host;
    const { name, input } = call;
    const ids = [input.job_id ?? input.terminal_id ?? input.job_ids ?? []].flat().map(String);
    const homes = [...new Set(ids.map((id) => this.#homeOf(id)))];
    /** @type {(server: Server | undefined, made?: Call) => Promise<Outcome>} */
    const callAt = async (server, made = call) => {
      if (!server) return outside();
      const { text: _text, ...outcome } = await this.#call(host, server, made);
      return outcome;
    };

    if (name === 'job_restart' && homes[0] && !(call.acts && homes[0].starts.has(ids[0])))
      return { deny: `${ids[0]} does not name exactly one job. Give the job's id.` };
    if (call.acts) {
      const entered = this.#entering.then(() => this.#enter(host));
      this.#entering = entered.catch(() => {});
      const server = await entered;
      if (ids.length > 0 && server && homes[0] !== server)
        return { deny: `${ids[0]} was not started in the sandbox that applies now, so it takes no input.` };
      if (ids.length > 0 || !server) return callAt(homes[0]);
      const env = { XDG_RUNTIME_DIR: host.runtimeFolder ?? null, ...Object(input.env) };
      return callAt(server, { ...call, input: { cwd: host.folder, ...input, env } });
    }
    if (name === 'list' && this.#servers.length > 0) {
      const parts = [`Outside the sandbox:\n${(await outside()).text}`];
      for (const server of this.#servers) parts.push(`In the sandbox:\n${(await this.#call(host, server, call)).text}`);
      return { result: [{ type: 'text', text: parts.join('\n') }] };
    }
    const places = name === 'job_wait' && ids.length === 0 ? this.#busyServers() : homes;
    if (places.length > 1) return { deny: 'These jobs are not all in one sandbox. Name them, in a call for each.' };
    return callAt(places[0]);
  }

  /** A busy model may yet learn of an end from a tool, and then needs no message. */
  #tell() {
    for (const [id, end] of this.#isBusy ? [] : this.#untold) {
      if (!end) continue;
      this.#untold.delete(id);
      const state = `${end.state}${end.exit_code === undefined ? '' : `, exit ${end.exit_code}`}`;
      this.#host?.wake(`Paddock's job ${id} has ended: ${state}. job_read has its output.`).catch(() => {});
    }
  }

  beginTurn() {
    this.#isBusy = true;
  }

  endTurn() {
    this.#isBusy = false;
    this.#tell();
  }

  closeChat() {
    this.#untold.clear();
    for (const server of this.#servers) server.ask('paddock/archive', { owner: this.#host?.chat });
  }
}
