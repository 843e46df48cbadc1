import type { Readable, Writable } from 'node:stream';
import { ChannelReadable, ChannelWritable } from './channels.js';
import type { Connection } from './connection.js';
import { abortError, ignore, onAbort } from './errors.js';
import {
  type Command,
  commandArguments,
  refuseUnknown,
  type Signal,
  type SpawnOptions,
  signalName,
  spawnOptionNames,
  words,
} from './options.js';
import { type Exit, exitOf, type Outcome, outcomeOf, type Status, startError } from './outcome.js';
import { Overdue } from './overdue.js';
import { planStream, relay, type StreamName, streamNames } from './streams.js';
import { copyOf, Surroundings } from './surroundings.js';

/** A command that has started, and its range. Its streams are null unless they are piped or collected. */
export interface Child<In = Writable, Out = Readable, Err = Readable> {
  /** Missing if a timeout stopped it before it could run. */
  readonly pid: number | undefined;
  readonly stdin: In;
  readonly stdout: Out;
  readonly stderr: Err;
  /** The command itself has exited. Others in its range may live. */
  readonly exited: Promise<Exit>;
  /** The whole range is gone. It rejects if that cannot be confirmed. */
  readonly settled: Promise<Outcome>;
  /**
   * Signals the command, and is false if that is known to have exited. After SIGTERM, SIGKILL or a signal of which it
   * dies, the rest of the range is stopped once the command is gone. On Windows it stops the range.
   */
  kill(signal?: Signal): boolean;
  /** Asks the whole range to end, and kills what is left after the grace period. Gives `settled`. */
  stop(): Promise<Outcome>;
  /** Who is in the range now, and the TCP ports on which they listen. */
  inspect(): Promise<{ processes: { pid: number; command: string }[]; ports: number[] }>;
  /** Lets the app exit while this runs. The range then ends with the app. */
  unref(): void;
  ref(): void;
}

type Piped<Options, Name extends StreamName, Stream> = Name extends keyof Options
  ? Stream | null
  : 'stdio' extends keyof Options
    ? Stream | null
    : Stream;
/** A stream for which these options choose a mode may be null. */
export type ChildFor<Options extends SpawnOptions> = Child<
  Piped<Options, 'stdin', Writable>,
  Piped<Options, 'stdout', Readable>,
  Piped<Options, 'stderr', Readable>
>;

class RunningChild implements Child<Writable | null, Readable | null, Readable | null> {
  pid: number | undefined;
  stdin: Writable | null = null;
  stdout: Readable | null = null;
  stderr: Readable | null = null;
  readonly exited: Promise<Exit>;
  readonly settled: Promise<Outcome>;
  /** Those above, and the relays. */
  readonly streams: (ChannelReadable | ChannelWritable)[] = [];

  readonly #connection: Connection;
  readonly #id: number;
  readonly #hasSignals: boolean;
  #phase: 'running' | 'exited' | 'settled' = 'running';
  #release: () => void;
  readonly #overdue: Overdue;
  readonly #signalsSent = new Set<string>();

  constructor({ connection, hello }: Surroundings, id: number, { grace, timeout }: SpawnOptions) {
    this.#overdue = new Overdue(grace ?? undefined);
    if (timeout) this.#overdue.expectStop(timeout);
    this.#connection = connection;
    this.#id = id;
    this.#hasSignals = hello.system === 'posix';
    this.#release = connection.hold();
    let onExit: (exit: Exit) => void = ignore;
    const exit = new Promise<Exit>((resolve) => {
      onExit = resolve;
    });
    const status = new Promise<Status>((resolve, reject) => {
      const notify = (method: string, fields: Status): void => {
        if (method === 'process/settled') {
          this.#end();
          resolve(fields);
        } else if (method === 'process/exited') {
          this.#phase = 'exited';
          onExit(exitOf(fields));
          this.#stopIfEnded(exitOf(fields).signal);
        }
      };
      const fail = (error: Error): void => {
        this.#end();
        reject(error);
      };
      connection.subscribers.set(id, { notify, fail });
      this.#overdue.promise.catch(fail);
    });
    this.settled = status.then(outcomeOf);
    this.exited = Promise.race([exit, this.settled.then(({ exitCode, signal }) => ({ exitCode, signal }))]);
    // An app may await either, both or neither.
    this.exited.catch(ignore);
  }

