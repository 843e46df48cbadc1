import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { parse } from 'node:path';
import { abortError, ignore, onAbort, PaddockError } from './errors.js';
import { beginsAsFrames, FrameReader, type FrameType, frameHeader } from './frames.js';

export type Fields = Record<string, unknown>;

export interface Hello {
  protocol: number;
  system: 'posix' | 'windows';
  pid: number;
  parent: number;
  inherit: boolean;
}

/** Our end of a channel. After `end` or `fail` it hears nothing more. */
export interface ChannelEnd {
  data?(bytes: Buffer): void;
  credit?(bytes: number): void;
  end(): void;
  fail(error: Error): void;
}

/** Hears the notifications about one process or terminal. */
export interface Subscriber {
  notify(method: string, fields: Fields): void;
  fail(error: Error): void;
}

interface Message {
  id?: number;
  method?: string;
  params?: Fields;
  result?: unknown;
  error?: { message: string; data?: { code: string; errno?: string } };
}

interface Waiter<T> {
  resolve(value: T): void;
  reject(error: Error): void;
}

/** One `paddock serve`, from its start to its end. It keeps the app alive only while something holds it. */
export class Connection {
  /** What the server began with. */
  readonly environment: NodeJS.ProcessEnv = { ...process.env };
  readonly hello: Promise<Hello>;
  /** Resolves once the server has gone. */
  readonly closed: Promise<void>;
  /** By a process's number or a terminal's id. */
  readonly subscribers = new Map<number | string, Subscriber>();

  readonly #server: ChildProcess;
  readonly #input: Socket;
  readonly #output: Socket;
  readonly #calls = new Map<number, Waiter<unknown>>();
  readonly #channels = new Map<number, ChannelEnd>();
  #greeting!: Waiter<Hello>;
  #lastNumber = 0;
  #holds = 0;
  #retired = false;
  #trouble?: string;
  #loss?: PaddockError;

