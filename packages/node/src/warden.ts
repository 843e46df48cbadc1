// The app's side of its warden. src/warden/desk.hpp describes what they say to each other.
import { closeSync, constants, openSync, readlinkSync, readSync, writeSync } from 'node:fs';
import { basename } from 'node:path';
import { PaddockError } from './errors.js';
import { askProgram } from './helper.js';

/** @internal Leave to spawn one child. */
export interface Grant {
  token: string;
  /** Adds the token to a child's `PADDOCK_RANGES`. Not set where the child inherits a mark, and needs none. */
  stamp?(ranges: string | undefined): string;
}

/** One thread's connection. Each of its calls blocks for a moment. */
class Line {
  readonly #orders: number;
  readonly #grants: number;
  readonly #receipts: number;
  readonly thread = threadNumber();

  constructor(folder: string) {
    // With a reader of our own, a warden that has died costs no signal.
    this.#orders = openSync(`${folder}/orders`, constants.O_RDWR | constants.O_NONBLOCK);
    this.#grants = openToRead(`${folder}/grants`);
    this.#receipts = openToRead(`${folder}/receipts`);
  }

  /** False if the pipe is full, as it can be only without a warden. */
  tell(order: string): boolean {
    try {
      return writeSync(this.#orders, `${order}\n`) > 0;
    } catch {
      return false;
    }
  }

  /** False if the warden has died. */
  confirm(order: string): boolean {
    return this.tell(order) && read(this.#receipts, 1) !== '';
  }

  grant(): Grant | undefined {
    const answer = this.tell(`mark ${this.thread}`) ? read(this.#grants, 21) : '';
    if (!answer) return undefined;
    const token = String(BigInt(answer.slice(1)));
    return answer[0] === 'm' ? { token } : { token, stamp: (ranges) => (ranges ? `${ranges}:${token}` : token) };
  }

  close(): void {
    for (const descriptor of [this.#orders, this.#grants, this.#receipts]) closeSync(descriptor);
  }
}

function threadNumber(): string {
  try {
    return basename(readlinkSync('/proc/thread-self'));
  } catch {
    return '0';
  }
}

/** An open for reading alone would wait for ever if the warden had just died. */
function openToRead(path: string): number {
  const writer = openSync(path, 'r+');
  try {
    return openSync(path, 'r');
  } finally {
    closeSync(writer);
  }
}

function read(descriptor: number, size: number): string {
  const buffer = Buffer.alloc(size);
  for (;;) {
    try {
      return buffer.toString('latin1', 0, readSync(descriptor, buffer));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EINTR') throw error;
    }
  }
}

let line: Line | undefined;
let inProgress: Grant | undefined;

/** @internal Starts the app's warden, or finds the one that another thread has started. */
export function attach(): Line {
  line?.close();
  line = undefined;
  let cause: unknown;
  // Another program's clean-up can take the folder in the instant before it is locked.
  for (let attempt = 0; attempt < 3; attempt++) {
    const folder = askProgram(['ward', process.pid]);
    try {
      const opened = new Line(folder);
      if (opened.confirm('attach')) line = opened;
      if (line) return line;
      opened.close();
    } catch (error) {
      cause = error;
    }
  }
  const why = cause instanceof Error ? cause.message : 'its warden does not stay';
  throw new PaddockError(`Paddock cannot contain this app's children: ${why}`, 'containment_unavailable');
}

/** @internal Makes a range of the child that `fork` starts. `fork` gives its pid, if it has one. */
export function inNewRange(fork: (grant: Grant) => number | undefined): Grant {
  // One hooked function may call another.
  if (inProgress) {
    fork({ token: inProgress.token });
    return inProgress;
  }
  let grant = line?.grant();
  while (!grant) grant = attach().grant();
  let pid: number | undefined;
  try {
    inProgress = grant;
    pid = fork(grant);
  } finally {
    inProgress = undefined;
    line?.confirm(`forked ${grant.token} ${pid ?? 0} ${line.thread}`);
  }
  return grant;
}

/** @internal `target` is a pid, or a group if it is negative. */
export function noteSignal(target: number, signal: number): void {
  if (signal !== 0) line?.tell(`signalled ${target} ${signal}`);
}

/** @internal The rest of that child's range is stopped once the child is gone. */
export function noteEnded({ token }: Grant): void {
  line?.tell(`ended ${token}`);
}
