import { resolve } from 'node:path';
import type { Connection, Hello } from './connection.js';

export type Environment = Record<string, string | null | undefined>;

/** A server that has answered, and the app's folder and environment as they were at one call. */
export class Surroundings {
  private constructor(
    readonly connection: Connection,
    readonly hello: Hello,
    private readonly app: { cwd: string; env: NodeJS.ProcessEnv } | undefined,
  ) {}

  static async of(connection: Connection): Promise<Surroundings> {
    const app = { cwd: process.cwd(), env: { ...process.env } };
    const hello = await connection.holding(connection.hello);
    // On another machine they would mean nothing, and the environment may hold secrets.
    return new Surroundings(connection, hello, connection.isLocal(hello) ? app : undefined);
  }

  /** A path as the server must be given it. Without one, the folder for a command. */
  path(given?: string): string | undefined {
    return this.app ? resolve(this.app.cwd, given ?? '') : given;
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
    return changes;
  }

  /** The arguments for a child of the app's own, whose `env` means what it does to `child_process`. */
  forChild(cwd: string | undefined, env: Environment | undefined, extendEnv = false): object {
    if (env && !extendEnv) {
      const whole = Object.create(null);
      for (const name in env) whole[name] = env[name];
      return { cwd: this.path(cwd), env: whole, replace_env: true };
    }
    // The server drops PWD when it is given a folder, and it is given one each time.
    return { cwd: this.path(cwd), env: this.environment({ ...(this.app && { PWD: this.app.env.PWD }), ...env }) };
  }
}
