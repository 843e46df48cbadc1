import { isUtf8 } from 'node:buffer';
import type { Readable } from 'node:stream';
import { ChannelReadable } from './channels.js';
import type { Connection } from './connection.js';
import { ignore, type PaddockError } from './errors.js';
import { type Command, pathOf, refuseUnknown, type SpawnOptions, words } from './options.js';
import { startError } from './outcome.js';
import { copyOf, Surroundings } from './surroundings.js';
import { type TerminalInfo, toCamelCase } from './tools.js';

export interface SpawnTerminalOptions extends Pick<SpawnOptions, 'cwd' | 'env' | 'extendEnv'> {
  cols?: number;
  rows?: number;
  /** Seen inside as `TERM`. */
  term?: string;
  /** With this, `runtime.owner(name)` can read its screen and send it commands too. */
  owner?: string;
  /** Whether Paddock answers the programs' queries. Off by default, because an emulator such as xterm.js does. */
  answerQueries?: boolean;
}

/** A program on a terminal that the app draws itself. It keeps the app alive until it has settled. */
export interface Terminal {
  readonly id: string;
  readonly pid: number | undefined;
  /** Raw bytes. The programs wait for a slow reader, so read it or destroy it. */
  readonly output: Readable;
  /** The program has exited, and the rest of its range has been stopped. Check `proof`. */
  readonly settled: Promise<TerminalInfo>;
  /**
   * Passes on keystrokes as they are, all or none. It rejects beyond 1 MiB, or for a line that the terminal would
   * cut. It also rejects once the program has exited, which alone need not be caught.
   */
  write(keys: string | Uint8Array): Promise<void>;
  resize(cols: number, rows: number): Promise<void>;
  /** Stops the whole range. Gives `settled`. */
  close(): Promise<TerminalInfo>;
}

function asText(keys: string | Uint8Array): string | { bytes: number[] } {
  if (typeof keys === 'string') return keys;
  return isUtf8(keys) ? Buffer.from(keys).toString() : { bytes: [...keys] };
}

/** @internal */
export async function spawnTerminal(
  connect: () => Connection,
  command: Command,
  options: SpawnTerminalOptions,
): Promise<Terminal> {
  refuseUnknown(options, ['cwd', 'env', 'extendEnv', 'cols', 'rows', 'term', 'owner', 'answerQueries']);
  const { cwd, extendEnv, cols, rows, term, answerQueries = false } = options;
  const env = copyOf(options.env);
  const argv = words(command);
  const surroundings = await Surroundings.of(connect());
  const { connection } = surroundings;
  const output = new ChannelReadable(connection);
  // An owner has ten terminals at most.
  const owner = options.owner ?? `terminal-${output.channel}`;
  const request = { owner, argv, cols, rows, term, answer_queries: answerQueries, channel: output.channel };

  let settled!: Promise<TerminalInfo>;
  const follow = ({ terminal_id: id }: { terminal_id: string }): void => {
    const end = new Promise<object>((resolve, fail) => {
      connection.subscribers.set(id, { notify: (_, info) => resolve(info), fail });
    });
    settled = connection
      .holding(end)
      .then((info) => toCamelCase(info) as TerminalInfo)
      .finally(() => {
        connection.subscribers.delete(id);
        output.takeTheRest();
      });
    settled.catch(ignore);
  };
  // Without a wait, since a start-up file may ask the emulator something.
  const { terminal_id, pid } = await connection
    .call<{ terminal_id: string; pid?: number }>(
      'terminal/open',
      { ...request, ...surroundings.forChild(pathOf(cwd), env, extendEnv), wait_ms: 0 },
      { onAnswer: follow },
    )
    .catch((error: unknown) => {
      output.destroy();
      throw startError(error, argv);
    });

  const call = (method: string, more: object = {}): Promise<void> => {
    const done: Promise<void> = connection
      .call(method, { owner, terminal_id, ...more })
      .then(ignore, (error: PaddockError) => {
        // `settled` tells of the end.
        if (['refused', 'unknown_id', 'shut_down', 'server_lost'].includes(error.code)) done.catch(ignore);
        throw error;
      });
    return done;
  };
  return {
    id: terminal_id,
    pid,
    output,
    settled,
    write: (keys) => call('terminal/type', { text: asText(keys) }),
    resize: (cols, rows) => call('terminal_resize', { cols, rows }),
    close: () => {
      call('terminal_close');
      return settled;
    },
  };
}
