// A worker thread has a `child_process` of its own, so it has to load the hooks too.
import workerThreads, { type WorkerOptions } from 'node:worker_threads';

const loadFlag = '--require';

/** Nothing in a bundle, which has no file of the package's that a worker could load. */
function ownFile(): string | undefined {
  const isOwn = typeof __filename === 'string' && __filename.endsWith('/dist/workers.js');
  return isOwn ? `${__dirname}/register.js` : undefined;
}

/** @internal */
export function hookWorkers(): void {
  const file = ownFile();
  if (!file) return;
  if (!workerThreads.isMainThread && process.execArgv.at(-1) === `${loadFlag}=${file}`) process.execArgv.pop();
  workerThreads.Worker = new Proxy(workerThreads.Worker, {
    construct(Worker, [script, options = {}]: [string | URL, WorkerOptions?], subclass) {
      const start = (flags: string[]): object =>
        Reflect.construct(Worker, [script, { ...options, execArgv: [...flags, `${loadFlag}=${file}`] }], subclass);
      if (options.execArgv && !Array.isArray(options.execArgv)) return Reflect.construct(Worker, [script, options]);
      try {
        return start(options.execArgv ?? process.execArgv);
      } catch (error) {
        const { code, message } = error as NodeJS.ErrnoException;
        if (options.execArgv || code !== 'ERR_WORKER_INVALID_EXEC_ARGV') throw error;
        // Those that it names are for the whole process, and hold for the worker anyway.
        const refused = message.slice(message.indexOf(': ') + 2).split(', ');
        return start(process.execArgv.filter((flag) => !refused.includes(flag)));
      }
    },
  });
}
