// node-pty's `spawn`, for a program whose whole range ends with it or with the app.
import childProcess from 'node:child_process';
import { EventEmitter } from 'node:events';
import { closeSync, constants, openSync } from 'node:fs';
import { badArgument, ignore, PaddockError } from './errors.js';
import { askProgram } from './helper.js';
import { signalNumber } from './hooks.js';
import { programPath } from './program.js';
import { Master } from './pty-master.js';
import { type Grant, inNewRange, noteEnded, noteSignal } from './warden.js';

export interface IPtyForkOptions {
  /** Seen inside as `TERM`. */
  name?: string;
  cols?: number;
  rows?: number;
  cwd?: string;
  env?: Record<string, string | undefined>;
  /** `'utf8'` by default. With `null`, data comes as Buffers. */
  encoding?: string | null;
  /** A write of exactly `flowControlPause` (XOFF) or `flowControlResume` (XON) pauses or resumes the output. */
  handleFlowControl?: boolean;
  flowControlPause?: string;
  flowControlResume?: string;
  uid?: number;
  gid?: number;
}
export type IBasePtyForkOptions = Omit<IPtyForkOptions, 'uid' | 'gid'>;
export type IWindowsPtyForkOptions = IBasePtyForkOptions;

export interface IDisposable {
  dispose(): void;
}
export type IEvent<T> = (listener: (event: T) => unknown) => IDisposable;

export interface IPty {
  readonly pid: number;
  readonly cols: number;
  readonly rows: number;
  /** The program that is in the foreground. */
  readonly process: string;
  handleFlowControl: boolean;
  readonly onData: IEvent<string>;
  /** Comes after all the output. `signal` is 0 if none ended the program. */
  readonly onExit: IEvent<{ exitCode: number; signal?: number }>;
  resize(cols: number, rows: number): void;
  /** Does nothing here, as in node-pty outside Windows. */
  clear(): void;
  write(data: string | Buffer): void;
  /** Signals the program, by default with SIGHUP. If that ends it, the rest of its range is stopped. */
  kill(signal?: string): void;
  pause(): void;
  resume(): void;
}

/** These describe the app's own terminal. */
const outerTerminal = ['TMUX', 'TMUX_PANE', 'STY', 'WINDOW', 'WINDOWID', 'TERMCAP', 'COLUMNS', 'LINES'];

function environmentFor({ env: given, name }: IPtyForkOptions, cwd: string): NodeJS.ProcessEnv {
  const env = given || process.env;
  const copy: NodeJS.ProcessEnv = { ...env, PWD: cwd, TERM: name || env.TERM || 'xterm' };
  if (env === process.env) for (const variable of outerTerminal) delete copy[variable];
  return copy;
}

class Pty extends EventEmitter implements IPty {
  pid = 0;
  cols = 0;
  rows = 0;
  handleFlowControl: boolean;
  /** The path of the program's end of the terminal. */
  readonly ptsName: string;
  readonly onData: IEvent<string> = (listener) => this.#listen('data', listener);
  readonly onExit: IPty['onExit'] = (listener) =>
    this.#listen('exit', (exitCode: number, signal: number) => listener({ exitCode, signal }));

  readonly #file: string;
  readonly #options: IPtyForkOptions;
  readonly #master: Master;
  readonly #grant: Grant;
  #hasExited = false;

  constructor(file: string, args: string[], options: IPtyForkOptions) {
    super();
    const { encoding = 'utf8', uid = '', gid = '' } = options;
    const cwd = options.cwd || process.cwd();
    this.#file = file;
    this.#options = options;
    this.handleFlowControl = Boolean(options.handleFlowControl);
    this.#master = new Master(encoding as BufferEncoding | null, (data) => this.emit('data', data));
    let slave: number | undefined;
    try {
      this.ptsName = askProgram(['unlock', String(encoding)], this.#master.descriptor);
      const theirs = openSync(this.ptsName, constants.O_RDWR | constants.O_NOCTTY);
      slave = theirs;
      this.resize(options.cols || 80, options.rows || 24);
      const env = environmentFor(options, cwd);
      const words = ['app', 'become', cwd, String(uid), String(gid), file, ...args];
      this.#grant = inNewRange(({ stamp }) => {
        if (stamp) env.PADDOCK_RANGES = stamp(env.PADDOCK_RANGES);
        const child = childProcess.spawn(programPath(), words, {
          env,
          stdio: [theirs, theirs, theirs],
          detached: true,
        });
        child.on('error', ignore);
        if (!child.pid) throw new PaddockError('a process could not be started for the terminal', 'system');
        child.on('exit', (code, signal) => this.#finish(theirs, code ?? 0, signal ? signalNumber(signal) : 0));
        this.pid = child.pid;
        return child.pid;
      });
    } catch (error) {
      if (slave !== undefined) closeSync(slave);
      this.#master.close();
      throw error;
    }
    this.#master.read();
  }

  get process(): string {
    return (this.#master.isOpen && askProgram(['foreground'], this.#master.descriptor)) || this.#file;
  }

  write(data: string | Buffer): void {
    const { flowControlPause = '\x13', flowControlResume = '\x11' } = this.#options;
    if (this.handleFlowControl && data === flowControlPause) this.pause();
    else if (this.handleFlowControl && data === flowControlResume) this.resume();
    else this.#master.write(data);
  }

  resize(cols: number, rows: number): void {
    if (![cols, rows].every((size) => size > 0 && Number.isFinite(size)))
      throw badArgument('resizing must be done using positive cols and rows');
    if (this.#master.isOpen) askProgram(['resize', Math.trunc(cols), Math.trunc(rows)], this.#master.descriptor);
    [this.cols, this.rows] = [cols, rows];
  }

  clear(): void {}

  kill(signal = 'SIGHUP'): void {
    if (this.#hasExited) {
      noteEnded(this.#grant);
      return;
    }
    if (!signalNumber(signal)) return;
    process.kill(this.pid, signalNumber(signal));
    noteSignal(this.pid, signalNumber(signal));
  }

  /** Hangs the terminal up. */
  destroy(): void {
    this.#master.close();
    this.kill();
  }

  pause(): void {
    this.#master.pause(true);
  }

  resume(): void {
    this.#master.pause(false);
  }

  #listen<Args extends unknown[]>(event: string, listener: (...args: Args) => unknown): IDisposable {
    const own = (...args: unknown[]): unknown => listener(...(args as Args));
    this.on(event, own);
    return { dispose: () => void this.off(event, own) };
  }

  /** We hold the program's end until now, since Node may lose the last output of a terminal that hangs up. */
  #finish(slave: number, exitCode: number, signal: number): void {
    this.#hasExited = true;
    try {
      this.#master.drain();
    } finally {
      this.#master.close();
      closeSync(slave);
    }
    this.emit('exit', exitCode, signal);
  }
}

/** A program that cannot be started says why on the terminal, and exits with 1. */
export function spawn(file = 'sh', args: string[] | string = [], options: IPtyForkOptions = {}): IPty {
  if (process.platform === 'win32') {
    throw new PaddockError(
      "paddock-runtime/pty does not work on Windows. Use node-pty with 'paddock-runtime/register', or spawnTerminal",
      'refused',
    );
  }
  if (typeof args === 'string') throw badArgument('args as a string is not supported on unix.');
  return new Pty(file, args ?? [], options ?? {});
}
