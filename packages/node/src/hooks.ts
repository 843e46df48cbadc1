// Node's own functions go on spawning. These hooks only tell the warden when, and which children the app ends.
import childProcess, { type SpawnSyncOptions } from 'node:child_process';
import { syncBuiltinESMExports } from 'node:module';
import { constants } from 'node:os';
import { PaddockError } from './errors.js';
import { type Grant, inNewRange, noteEnded, noteSignal } from './warden.js';

type Call<This = unknown> = (this: This, ...args: unknown[]) => unknown;
type Child = childProcess.ChildProcess;

const variable = 'PADDOCK_RANGES';
/** Every asynchronous spawn goes through this method, which Node does not document. */
const prototype = childProcess.ChildProcess.prototype as unknown as Record<'spawn' | 'kill', Call<Child>>;

/** The hook keeps the name, the length and the other properties of the function. */
function hook<Name extends string, This>(
  holder: Record<Name, Call<This>>,
  name: Name,
  around: (original: () => unknown, args: unknown[], self: This) => unknown,
): void {
  holder[name] = new Proxy(holder[name], {
    apply: (original, self: This, args) => around(() => Reflect.apply(original, self, args), args, self),
  });
}

/** @internal 0 for what is no signal. */
export function signalNumber(signal: unknown): number {
  if (typeof signal === 'number') return signal;
  return constants.signals[String(signal || 'SIGTERM').toUpperCase() as NodeJS.Signals] ?? 0;
}

/** @internal */
export function checkHookable(): void {
  const original = prototype.spawn;
  const reached = new Error();
  let outcome: unknown;
  prototype.spawn = () => {
    throw reached;
  };
  try {
    childProcess.spawn('/dev/null').on('error', () => {});
  } catch (error) {
    outcome = error;
  } finally {
    prototype.spawn = original;
  }
  if (outcome === reached) return;
  throw new PaddockError(
    "Paddock cannot contain this app's children: this runtime's spawn does not go through " +
      "ChildProcess.prototype.spawn. Use the package's own run and spawn",
    'containment_unavailable',
  );
}

function hookAsynchronousCalls(): void {
  const grants = new WeakMap<Child, Grant>();
  const lastSignals = new WeakMap<Child, number>();
  hook(prototype, 'spawn', (original, [options], child) => {
    let result: unknown;
    const grant = inNewRange(({ stamp }) => {
      const given = options as { envPairs?: string[] } | null;
      if (stamp && Array.isArray(given?.envPairs)) {
        const outer = given.envPairs.find((pair) => pair.startsWith(`${variable}=`));
        const stamped = `${variable}=${stamp(outer?.slice(variable.length + 1))}`;
        given.envPairs = [...given.envPairs.filter((pair) => pair !== outer), stamped];
      }
      result = original();
      return child.pid;
    });
    grants.set(child, grant);
    return result;
  });
  hook(prototype, 'kill', (original, [signal], child) => {
    const sent = original();
    const [grant, number] = [grants.get(child), signalNumber(signal)];
    if (!grant || !child.pid) return sent;
    if (!sent) {
      // The child has exited, and its pid may be another's by now.
      if (number === constants.signals.SIGTERM || number === constants.signals.SIGKILL) noteEnded(grant);
    } else if (number !== 0) {
      noteSignal(child.pid, number);
      lastSignals.set(child, number);
    }
    return sent;
  });
  // A timeout may use any signal. One that the child dies of has ended it.
  hook(prototype as unknown as Record<'emit', Call<Child>>, 'emit', (original, [event, , signal], child) => {
    const grant = event === 'exit' && signal ? grants.get(child) : undefined;
    if (grant && lastSignals.get(child) === signalNumber(signal)) noteEnded(grant);
    return original();
  });
  hook(process as unknown as Record<'kill', Call>, 'kill', (original, [pid, signal]) => {
    let result: unknown;
    try {
      result = original();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ESRCH') noteSignal(Number(pid), signalNumber(signal));
      throw error;
    }
    noteSignal(Number(pid), signalNumber(signal));
    return result;
  });
}

/** Puts the token into the options, which come after the command and any array of arguments. */
function stampOptions(args: unknown[], stamp: NonNullable<Grant['stamp']>, takesArguments: boolean): void {
  const at = takesArguments && (Array.isArray(args[1]) || (args[1] == null && args.length > 2)) ? 2 : 1;
  const options = (args[at] === undefined || (at === 1 && args[at] === null) ? {} : args[at]) as SpawnSyncOptions;
  if (typeof options !== 'object' || options === null || Array.isArray(options)) return; // Node refuses these.
  // Node honours inherited variables.
  const env: NodeJS.ProcessEnv = Object.create(Object(options.env || process.env));
  Object.defineProperty(env, variable, { value: stamp(env[variable]), enumerable: true });
  args[at] = { ...options, env };
}

function hookSynchronousCall(name: 'spawnSync' | 'execFileSync' | 'execSync'): void {
  type Outcome = { code?: string; error?: { code?: string } } | null | undefined;
  hook(childProcess as unknown as Record<typeof name, Call>, name, (original, args) => {
    let result: unknown;
    inNewRange((grant) => {
      if (grant.stamp) stampOptions(args, grant.stamp, name !== 'execSync');
      const noteIfKilled = (code?: string): void => {
        if (code === 'ETIMEDOUT' || code === 'ENOBUFS') noteEnded(grant);
      };
      try {
        result = original();
        noteIfKilled((result as Outcome)?.error?.code);
      } catch (error) {
        noteIfKilled((error as Outcome)?.code);
        throw error;
      }
      return undefined;
    });
    return result;
  });
}

/** @internal */
export function hookChildProcess(): void {
  hookAsynchronousCalls();
  for (const name of ['spawnSync', 'execFileSync', 'execSync'] as const) hookSynchronousCall(name);
  syncBuiltinESMExports();
}
