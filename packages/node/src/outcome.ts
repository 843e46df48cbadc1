import { PaddockError } from './errors.js';

/** How the command itself ended. */
export interface Exit {
  /** Null if a signal ended it, or if it was stopped before it could run. */
  exitCode: number | null;
  signal: NodeJS.Signals | null;
}

/** How a range ended. There is one only when the range is gone. */
export interface Outcome extends Exit {
  /** `observed`: all that Paddock saw is gone, but a process could have left unseen. */
  proof: 'kernel' | 'observed';
  containment: string | null;
  /** Why Paddock stopped the range, if it did. */
  cause: 'request' | 'timeout' | 'memory_limit' | 'leftovers' | 'shutdown' | null;
  timedOut: boolean;
  durationMs: number;
  /** Of all its processes. */
  cpuMs: number;
  /** What a `{ collect }` stream did not keep. */
  droppedBytes: { stdout: number; stderr: number };
}

/** @internal A status, as the protocol has it. */
export interface Status {
  state?: string;
  exit_code?: number;
  signal?: string;
  proof?: Outcome['proof'];
  containment?: string;
  cause?: Outcome['cause'];
  reason?: string;
  detail?: string;
  wall_ms?: number;
  cpu_ms?: number;
  stdout_dropped_bytes?: number;
  stderr_dropped_bytes?: number;
}

/** @internal */
export function exitOf({ exit_code, signal }: Status): Exit {
  return { exitCode: exit_code ?? null, signal: signal ? (`SIG${signal}` as NodeJS.Signals) : null };
}

/** @internal Nothing, unless a leftover was stopped while it was passing on the output. */
export function whyCutShort({ cause, detail }: Status): string | undefined {
  return cause === 'leftovers' ? detail : undefined;
}

/** @internal Throws unless the range is known to be gone, and Paddock followed it to its end. */
export function outcomeOf(status: Status): Outcome {
  if (!status.proof || status.state === 'failed') {
    const words = [status.reason, status.detail].filter(Boolean).join(': ');
    throw Object.assign(new PaddockError(words, status.proof ? 'lost' : 'unconfirmed'), { result: status });
  }
  return {
    ...exitOf(status),
    proof: status.proof,
    containment: status.containment ?? null,
    cause: status.cause ?? null,
    timedOut: status.cause === 'timeout',
    durationMs: status.wall_ms ?? 0,
    cpuMs: status.cpu_ms ?? 0,
    droppedBytes: { stdout: status.stdout_dropped_bytes ?? 0, stderr: status.stderr_dropped_bytes ?? 0 },
  };
}

/** @internal Adds what `child_process` tells of a failed start. */
export function startError(error: unknown, [program, ...spawnargs]: string[]): unknown {
  if (!(error instanceof PaddockError) || error.errno === undefined) return error;
  return Object.assign(error, { syscall: `spawn ${program}`, path: program, spawnargs });
}