  constructor(
    [program, ...args]: readonly [string, ...string[]],
    private readonly whose: 'ours' | 'given',
    private readonly onEvent: (method: string, fields: Fields) => void,
  ) {
    const posix = process.platform !== 'win32';
    const passesStreams = posix && !process.versions.bun && !process.versions.deno;
    // In a session of its own, it leaves Ctrl-C to the app. The last three are for the stream mode `inherit`.
    this.#server = spawn(program, args, {
      // In the root, our own server keeps no folder of the app's from being removed or unmounted.
      cwd: whose === 'ours' ? parse(process.execPath).root : undefined,
      env: this.environment,
      stdio: ['pipe', 'pipe', 'inherit', ...(passesStreams ? [0, 1, 2] : [])],
      detached: posix,
      windowsHide: true,
    });
    this.#server.on('error', (error) => {
      this.#trouble = `could not be started (${error.message})`;
    });
    // Out of descriptors, Node gives it no streams.
    if (!this.#server.stdin) throw new PaddockError(`${program} could not be started: too many open files`, 'EMFILE');
    this.#input = (this.#server.stdin as Socket).on('error', ignore);
    this.#output = (this.#server.stdout as Socket).on('error', ignore);
    this.hello = new Promise((resolve, reject) => {
      this.#greeting = { resolve, reject };
    });
    this.hello.catch(ignore);
    this.closed = new Promise((resolve) => {
      this.#server.on('close', (code, signal) => {
        this.#onClose(`${program} ${this.#trouble ?? (signal ? `was killed by ${signal}` : `exited with ${code}`)}`);
        resolve();
      });
    });
    this.#read();
    this.#input.unref?.(); // Bun's pipes lack it.
    this.#keepAlive(false);
  }

  /** False once it is known that a new call could not reach the server. */
  get usable(): boolean {
    return this.#input.writable && this.#output.readable;
  }

  /** Whether the server shares our files, and began with our environment. */
  isLocal(hello: Hello): boolean {
    return this.whose === 'ours' || (hello.pid === this.#server.pid && hello.parent === process.pid);
  }

  /** For a process, a channel or a call. It wraps round only after four billion. */
  nextNumber(): number {
    this.#lastNumber = (this.#lastNumber % 0xffffffff) + 1;
    return this.#lastNumber;
  }

  /** Keeps the app alive until the function that this returns is first called. */
  hold(): () => void {
    if (this.#holds++ === 0) this.#keepAlive(true);
    let held = true;
    return () => {
      if (held && --this.#holds === 0) this.#keepAlive(false);
      if (this.#retired) this.retire();
      held = false;
    };
  }

  async holding<T>(work: Promise<T>): Promise<T> {
    const release = this.hold();
    try {
      return await work;
    } finally {
      release();
    }
  }

  /**
   * A request is sent once, whatever becomes of it. `onAnswer` runs before any later frame is read.
   * With `signal`, a call that is cancelled too late still gives its answer, which may carry output.
   * If `overdue` rejects, so does the call, and its answer is not awaited.
   */
  async call<T>(
    method: string,
    params: object,
    more: { signal?: AbortSignal; overdue?: Promise<never>; onAnswer?(answer: T): void } = {},
  ) {
    const { signal, overdue, onAnswer } = more;
    if (this.#loss) throw this.#loss;
    if (signal?.aborted) throw abortError(signal);
    const id = this.nextNumber();
    this.#sendMessage({ id, method, params });
    const answer = new Promise<T>((resolve, reject) => {
      const onResult = (result: unknown): void => {
        onAnswer?.(result as T);
        resolve(result as T);
      };
      this.#calls.set(id, { resolve: onResult, reject });
    });
    const stopListening = onAbort(signal, () => {
      this.#sendMessage({ method: 'notifications/cancelled', params: { requestId: id } });
    });
    try {
      return await this.holding(overdue ? Promise.race([answer, overdue]) : answer);
    } catch (error) {
      throw signal && error instanceof PaddockError && error.code === 'cancelled' ? abortError(signal) : error;
    } finally {
      stopListening();
    }
  }

  openChannel(end: ChannelEnd): number {
    const channel = this.nextNumber();
    this.#channels.set(channel, end);
    return channel;
  }

  /** Tells the server, unless it has closed the channel itself. */
  closeChannel(channel: number): void {
    if (this.#channels.delete(channel)) this.send('E', channel, 0);
  }

  send(type: FrameType, channel: number, amount: number, body?: Uint8Array): void {
    // One piece, and a copy: the caller may reuse its buffer.
    const header = frameHeader(type, channel, amount);
    if (this.#input.writable) this.#input.write(body ? Buffer.concat([header, body]) : header);
  }

  /** Ends the server once its calls, processes and terminals are over. */
  retire(): void {
    this.#retired = true;
    // Later, since a call lets go between its greeting and its request.
    setImmediate(() => {
      if (this.#holds + this.subscribers.size + this.#channels.size === 0) this.#input.end();
    });
  }

  /** The server ends all its ranges, and exits. */
  close(): Promise<void> {
    this.#input.end();
    return this.holding(this.closed);
  }

  #sendMessage(message: object): void {
    const body = Buffer.from(JSON.stringify({ jsonrpc: '2.0', ...message }, wellFormed));
    this.send('M', 0, body.length, body);
  }

  #keepAlive(alive: boolean): void {
    for (const handle of [this.#server, this.#output]) handle[alive ? 'ref' : 'unref']?.();
  }

  #read(): void {
    const frames = new FrameReader({
      message: guarded((text) => this.#onMessage(JSON.parse(text) as Message)),
      data: guarded((channel, bytes) => this.#channels.get(channel)?.data?.(bytes)),
      credit: guarded((channel, bytes) => this.#channels.get(channel)?.credit?.(bytes)),
      end: guarded((channel) => take(this.#channels, channel)?.end()),
    });
    this.#output.once('data', (first: Buffer) => {
      if (beginsAsFrames(first)) {
        this.#output.on('data', (bytes: Buffer) => frames.feed(bytes));
        frames.feed(first);
      } else {
        this.#giveUp(`is not 'paddock serve': it printed ${JSON.stringify(first.subarray(0, 200).toString())}`);
      }
    });
  }

  #giveUp(trouble: string): void {
    this.#trouble = trouble;
    this.#input.destroy();
    this.#output.destroy();
    this.#server.kill('SIGKILL');
  }

  #onMessage({ id, method, params = {}, result, error }: Message): void {
    if (method === undefined) {
      const call = take(this.#calls, id ?? 0);
      if (error) call?.reject(new PaddockError(error.message, error.data?.errno ?? error.data?.code ?? 'refused'));
      else call?.resolve(result);
    } else if (method === 'hello') {
      if (params.protocol === 1) this.#greeting.resolve(params as unknown as Hello);
      else this.#giveUp(`speaks version ${params.protocol} of the protocol, and this package version 1`);
    } else if (method === 'fault') {
      this.#trouble = `gave up: ${params.text}`;
    } else {
      this.subscribers.get((params.id ?? params.terminal_id) as number | string)?.notify(method, params);
      this.onEvent(method, params);
    }
  }

  #onClose(how: string): void {
    const loss = new PaddockError(`Paddock's server is gone: ${how}`, 'server_lost');
    this.#loss = loss;
    this.#greeting.reject(loss);
    for (const call of this.#calls.values()) call.reject(loss);
    for (const listener of [...this.#channels.values(), ...this.subscribers.values()]) listener.fail(loss);
    for (const map of [this.#calls, this.#channels, this.subscribers]) map.clear();
  }
}

/** An app's listener that throws must not lose the frames that follow, which may be another command's. */
function guarded<Arguments extends unknown[]>(handler: (...args: Arguments) => void): (...args: Arguments) => void {
  return (...args) => {
    try {
      handler(...args);
    } catch (error) {
      process.nextTick(() => {
        throw error;
      });
    }
  };
}

/** Half a surrogate pair becomes U+FFFD, as it does in `child_process`. */
function wellFormed(_name: string, value: unknown): unknown {
  return typeof value === 'string' ? value.toWellFormed() : value;
}

function take<T>(map: Map<number, T>, key: number): T | undefined {
  const value = map.get(key);
  map.delete(key);
  return value;
}
