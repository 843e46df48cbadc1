import { isAbsolute, resolve } from 'node:path';
import type { Connection, Hello } from './connection.js';
import { abortError, ignore, onAbort, PaddockError } from './errors.js';

export type Environment = Record<string, string | null | undefined>;

/** A copy with the inherited variables too, which `child_process` honours and a spread would lose. */
export function copyOf(env: Environment | undefined): Environment | undefined {
  if (!env) return undefined;
  const copy: Environment = Object.create(null);
  for (const name in env) copy[name] = env[name];
  return copy;
}

/** Windows ignores the case of a name. Of several spellings, Node takes the first in sorted order. */
function withOneSpelling<Value>(env: Record<string, Value>, preferred: string[] = []): Record<string, Value> {
  const spellings = new Map<string, string>();
  const names = Object.keys(env).sort();
  for (const name of [...preferred.sort(), ...names.filter((each) => env[each] !== null), ...names]) {
    if (!spellings.has(name.toUpperCase())) spellings.set(name.toUpperCase(), name);
  }
  return Object.fromEntries(Object.entries(env).filter(([name]) => spellings.get(name.toUpperCase()) === name));
}

/** Without these, many a Windows program cannot start, so Node adds them to any environment. */
const neededOnWindows =
  /^(HOMEDRIVE|HOMEPATH|LOGONSERVER|PATH|SYSTEMDRIVE|SYSTEMROOT|TEMP|USERDOMAIN|USERNAME|USERPROFILE|WINDIR)$/i;

function asNodeGivesWindows(env: Environment, apps: Environment): Environment {
  const needed = Object.entries(apps).filter(([name]) => neededOnWindows.test(name));
  return withOneSpelling({ ...Object.fromEntries(needed), ...env }, Object.keys(env));
}

/** The app's folder may have been deleted, which matters only to a call that needs it. */
function presentFolder(): string | Error {
  try {
    return process.cwd();
  } catch (error) {
    return error as Error;
  }
}

interface Patience {
  signal?: AbortSignal;
  timeout?: number;
}

/** A server that stalls, as ssh can, must not outlast a call's limits. Nothing has been sent to it yet. */
async function greeting(connection: Connection, { signal, timeout }: Patience): Promise<Hello> {
  const timeToStart = 3000;
  let timer: NodeJS.Timeout | undefined;
  let stopListening = ignore;
  const gaveUp = new Promise<never>((_, reject) => {
    if (signal) stopListening = onAbort(signal, () => reject(abortError(signal)));
    if (!timeout || !(timeout < 2 ** 30)) return;
    const late = (): void => reject(new PaddockError("Paddock's server has not answered, so nothing ran", 'ETIMEDOUT'));
    timer = setTimeout(late, timeout + timeToStart);
  });
  try {
    return await connection.holding(Promise.race([gaveUp, connection.hello]));
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}

/** A server that has answered, and the app's folder and environment as they were at one call. */
export class Surroundings {
  private constructor(
    readonly connection: Connection,
    readonly hello: Hello,
    private readonly app: { cwd: string | Error; env: NodeJS.ProcessEnv } | undefined,
  ) {}

  static async of(connection: Connection, patience: Patience = {}): Promise<Surroundings> {
    const app = { cwd: presentFolder(), env: { ...process.env } };
    const hello = await greeting(connection, patience);
    // On another machine they would mean nothing, and the environment may hold secrets.
    return new Surroundings(connection, hello, connection.isLocal(hello) ? app : undefined);
  }

  /** A path as the server must be given it. Without one, the folder for a command. */
  path(given?: string): string | undefined {
    if (!this.app || (given && isAbsolute(given) && this.hello.system === 'posix')) return given;
    const { cwd } = this.app;
    if (cwd instanceof Error) throw cwd;
    if (!given) return cwd;
    // On POSIX, `link/..` is not where it seems to be.
    return this.hello.system === 'posix' ? `${cwd === '/' ? '' : cwd}/${given}` : resolve(cwd, given);
  }

  /** What to lay over the server's environment to get the app's, with `more` on top. */
  environment(more: Environment = {}): Record<string, string | null> {
    const changes: Record<string, string | null> = Object.create(null);
    if (this.app) {
      const [now, then] = [this.app.env, this.connection.environment];
      for (const name in then) if (!(name in now)) changes[name] = null;
      for (const name in now) if (now[name] !== then[name]) changes[name] = now[name] ?? null;
    }
    for (const name in more) changes[name] = more[name] ?? null;
    return this.hello.system === 'posix' ? changes : withOneSpelling(changes, Object.keys(more));
  }

  /** The arguments for a child of the app's own, whose `env` means what it does to `child_process`. */
  forChild(cwd: string | undefined, env: Environment | undefined, extendEnv = false): object {
    if (env && !extendEnv) {
      const whole = this.hello.system === 'posix' ? env : asNodeGivesWindows(env, this.app?.env ?? {});
      return { cwd: this.path(cwd), env: whole, replace_env: true };
    }
    // The server drops PWD when it is given a folder, and it is given one each time.
    return { cwd: this.path(cwd), env: this.environment({ ...(this.app && { PWD: this.app.env.PWD }), ...env }) };
  }
}
