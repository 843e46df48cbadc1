import { EventEmitter } from 'node:events';
import { type ChildFor, spawn } from './child.js';
import { Connection, type Fields } from './connection.js';
import { PaddockError } from './errors.js';
import { settings, userAndGroups } from './inheritance.js';
import { type Command, type RunOptions, refuseUnknown, type SpawnOptions, words } from './options.js';
import { Owner } from './owner.js';
import { programPath } from './program.js';
import { type OutputFor, type RunResult, run } from './run.js';
import { type SpawnTerminalOptions, spawnTerminal, type Terminal } from './terminal.js';
import { type JobInfo, toCamelCase } from './tools.js';

export interface RuntimeOptions {
  /** What starts the server. `['ssh', 'box', 'paddock', 'serve']` runs everything there. */
  command?: readonly string[];
}

export interface RuntimeEvents {
  jobSettled: [job: JobInfo & { jobId: string; owner: string }];
  /** Once for each server: commands are held by a weaker containment, and why. */
  note: [text: string];
}

const mostOtherServers = 4;

/** Commands, jobs and terminals, over one server that starts on first use, and again if it has died. */
export class Runtime extends EventEmitter<RuntimeEvents> {
  readonly #command: string[] | undefined;
  /** All that have not ended. Some only finish what was started under an earlier user id or earlier settings. */
  readonly #connections = new Set<Connection>();
  /** It has the owners' jobs and terminals. */
  #main: { connection: Connection; user: string; settings: string } | undefined;
  /** For commands, by the settings that differ from the main one's. The one that was used last comes last. */
  readonly #others = new Map<string, Connection>();
  #closed = false;

  constructor(options: RuntimeOptions = {}) {
    super();
    refuseUnknown(options, ['command']);
    this.#command = options.command && words(options.command);
  }

  /** Resolves once the range is gone, whatever the exit code. What the command leaves running is stopped. */
  run<Options extends RunOptions = object>(
    command: Command,
    options?: Options,
  ): Promise<RunResult<OutputFor<Options>>> {
    return run(this.#connectAsNow, command, options ?? {}) as Promise<RunResult<OutputFor<Options>>>;
  }

  /** Resolves once the program runs. Its streams are pipes unless the options say otherwise. */
  spawn<Options extends SpawnOptions = object>(command: Command, options?: Options): Promise<ChildFor<Options>> {
    return spawn(this.#connectAsNow, command, options ?? {}) as Promise<ChildFor<Options>>;
  }

  /** Starts a program on a new terminal, whose raw output is the app's to draw. */
  spawnTerminal(command: Command, options: SpawnTerminalOptions = {}): Promise<Terminal> {
    return spawnTerminal(options.owner === undefined ? this.#connectAsNow : this.#connect, command, options);
  }

  /** The jobs and terminals of one chat. They do not keep the app alive, and end with it. */
  owner(name: string): Owner {
    return new Owner(this.#connect, name);
  }

  /** Ends all ranges, and waits for the server to exit. Later calls are refused. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#connections].map((connection) => connection.close()));
  }

  readonly #connect = (): Connection => {
    if (this.#closed) throw new PaddockError('the runtime has been closed', 'shut_down');
    // An app that has given up its privileges must not get them back through an older server.
    const user = userAndGroups();
    if (this.#main?.user === user && this.#main.connection.usable) return this.#main.connection;
    for (const other of this.#others.values()) other.retire();
    this.#others.clear();
    this.#main = { connection: this.#start(), user, settings: settings() };
    return this.#main.connection;
  };

  /** A server from which a command inherits what it would from the app. */
  readonly #connectAsNow = (): Connection => {
    const [main, now] = [this.#connect(), settings()];
    if (now === this.#main?.settings) return main;
    const known = this.#others.get(now);
    const connection = known?.usable ? known : this.#start();
    this.#others.delete(now);
    this.#others.set(now, connection);
    for (const [stale, other] of [...this.#others].slice(0, -mostOtherServers)) {
      this.#others.delete(stale);
      other.retire();
    }
    return connection;
  };

  #start(): Connection {
    const command = this.#command ?? [programPath(), 'serve', '--quiet'];
    const whose = this.#command ? 'given' : 'ours';
    const connection = new Connection(command as [string, ...string[]], whose, this.#onEvent);
    this.#connections.add(connection);
    connection.closed.then(() => this.#connections.delete(connection));
    return connection;
  }

  readonly #onEvent = (method: string, fields: Fields): void => {
    if (method === 'paddock/job/settled')
      this.emit('jobSettled', toCamelCase(fields) as RuntimeEvents['jobSettled'][0]);
    if (method === 'note') this.emit('note', fields.text as string);
  };
}
