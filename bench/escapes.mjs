// Which of the known escapes survive each tool's own way to stop a command.
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { launch, paddock, tempFolder, Witness } from '../tests/clients/support/harness.js';

/** @typedef {{ after(cleanUp: () => void): void }} Scope */
/** @typedef {(scope: Scope, command: string[]) => () => unknown} Tool Starts a command, and returns its stop. */

const root = path.resolve(import.meta.dirname, '..');
/** execa needs it. */
const newestNode = path.join(root, 'build/tools/nodejs/bin/node');
const escapes = ['plain', 'background', 'nohup', 'setsid', 'daemon', 'ignores-signals', 'stopped', 'own-group', 'bare-setsid', 'chain', 'setsid-chain'];
/** In `background` and `nohup` the command itself exits meanwhile. */
const timeToEscape = 100;
const timeToDie = 700;

/** @type {(...wrapper: string[]) => Tool} */
const byTerm = (...wrapper) => (scope, command) => {
  const { child } = launch(scope, [...wrapper, ...command]);
  return () => child.kill('SIGTERM');
};

/**
 * An app that starts the command, and ends it when it reads a line.
 * @type {(...argv: string[]) => Tool}
 */
const byApp = (...argv) => (scope, command) => {
  const env = { PADDOCK_PROGRAM: paddock, PADDOCK_GRACE: '200ms', PYTHONPATH: path.join(root, 'packages/python') };
  const { child } = launch(scope, [...argv, ...command], { cwd: path.join(root, 'bench'), env });
  return () => child.stdin.write('\n');
};
/** @type {(start: string, stop: string) => Tool} */
const byNode = (start, stop) =>
  byApp(newestNode, '-e', `const [, file, ...args] = process.argv; ${start}; process.stdin.on('data', () => { ${stop} })`);
const plainSpawn = "const child = require('child_process').spawn(file, args)";
/** @type {(first: string, stop: string) => Tool} */
const byPython = (first, stop) =>
  byApp('/usr/bin/python3', '-Bc', `import subprocess, sys\n${first}\nchild = subprocess.Popen(sys.argv[1:])\ninput()\n${stop}\ninput()`);

/** @type {Record<string, Tool>} */
const tools = {
  'timeout -k': byTerm('timeout', '-k', '0.2', '60'),
  'tini -sg': byTerm('tini', '-s', '-g', '--'),
  tmux(scope, command) {
    const tmux = ['-S', path.join(tempFolder(), 'tmux'), '-f', '/dev/null'];
    execFileSync('tmux', [...tmux, 'new-session', '-d', 'sleep 60', ';', 'set', '-g', 'remain-on-exit', 'on', ';', 'new-window', ...command]);
    return () => execFileSync('tmux', [...tmux, 'kill-server']);
  },
  'Node kill()': byTerm(),
  execa: byNode("const child = require('execa').execa(file, args, { killDescendants: true, reject: false })", 'child.kill()'),
  'tree-kill': byNode(plainSpawn, "require('tree-kill')(child.pid)"),
  psutil: byPython('import psutil', 'for each in [*psutil.Process(child.pid).children(recursive=True), child]: each.kill()'),
  register: byNode(`require('../packages/node/dist/register.js'); ${plainSpawn}`, 'child.kill()'),
  'install()': byPython('import paddock; paddock.install()', 'child.kill()'),
  'paddock run': byTerm(paddock, 'run', '--grace', '200ms', '--leftovers', 'wait', '--'),
};

/** @type {(tool: Tool, escape: string) => Promise<boolean>} */
async function survives(tool, escape) {
  /** @type {(() => void)[]} */
  const cleanUps = [];
  const scope = { after: (/** @type {() => void} */ cleanUp) => cleanUps.push(cleanUp) };
  const witness = new Witness(scope);
  const stop = tool(scope, [path.join(path.dirname(paddock), 'paddock-test-child'), 'escape', witness.path, escape]);
  await witness.heard(/ready/);
  await setTimeout(timeToEscape);
  stop();
  await setTimeout(timeToDie);
  const survived = witness.anyoneAlive();
  // A survivor leaves when its witness does.
  for (const cleanUp of cleanUps) cleanUp();
  return survived;
}

const printRow = (/** @type {string[]} */ cells) => console.log(cells.map((cell) => cell.padEnd(16)).join('').trimEnd());
printRow(['After a stop', ...Object.keys(tools)]);
for (const escape of escapes) {
  const cells = [escape];
  for (const tool of Object.values(tools)) cells.push((await survives(tool, escape)) ? 'SURVIVES' : 'gone');
  printRow(cells);
}
// A survivor that is stopped holds our pipes for ever. It goes with the pid namespace.
process.exit();
