// The Node package from this checkout, over the program under test, with state of its own.
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { launch, paddock, privateEnvironment, tempFolder } from './harness.js';

Object.assign(process.env, privateEnvironment({ PADDOCK_PROGRAM: paddock }));

export const packageFolder = fileURLToPath(new URL('../../../packages/node', import.meta.url));
export const { run, spawn, spawnTerminal, contain, Runtime, PaddockError } = await import(
  `${packageFolder}/dist/index.js`
);

/** One whose server ends with the test. */
export function runtimeFor(t, options) {
  const runtime = new Runtime(options);
  t.after(() => runtime.close());
  return runtime;
}

/** A server that is not our own child, as one behind ssh is not. */
export const indirectServer = ['sh', '-c', '"$0" serve --quiet 3<&- 4<&- 5<&-; exit', paddock];

/** An empty project that has the package. */
export function project() {
  const folder = tempFolder();
  fs.mkdirSync(`${folder}/node_modules`);
  fs.symlinkSync(packageFolder, `${folder}/node_modules/paddock-runtime`);
  return folder;
}

/** Starts an app with this source, in which the package is `paddock`. */
export function launchApp(t, source, { env, before = [] } = {}) {
  const cwd = project();
  fs.writeFileSync(`${cwd}/app.mjs`, `import * as paddock from 'paddock-runtime';\n${source}`);
  return launch(t, [...before, process.execPath, 'app.mjs'], { cwd, env: { PADDOCK_PROGRAM: paddock, ...env } });
}

export const parentOf = (pid) => Number(fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(/PPid:\s+(\d+)/)[1]);
/** The child's parent is its keeper, and that one's is the server. */
export const serverOf = (child) => parentOf(parentOf(child.pid));
