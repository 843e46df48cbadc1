// The arguments and replies of jobs and terminals. They are the MCP tools' own, with names in camelCase.

export interface WaitOptions {
  /** Bounds the call, and stops nothing. */
  waitMs?: number;
  /** The wait ends when one of these is printed. */
  until?: string | string[];
  /** Or when the range listens on this TCP port; 0 means any. */
  untilPort?: number;
  /** Or when new output is followed by this much silence. */
  quietMs?: number;
  maxBytes?: number;
}

/** With any of the first three, a read consumes nothing. */
export interface ReadOptions extends WaitOptions {
  offset?: number;
  /** Gives the lines of all that is kept that hold one of these, each after its offset. */
  search?: string | string[];
  /** Gives that many last lines, or last matches. */
  tail?: number;
  /** The wait counts only output, or a listener, that comes after the call. */
  fresh?: boolean;
}

interface Place {
  cwd?: string;
  /** Laid over the app's environment. `null` removes a variable. */
  env?: Record<string, string | null>;
}

export interface JobOptions extends WaitOptions, Place {
  /** Text for the shell. Give this or `argv`. */
  command?: string;
  argv?: string[];
  stdin?: string;
  keepStdin?: boolean;
  background?: boolean;
  timeoutMs?: number;
  graceMs?: number;
  memoryMb?: number;
  label?: string;
}

export interface JobInput extends Pick<WaitOptions, 'waitMs' | 'until' | 'maxBytes'> {
  text?: string;
  close?: boolean;
  /** For the command itself, such as `HUP`. */
  signal?: string;
}

export interface TerminalOptions extends Place, Omit<WaitOptions, 'maxBytes'> {
  /** By default, a shell that can be watched. */
  argv?: string[];
  /** Sent at its first prompt. */
  command?: string;
  label?: string;
  cols?: number;
  rows?: number;
  term?: string;
}

export interface TerminalInput extends WaitOptions {
  text?: string;
  submit?: boolean;
  keys?: string[];
}

export type TerminalSignal = 'interrupt' | 'terminate' | 'kill' | 'suspend' | 'hangup';

export interface ProcessInfo {
  pid: number;
  command: string;
  suspended?: true;
}

export interface ContainerInfo {
  id: string;
  name: string;
  image: string;
  state: 'running' | 'exited' | 'stopped' | 'left' | 'unknown';
  /** Why it was left alone. */
  detail?: string;
  ports?: number[];
}

/** Fields that do not apply are left out. */
interface WorkInfo {
  label?: string;
  exitCode?: number;
  signal?: string;
  reason?: string;
  detail?: string;
  containment?: string;
  /** Set once the range is gone. */
  proof?: 'kernel' | 'observed';
  /** The grace period ran out, so clean-up may have been cut short. */
  forced?: true;
  outOfMemory?: true;
  /** The stop met only what the command had left running. */
  exitedBeforeStop?: true;
  spared?: ProcessInfo[];
  containers?: ContainerInfo[];
  logPath?: string;
  pid?: number;
  ports?: number[];
  processes?: ProcessInfo[];
}

export interface JobInfo extends WorkInfo {
  /** A command that finished within its call has none. */
  jobId?: string;
  state: 'running' | 'stopping' | 'completed' | 'killed' | 'failed' | 'kept';
  unreadInputBytes?: number;
}

export interface TerminalInfo extends WorkInfo {
  terminalId: string;
  state: 'open' | 'exited' | 'closed';
  activity?: 'idle' | 'busy' | 'unknown';
  activityReason?: string;
  cols: number;
  rows: number;
  cursor: { row: number; col: number };
}

export interface Reply {
  /** The whole reply in words, as an MCP host would show it to a model. */
  text: string;
}

export type WaitEnd =
  'finished' | 'matched' | 'listening' | 'uninspectable' | 'input' | 'exited' | 'quiet' | 'output' | 'elapsed';

export interface Excerpt extends Reply {
  output: string;
  nextOffset: number;
  droppedBytes?: number;
  skipped?: { from: number; to: number };
  wait: WaitEnd;
  matchedLine?: string;
  /** How many lines a search has found. */
  matches?: number;
}

export interface JobReply extends JobInfo, Excerpt {
  hint?: string;
}

export interface TerminalReply extends TerminalInfo, Excerpt {
  waitingForInput?: boolean;
  /** Why `terminalOpen` has not sent its command. */
  notSent?: string;
  highlighted?: { row: number; text: string }[];
}

/** @internal The values stay as they are, since `env` has names of the user's. */
export function toSnakeCase(options: object): Record<string, unknown> {
  const entries = Object.entries(options);
  return Object.fromEntries(entries.map(([name, value]) => [name.replace(/[A-Z]/g, '_$&').toLowerCase(), value]));
}

/** @internal */
export function toCamelCase(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toCamelCase);
  if (typeof value !== 'object' || value === null) return value;
  const camel = (name: string): string => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  // A signal is spelt as everywhere in Node.
  const converted = (name: string, field: unknown): unknown =>
    name === 'signal' && typeof field === 'string' ? `SIG${field}` : toCamelCase(field);
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [camel(name), converted(name, field)]));
}
