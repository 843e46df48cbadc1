// A worker thread has a `child_process` of its own, so it has to load the hooks too.
import workerThreads, { type WorkerOptions } from 'node:worker_threads';

/** Nothing in a bundle, which has no file of the package's that a worker could load. */
function ownFile(): string | undefined {
  const isOwn = typeof __filename === 'string' && __filename.endsWith('/dist/workers.js');
  return isOwn ? `${__dirname}/register.js` : undefined;
}

/** Node names, a few at a time, the flags that are for the whole process. They hold for the worker anyway. */
function withoutRefused(flags: string[], { code, message }: NodeJS.ErrnoException): string[] {
  if (code !== 'ERR_WORKER_INVALID_EXEC_ARGV') return flags;
  const refused = message.slice(message.indexOf(': ') + 2).split(', ');
  return flags.filter((word, at) => !refused.includes(word.startsWith('-') ? word : (flags[at - 1] ?? '')));
}

/** @internal */
export function hookWorkers(): void {
  const file = ownFile();
  if (!file) return;
  const load = `--require=${file}`;
  if (!workerThreads.isMainThread && process.execArgv[0] === load) process.execArgv.shift();
  workerThreads.Worker = new Proxy(workerThreads.Worker, {
    construct(Worker, [script, options = {}]: [string | URL, WorkerOptions?], subclass) {
      const start = (flags: string[]): object => {
        const execArgv = { value: [load, ...flags], enumerable: true };
        return Reflect.construct(Worker, [script, Object.create(options, { execArgv })], subclass);
      };
      const isRefused =
        !options || typeof options !== 'object' || (options.execArgv && !Array.isArray(options.execArgv));
      if (isRefused) return Reflect.construct(Worker, [script, options], subclass);
      for (let flags = options.execArgv ?? process.execArgv; ; ) {
        try {
          return start(flags);
        } catch (error) {
          const kept = options.execArgv ? flags : withoutRefused(flags, error as NodeJS.ErrnoException);
          if (kept.length === flags.length) throw error;
          flags = kept;
        }
      }
    },
  });
  workerThreads.Worker.prototype.constructor = workerThreads.Worker;
}
