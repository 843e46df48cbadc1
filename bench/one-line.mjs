// What `paddock-runtime/register` and `paddock.install()` cost an app. PADDOCK_BIN names the program.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { compare } from './compare.mjs';

const packages = fileURLToPath(new URL('../packages', import.meta.url));
const env = {
  ...process.env,
  PADDOCK_PROGRAM: process.env.PADDOCK_BIN,
  PYTHONPATH: `${packages}/python`,
  PYTHONPYCACHEPREFIX: `${process.env.TMPDIR ?? '/tmp'}/bytecode`,
};
const python = execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim();

/** Each app spawns `true` twenty times for each line that it reads. */
const languages = {
  Node: {
    argv: [process.execPath, '-e'],
    line: `require('${packages}/node/dist/register.js');`,
    app: `const run = require('node:util').promisify(require('node:child_process').execFile);
      process.stdin.on('data', async () => { for (let n = 0; n < 20; n++) await run('true'); console.log(); });`,
    target: 1.25,
  },
  Python: {
    argv: [python, '-c'],
    line: 'import paddock; paddock.install()\n',
    app: `import subprocess, sys
for _ in sys.stdin:
    for _ in range(20): subprocess.run(['true'])
    print(flush=True)`,
    target: 2,
  },
};

for (const [name, { argv, line, app, target }] of Object.entries(languages)) {
  const start = (/** @type {string} */ first) =>
    spawn(argv[0], [argv[1], first + app], { env, stdio: ['pipe', 'pipe', 2] });
  const startAndEnd = (/** @type {string} */ first) => async () => {
    const started = start(first);
    started.stdin?.end();
    await once(started, 'exit');
  };
  await compare(
    `${name}: an app's start, to which the line may add 20 ms`,
    41,
    ['plain', startAndEnd('')],
    ['with the line', startAndEnd(line)],
  );

  const apps = [start(''), start(line)];
  const [plain, contained] = apps.map(({ stdin, stdout }) => async () => {
    stdin?.write('\n');
    if (stdout) await once(stdout, 'data');
  });
  await compare(`${name}: 20 spawns of true`, 61, ['plain', plain], ['with the line', contained, target]);
  for (const { stdin } of apps) stdin?.end();
}
