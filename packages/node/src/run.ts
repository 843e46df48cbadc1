import { finished } from 'node:stream/promises';
import { type ChannelReadable, ChannelWritable, Credit } from './channels.js';
import type { Connection } from './connection.js';
import { abortError, badArgument, ignore, onAbort, PaddockError } from './errors.js';
import {
  type Command,
  commandArguments,
  milliseconds,
  type RunOptions,
  refuseUnknown,
  spawnOptionNames,
  words,
} from './options.js';
import { type Outcome, outcomeOf, type Status, startError, whyCutShort } from './outcome.js';
import { Overdue } from './overdue.js';
import { planStream, relay, streamNames } from './streams.js';
import { copyOf, Surroundings } from './surroundings.js';

/** A stream that was not piped or collected is empty. */
export interface RunResult<Output = string> extends Outcome {
  stdout: Output;
  stderr: Output;
}

/** The type of the output that these options give. */
export type OutputFor<Options extends RunOptions> = Options extends { encoding: 'buffer' | null } ? Buffer : string;

const runOptionNames = [...spawnOptionNames, 'input', 'encoding', 'maxBuffer', 'linger'];

/** Gathers all of a channel, up to a bound. */
class Gathered {
  readonly channel: number;
  readonly complete: Promise<void>;
  overflowed = false;
  readonly #pieces: Buffer[] = [];
  #size = 0;

  constructor(connection: Connection, most: number, onOverflow: () => void) {
    const credit = new Credit(connection);
    let end: () => void = ignore;
    let fail: (error: Error) => void = ignore;
    this.complete = new Promise((resolve, reject) => {
      [end, fail] = [resolve, reject];
    });
    this.complete.catch(ignore);
    const data = (bytes: Buffer): void => {
      const kept = bytes.subarray(0, most - this.#size);
      if (kept.length > 0) this.#pieces.push(kept);
      this.#size += kept.length;
      if (kept.length < bytes.length && !this.overflowed) {
        this.overflowed = true;
        onOverflow();
      }
      credit.owe(bytes.length);
      credit.repay(this.channel);
    };
    this.channel = connection.openChannel({ data, end, fail });
  }

  bytes(): Buffer {
    return Buffer.concat(this.#pieces);
  }
}

/** @internal */
export async function run(
  connect: () => Connection,
  command: Command,
  given: RunOptions,
): Promise<RunResult<string | Buffer>> {
  refuseUnknown(given, runOptionNames);
  const options = { ...given, env: copyOf(given.env) };
  const { signal, input, encoding = 'utf8', maxBuffer = 100_000_000 } = options;
  if (encoding && encoding !== 'buffer' && !Buffer.isEncoding(encoding))
    throw badArgument(`unknown encoding ${encoding}`);
  if (input != null && typeof input !== 'string' && !(input instanceof Uint8Array)) {
    throw badArgument("'input' must be a string or bytes");
  }
  const argv = words(command);
  const inputBytes = Buffer.from(input ?? ''); // A copy, since the caller may reuse its own.
  const surroundings = await Surroundings.of(connect(), options);
  if (signal?.aborted) throw abortError(signal);

  const { connection } = surroundings;
  const id = connection.nextNumber();
  const request: Record<string, unknown> = {
    id,
    ...commandArguments(argv, options, surroundings),
    linger_ms: milliseconds('linger', options.linger),
  };
  const plans = streamNames.map((name) => {
    return [
      name,
      planStream(name, options, name === 'stdin' && input == null ? 'ignore' : 'pipe', surroundings),
    ] as const;
  });
  if (input != null && plans[0]?.[1].mode !== 'pipe') throw badArgument("'input' needs 'stdin' to be a pipe");

  const overdue = new Overdue(options.grace ?? undefined);
  const patience = { overdue: overdue.promise };
  const stop = (reason: string): void => {
    overdue.expectStop();
    connection.call('process/stop', { id, reason }, patience).catch(ignore);
  };
  const gathered: { stdout?: Gathered; stderr?: Gathered } = {};
  const streams: (ChannelReadable | ChannelWritable)[] = [];
  let stdin: ChannelWritable | undefined;
  for (const [name, plan] of plans) {
    if (plan.mode === 'relay') {
      streams.push(relay(name, surroundings));
      request[name] = { mode: 'pipe', channel: streams.at(-1)?.channel };
    } else if (plan.mode !== 'pipe' && plan.mode !== 'collect') {
      request[name] = plan;
    } else if (name === 'stdin') {
      stdin = new ChannelWritable(connection);
      streams.push(stdin);
      request[name] = { ...plan, channel: stdin.channel };
    } else {
      gathered[name] = new Gathered(connection, plan.keep_bytes ?? maxBuffer, () => stop('too much output'));
      request[name] = { ...plan, channel: gathered[name].channel };
    }
  }

  const answer = connection.call<Status>('process/run', request, patience);
  if (options.timeout) overdue.expectStop(options.timeout);
  stdin?.end(inputBytes);
  const stopListening = onAbort(signal, () => stop('aborted'));
  let outcome: Outcome;
  try {
    outcome = outcomeOf(await answer);
    const relayed = streams.filter((stream) => !(stream instanceof ChannelWritable)).map((stream) => finished(stream));
    await connection.holding(Promise.all([gathered.stdout?.complete, gathered.stderr?.complete, ...relayed]));
  } catch (error) {
    throw startError(error, argv);
  } finally {
    stopListening();
    overdue.cancel();
    for (const stream of streams) stream.destroy();
    for (const { channel } of Object.values(gathered)) connection.closeChannel(channel);
  }

  const decode = (output?: Gathered): string | Buffer => {
    const bytes = output?.bytes() ?? Buffer.alloc(0);
    return encoding === null || encoding === 'buffer' ? bytes : bytes.toString(encoding);
  };
  const result = { ...outcome, stdout: decode(gathered.stdout), stderr: decode(gathered.stderr) };
  if (signal?.aborted) throw Object.assign(abortError(signal), { result });
  const cut = whyCutShort(await answer);
  if (cut && result.exitCode === 0) throw Object.assign(new PaddockError(cut, 'cut_short'), { result });
  if (cut) process.emitWarning(cut, 'PaddockWarning');
  const overflowed = Object.entries(gathered).find(([, output]) => output.overflowed)?.[0];
  if (!overflowed) return result;
  const tooMuch = new PaddockError(`${overflowed} maxBuffer length exceeded`, 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER');
  throw Object.assign(tooMuch, { result });
}
