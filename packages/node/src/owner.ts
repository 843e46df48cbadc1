import type { Connection } from './connection.js';
import { badArgument } from './errors.js';
import { type Environment, Surroundings } from './surroundings.js';
import {
  type JobInfo,
  type JobInput,
  type JobOptions,
  type JobReply,
  type ReadOptions,
  type Reply,
  type TerminalInfo,
  type TerminalInput,
  type TerminalOptions,
  type TerminalReply,
  type TerminalSignal,
  toCamelCase,
  toSnakeCase,
  type WaitEnd,
  type WaitOptions,
} from './tools.js';

/**
 * The jobs and terminals of one chat. Each method is the MCP tool of that name. Aborting `signal` ends a wait
 * and consumes no output; it stops only a foreground `run`.
 */
export class Owner {
  readonly #connect: () => Connection;

  /** @internal */
  constructor(
    connect: () => Connection,
    readonly name: string,
  ) {
    this.#connect = connect;
  }

  /** Any tool or host method by its own name, such as `job_read`, with the arguments as a model wrote them. */
  async call<T = Reply>(method: string, args: object = {}, signal?: AbortSignal): Promise<T> {
    const params: Record<string, unknown> = { ...args, owner: this.name };
    const surroundings = await Surroundings.of(this.#connect(), { signal });
    if (method === 'run' || method === 'terminal_open') {
      const { cwd = '', env } = params;
      if (env && typeof env !== 'object') throw badArgument("'env' must be an object of names and values");
      // The server expands a leading ~, and refuses what is no text.
      if (typeof (cwd ?? '') === 'string' && !/^~($|\/)/.test(cwd as string)) {
        params.cwd = surroundings.path((cwd as string) || undefined);
      }
      params.env = surroundings.environment((env ?? {}) as Environment);
    }
    return toCamelCase(await surroundings.connection.call(method, params, { signal })) as T;
  }

  run(options: JobOptions, signal?: AbortSignal): Promise<JobReply> {
    return this.call('run', toSnakeCase(options), signal);
  }

  jobRead(jobId: string, options: ReadOptions = {}, signal?: AbortSignal): Promise<JobReply> {
    return this.call('job_read', toSnakeCase({ jobId, ...options }), signal);
  }

  jobSend(jobId: string, input: JobInput, signal?: AbortSignal): Promise<JobReply> {
    return this.call('job_send', toSnakeCase({ jobId, ...input }), signal);
  }

  jobWait(
    options: { jobIds?: string[]; all?: boolean; waitMs?: number } = {},
    signal?: AbortSignal,
  ): Promise<Reply & { jobs: JobInfo[]; wait: WaitEnd; services?: string[] }> {
    return this.call('job_wait', toSnakeCase(options), signal);
  }

  jobRestart(jobId: string, options: Omit<WaitOptions, 'maxBytes'> = {}, signal?: AbortSignal): Promise<JobReply> {
    return this.call('job_restart', toSnakeCase({ jobId, ...options }), signal);
  }

  jobStop(
    jobId: string,
    options: { reason?: string; graceMs?: number; waitMs?: number } = {},
  ): Promise<Reply & JobInfo> {
    return this.call('job_stop', toSnakeCase({ jobId, ...options }));
  }

  list(): Promise<Reply & { jobs: JobInfo[]; terminals: TerminalInfo[] }> {
    return this.call('list');
  }

  terminalOpen(options: TerminalOptions = {}, signal?: AbortSignal): Promise<TerminalReply> {
    return this.call('terminal_open', toSnakeCase(options), signal);
  }

  terminalSend(terminalId: string, input: TerminalInput, signal?: AbortSignal): Promise<TerminalReply> {
    return this.call('terminal_send', toSnakeCase({ terminalId, ...input }), signal);
  }

  terminalRead(
    terminalId: string,
    options: ReadOptions & { view?: 'new' | 'screen' | 'scrollback' } = {},
    signal?: AbortSignal,
  ): Promise<TerminalReply> {
    return this.call('terminal_read', toSnakeCase({ terminalId, ...options }), signal);
  }

  terminalResize(terminalId: string, cols: number, rows: number): Promise<Reply & TerminalInfo> {
    return this.call('terminal_resize', { terminal_id: terminalId, cols, rows });
  }

  terminalSignal(terminalId: string, signal: TerminalSignal): Promise<Reply & TerminalInfo> {
    return this.call('terminal_signal', { terminal_id: terminalId, signal });
  }

  terminalClose(terminalId: string): Promise<Reply & TerminalInfo> {
    return this.call('terminal_close', { terminal_id: terminalId });
  }

  /** Stops all this owner's work. Gives the jobs that were in progress. */
  archive(): Promise<{ jobs: JobInfo[] }> {
    return this.call('paddock/archive');
  }
}
