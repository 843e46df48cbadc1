import type { ChildFor } from './child.js';
import { type Command, type RunOptions, type SpawnOptions, words } from './options.js';
import { programPath } from './program.js';
import type { OutputFor, RunResult } from './run.js';
import { Runtime } from './runtime.js';
import type { SpawnTerminalOptions, Terminal } from './terminal.js';

export type { Child } from './child.js';
export { PaddockError } from './errors.js';
export type { Command, InputMode, OutputMode, RunOptions, Signal, SpawnOptions } from './options.js';
export type { Exit, Outcome } from './outcome.js';
export type { Owner } from './owner.js';
export type { RunResult } from './run.js';
export type { RuntimeEvents, RuntimeOptions } from './runtime.js';
export type { SpawnTerminalOptions, Terminal } from './terminal.js';
export type * from './tools.js';
export { programPath, Runtime };

const shared = new Runtime();

/** Resolves once the range is gone, whatever the exit code. What the command leaves running is stopped. */
export function run<Options extends RunOptions = object>(
  command: Command,
  options?: Options,
): Promise<RunResult<OutputFor<Options>>> {
  return shared.run(command, options);
}

/** Resolves once the program runs. Its streams are pipes unless the options say otherwise. */
export function spawn<Options extends SpawnOptions = object>(
  command: Command,
  options?: Options,
): Promise<ChildFor<Options>> {
  return shared.spawn(command, options);
}

/** Starts a program on a new terminal, whose raw output is the app's to draw. */
export function spawnTerminal(command: Command, options?: SpawnTerminalOptions): Promise<Terminal> {
  return shared.spawnTerminal(command, options);
}

/** The same command under `paddock wrap`, for any other library's spawn. It ends, whole, when its parent does. */
export function contain(command: Command): [string, ...string[]] {
  return [programPath(), 'wrap', '--', ...words(command)];
}