  kill(signal: Signal = 'SIGTERM'): boolean {
    const name = signal === 0 ? undefined : signalName(signal);
    if (name) this.#signalsSent.add(name);
    if (this.#phase === 'exited') this.#stopIfEnded(null);
    if (this.#phase !== 'running') return false;
    if (name && this.#hasSignals) this.#connection.call('process/signal', { id: this.#id, signal: name }).catch(ignore);
    else if (name) this.stop();
    return true;
  }

  stop(): Promise<Outcome> {
    if (this.#phase === 'settled') return this.settled;
    this.ref();
    this.#askToStop();
    return this.settled;
  }

  #stopIfEnded(diedOf: string | null): void {
    if (['SIGTERM', 'SIGKILL', diedOf].some((name) => name && this.#signalsSent.has(name))) this.#askToStop();
  }

  #askToStop(): void {
    this.#overdue.expectStop();
    this.#connection.call('process/stop', { id: this.#id }, { overdue: this.#overdue.promise }).catch(ignore);
  }

  async inspect(): ReturnType<Child['inspect']> {
    type Seen = Partial<Awaited<ReturnType<Child['inspect']>>>;
    // The server forgets a range that has settled, and `settled` knows whether that one is really gone.
    const { processes = [], ports = [] } = await this.#connection
      .call<Seen>('process/status', { id: this.#id })
      .catch(() => this.settled.then((): Seen => ({})));
    return { processes, ports };
  }

  unref(): void {
    this.#keepAlive(false);
  }

  ref(): void {
    this.#keepAlive(true);
  }

  #keepAlive(alive: boolean): void {
    this.#release();
    if (alive && this.#phase !== 'settled') this.#release = this.#connection.hold();
    for (const stream of this.streams) if (stream instanceof ChannelReadable) stream.keepAlive(alive);
  }

  #end(): void {
    this.#phase = 'settled';
    this.#overdue.cancel();
    this.#connection.subscribers.delete(this.#id);
    this.#release();
    for (const stream of this.streams) if (stream instanceof ChannelReadable) stream.takeTheRest();
  }
}

/** @internal */
export async function spawn(
  connect: () => Connection,
  command: Command,
  given: SpawnOptions,
): Promise<Child<Writable | null, Readable | null, Readable | null>> {
  refuseUnknown(given, spawnOptionNames);
  const options = { ...given, env: copyOf(given.env) };
  const { signal } = options;
  const argv = words(command);
  const surroundings = await Surroundings.of(connect(), options);
  if (signal?.aborted) throw abortError(signal);

  const { connection } = surroundings;
  const id = connection.nextNumber();
  const request: Record<string, unknown> = { id, ...commandArguments(argv, options, surroundings) };
  const plans = streamNames.map((name) => [name, planStream(name, options, 'pipe', surroundings)] as const);
  const child = new RunningChild(surroundings, id, options);
  const { streams } = child;
  for (const [name, plan] of plans) {
    request[name] = plan;
    if (plan.mode !== 'relay' && plan.mode !== 'pipe' && plan.mode !== 'collect') continue;
    const Channel = name === 'stdin' ? ChannelWritable : ChannelReadable;
    const stream = plan.mode === 'relay' ? relay(name, surroundings) : new Channel(connection);
    streams.push(stream);
    request[name] = { ...plan, mode: plan.mode === 'relay' ? 'pipe' : plan.mode, channel: stream.channel };
    if (plan.mode !== 'relay') Object.assign(child, { [name]: stream });
  }

  const started = connection.call<{ pid?: number }>('process/start', request);
  const stopListening = onAbort(signal, () => child.stop());
  child.settled.then(stopListening, stopListening);
  try {
    child.pid = (await started).pid;
  } catch (error) {
    connection.subscribers.get(id)?.fail(error as Error);
    for (const stream of streams) stream.destroy();
    throw startError(error, argv);
  }
  return child;
}
