// The options of `run` and `spawn`, and what they become in the protocol.
import { constants } from 'node:os';
import { fileURLToPath } from 'node:url';
import { badArgument } from './errors.js';
import type { Environment, Surroundings } from './surroundings.js';

/** A program and its arguments. A string is a program alone, or with `shell` a command line. */
export type Command = string | readonly string[];
export type Signal = NodeJS.Signals | number;

export type InputMode = 'pipe' | 'inherit' | 'ignore' | 0 | { file: string | URL };
export type OutputMode =
  | 'pipe'
  | 'inherit'
  | 'ignore'
  | { file: string | URL; append?: boolean }
  /** Only the newest so many bytes, delivered at the end. The command never waits. */
  | { collect: number };

export interface SpawnOptions {
  cwd?: string | URL;
  /** The whole environment, as for `child_process`, unless `extendEnv` is set. */
  env?: Environment;
  extendEnv?: boolean;
  /** `true` is `/bin/sh`, or `cmd.exe`. */
  shell?: boolean | string;
  stdin?: InputMode;
  stdout?: OutputMode | 1;
  /** `'stdout'` merges it with that, so that their order holds. */
  stderr?: OutputMode | 2 | 'stdout';
  /** The three above at once. */
  stdio?: 'pipe' | 'inherit' | 'ignore' | [InputMode?, (OutputMode | 1)?, (OutputMode | 2 | 'stdout')?];
  /** Milliseconds after which the whole range is stopped. */
  timeout?: number;
  /** Aborting it stops the whole range. */
  signal?: AbortSignal;
  /** What a stop asks with: `SIGTERM`. */
  killSignal?: Signal;
  /** Milliseconds that a stop waits between asking and killing: 3000. */
  grace?: number;
  /** Caps on the whole range. One that the machine cannot enforce fails the start. */
  memoryBytes?: number;
  maxProcesses?: number;
  /** A command never gets a window. */
  windowsHide?: boolean;
}

export interface RunOptions extends SpawnOptions {
  input?: string | Uint8Array;
  /** `'utf8'` by default. `'buffer'` or `null` gives Buffers. */
  encoding?: BufferEncoding | 'buffer' | null;
  /** More bytes than this on one stream stop the range, and the call rejects. 100 MB by default. */
  maxBuffer?: number;
  /** Milliseconds that what the command leaves has to end by itself: 100. `Infinity` waits for all of it. */
  linger?: number;
}

export const spawnOptionNames: readonly (keyof SpawnOptions)[] = [
  'cwd',
  'env',
  'extendEnv',
  'shell',
  'stdin',
  'stdout',
  'stderr',
  'stdio',
  'timeout',
  'signal',
  'killSignal',
  'grace',
  'memoryBytes',
  'maxProcesses',
  'windowsHide',
];

/** An option that is switched off asks for nothing, whether we know it or not. */
export function refuseUnknown(options: object, known: readonly string[]): void {
  if (Array.isArray(options)) throw badArgument("give the program and its arguments as one array: ['git', 'status']");
  for (const [name, value] of Object.entries(options)) {
    if (value !== undefined && value !== null && value !== false && !known.includes(name)) {
      throw badArgument(`Paddock cannot honour the option '${name}'. The options here are ${known.join(', ')}`);
    }
  }
}

export function words(command: Command): string[] {
  const argv = typeof command === 'string' ? [command] : command;
  if (!Array.isArray(argv) || !argv[0] || argv.some((word) => typeof word !== 'string')) {
    throw badArgument('a command is an array of strings: the program, then its arguments');
  }
  if (argv.some((word) => word.includes('\0'))) throw badArgument('a command cannot hold a NUL character');
  return [...argv];
}

export function pathOf(path: string | URL): string;
export function pathOf(path: string | URL | undefined): string | undefined;
export function pathOf(path: string | URL | undefined): string | undefined {
  return path instanceof URL ? fileURLToPath(path) : path;
}

/** By name, since numbers differ between machines. */
export function signalName(signal: Signal): string {
  const known = Object.entries(constants.signals).find((entry) => entry.includes(signal));
  if (known) return known[0];
  throw Object.assign(new TypeError(`Unknown signal: ${signal}`), { code: 'ERR_UNKNOWN_SIGNAL' });
}

export function milliseconds(name: string, value: number | undefined): number | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value !== 'number' || !(value >= 0)) throw badArgument(`'${name}' must be 0 or more milliseconds`);
  return Math.min(Math.ceil(value), Number.MAX_SAFE_INTEGER);
}

function program(argv: string[], shell: SpawnOptions['shell'], system: 'posix' | 'windows'): object {
  if (!shell) return { argv };
  if (shell === true && system === 'windows') return { script: argv.join(' ') };
  if (shell !== true && /(^|\\)cmd(\.exe)?$/i.test(shell)) return { script: argv.join(' ') };
  return { argv: [shell === true ? '/bin/sh' : shell, '-c', argv.join(' ')] };
}

/** All of a start's arguments but its id and its streams. */
export function commandArguments(argv: string[], options: SpawnOptions, surroundings: Surroundings): object {
  return {
    ...program(argv, options.shell, surroundings.hello.system),
    ...surroundings.forChild(pathOf(options.cwd), options.env, options.extendEnv),
    timeout_ms: milliseconds('timeout', options.timeout) || undefined,
    grace_ms: milliseconds('grace', options.grace),
    stop_signal: options.killSignal && options.killSignal !== 'SIGTERM' ? signalName(options.killSignal) : undefined,
    memory_bytes: options.memoryBytes,
    max_processes: options.maxProcesses,
  };
}
