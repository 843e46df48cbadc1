// The same calls through child_process and through the Node package must give the same results.
import assert from 'node:assert/strict';
import childProcess from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { after, describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { tempFolder } from './support/harness.js';
import { indirectServer, Runtime, run, spawn } from './support/node-package.js';

const folder = `${tempFolder()}/a folder, größe`;
fs.mkdirSync(folder);
fs.writeFileSync(`${folder}/plain`, 'no program');
fs.writeFileSync(`${folder}/script`, '#!/bin/sh\necho "$0" "$@"', { mode: 0o755 });
fs.writeFileSync(`${folder}/bare`, 'echo no interpreter line', { mode: 0o755 });
fs.writeFileSync(`${folder}/orphaned`, '#!/no/such/interpreter\n', { mode: 0o755 });
fs.symlinkSync('/usr/bin', `${folder}/link`);
const allBytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
const sh = (script) => ['sh', '-c', script];

const calls = [
  ...[0, 1, 2, 42, 124, 125, 126, 127, 128, 137, 255, 256].map((code) => [sh(`exit ${code}`)]),
  ...['HUP', 'INT', 'QUIT', 'ABRT', 'KILL', 'USR1', 'SEGV', 'PIPE', 'ALRM', 'TERM'].map((name) => [
    sh(`ulimit -c 0; echo before; kill -${name} $$; echo after`),
  ]),
  [sh('echo out; echo err >&2; exit 3')],
  [sh('exec >&- 2>&-; exit 4')],
  [sh('grep -E "^Sig(Blk|Ign)" /proc/self/status')],
  [sh('for n in 0 1 2 3 4 5 6 7 8 9; do [ -e /proc/$$/fd/$n ] && echo $n; done')],
  [['printf', '[%s]', '', 'a b', '"$x" * \\', "it's", '-n', 'line\nbreak', '日本語', '🐎']],
  [['printf', '%s', 'x'.repeat(100_000)]],
  [['echo', ...Array.from({ length: 10_000 }, String)]],
  [['printf', 'a\\r\\nb\\r\\033[31mc\\000d']],
  ...['utf8', 'latin1', 'hex', 'base64', 'utf16le', 'ascii', 'buffer'].map((encoding) => [
    ['cat'],
    { input: allBytes, encoding },
  ]),
  [['cat'], { input: 'é'.repeat(200_000) }],
  [['cat'], { input: '' }],
  [['cat'], { input: new Uint8Array([104, 105]) }],
  [['cat']],
  [['wc', '-c'], { input: Buffer.alloc(20_000_000) }],
  [['cat'], { input: Buffer.alloc(9_000_000, allBytes), encoding: 'buffer', maxBuffer: 2e7 }],
  [sh('seq 1000000; seq 500000 >&2'), { maxBuffer: 2e7 }],
  [sh('printf 1234'), { maxBuffer: 4 }],
  [sh('printf 12345; exec sleep 60'), { maxBuffer: 4 }],
  [['pwd'], { cwd: folder }],
  [['pwd'], { cwd: pathToFileURL(folder) }],
  [['./script', 'one'], { cwd: folder }],
  [[`${folder}/bare`]],
  [['script'], { env: { PATH: folder } }],
  [['/usr/bin/env'], { env: {} }],
  [['/usr/bin/env'], { env: { A: 'x=y', B: '', C: undefined, D: 'ü\n', E: 5 } }],
  [['/usr/bin/env'], { env: Object.create({ INHERITED: 'yes' }) }],
  [['printf', '%s', 'half a pair: \ud83d']],
  [['pwd', '-P'], { cwd: `${folder}/link/..` }],
  [['echo $0 "a  b" | cat'], { shell: true }],
  [['echo', '$((1 + 2))'], { shell: '/bin/bash' }],
  [['no-such-program 2>/dev/null'], { shell: true }],
  [sh('echo out; echo err >&2'), { stdio: ['ignore', 'ignore', 'pipe'] }],
  // A timeout includes the start, and a command that never ran dies of no signal.
  [['sleep', '60'], { timeout: 1000 }],
  [['sleep', '60'], { timeout: 1000, killSignal: 'SIGKILL' }],
  [['sleep', '60'], { timeout: 1000, killSignal: 2 }],
  [['true'], { timeout: 0 }],
  [['true'], { timeout: 60_000 }],
  [['no-such-program', 'x']],
  [[`${folder}/plain`]],
  [[`${folder}/orphaned`]],
  [[folder]],
  [['true'], { cwd: `${folder}/none` }],
  [['true'], { cwd: `${folder}/plain` }],
  [['true', 'x'.repeat(200_000)]],
  [['true', 'a\0b']],
  [['']],
  [['true'], { killSignal: 'SIGNONE' }],
];

function withChildProcess([program, ...args], { encoding = 'utf8', input, ...options } = {}) {
  try {
    const bytes = typeof input === 'string' ? Buffer.from(input) : input;
    const done = childProcess.spawnSync(program, args, { ...options, encoding, input: bytes });
    const code = done.error?.code;
    if (code === 'ENOBUFS') return { error: 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER' };
    if (code && code !== 'ETIMEDOUT') return { error: code, errno: done.error.errno, path: done.error.path };
    const { status: exitCode, signal, stdout, stderr } = done;
    return { exitCode, signal, stdout: stdout ?? '', stderr, timedOut: code === 'ETIMEDOUT' };
  } catch (error) {
    return { error: error.code };
  }
}

async function withPaddock(runner, argv, options) {
  try {
    const { exitCode, signal, stdout, stderr, timedOut, proof } = await runner(argv, options);
    assert.equal(proof, 'kernel');
    return { exitCode, signal, stdout, stderr, timedOut };
  } catch (error) {
    return error.errno ? { error: error.code, errno: error.errno, path: error.path } : { error: error.code };
  }
}

const indirect = new Runtime({ command: indirectServer });
after(() => indirect.close());

test('there are at least 60 calls', () => assert.ok(calls.length >= 60));

for (const [way, runner] of [
  ['with its own server', run],
  ['with a server that could be anywhere', indirect.run.bind(indirect)],
]) {
  describe(way, () => {
    for (const [index, [argv, options]] of calls.entries()) {
      test(`${index}: ${JSON.stringify(argv).slice(0, 60)}`, async () => {
        assert.deepEqual(await withPaddock(runner, argv, options), withChildProcess(argv, options));
      });
    }
  });
}

test('the whole environment is the same', async () => {
  const sorted = (output) => output.split('\0').sort();
  for (const cwd of [undefined, folder]) {
    const { stdout } = await run(['env', '-0'], { cwd });
    assert.deepEqual(sorted(stdout), sorted(withChildProcess(['env', '-0'], { cwd }).stdout));
  }
});

describe('live streams', () => {
  const starters = {
    async ours(argv) {
      const child = await spawn(argv);
      return { child, exit: child.exited.then(({ exitCode, signal }) => [exitCode, signal]) };
    },
    async nodes([program, ...args]) {
      const child = childProcess.spawn(program, args);
      await once(child, 'spawn');
      return { child, exit: once(child, 'exit') };
    },
  };
  const uses = {
    async 'a conversation'(start) {
      const { child, exit } = await start(['cat']);
      const heard = [];
      for (const line of ['one\n', 'two\n']) {
        child.stdin.write(line);
        heard.push(String(await once(child.stdout, 'data')));
      }
      child.stdin.end();
      return [heard, await exit];
    },
    async 'a signal that is caught'(start) {
      const { child, exit } = await start(sh('trap "exit 7" USR1; echo; while :; do sleep 0.01; done'));
      await once(child.stdout, 'data');
      return [child.kill('SIGUSR1'), await exit, child.kill()];
    },
    async 'a pipeline'(start) {
      const [first, second] = [await start(['seq', '300000']), await start(['sha256sum'])];
      first.child.stdout.pipe(second.child.stdin);
      return [await buffer(second.child.stdout), await first.exit, await second.exit];
    },
    async 'a write to a command that has closed its input'(start) {
      const { child, exit } = await start(sh('exec <&-; echo; exec sleep 60'));
      await once(child.stdout, 'data');
      child.stdin.write('x');
      const [error] = await once(child.stdin, 'error');
      child.kill();
      return [error.code, await exit];
    },
    async 'one stream that ends before the other'(start) {
      const { child, exit } = await start(sh('exec >&-; read line; echo "$line" >&2'));
      const [errors, output] = [buffer(child.stderr), await buffer(child.stdout)];
      child.stdin.end('late\n');
      return [output, await errors, await exit];
    },
  };
  for (const [name, use] of Object.entries(uses)) {
    test(name, async () => assert.deepEqual(await use(starters.ours), await use(starters.nodes)));
  }
});

describe('the listed differences', () => {
  test('a command has a session of its own, and real pipes', async () => {
    const script = sh('[ "$(ps -o sid= -p $$)" -eq $$ ] && echo leader; [ -p /dev/stdout ] && echo pipe');
    assert.equal(withChildProcess(script).stdout, '');
    assert.equal((await run(script)).stdout, 'leader\npipe\n');
  });

  test('run stops what the command left, and does not wait for it', async () => {
    const { stdout, exitCode, cause } = await run(sh('sleep 60 & echo $!'));
    assert.deepEqual([exitCode, cause, fs.existsSync(`/proc/${Number(stdout)}`)], [0, 'leftovers', false]);
  });

  test('a timeout ends a command that ignores the signal', async () => {
    const child = await spawn(sh('trap "" TERM; echo; exec sleep 60'), { timeout: 1500, grace: 50 });
    const { signal, timedOut } = await child.settled;
    assert.deepEqual([signal, timedOut], ['SIGKILL', true]);
  });

  test('an option that cannot be honoured is refused by name', async () => {
    for (const options of [{ uid: 0 }, { detached: true }, { argv0: 'x' }, { serialization: 'json' }, { stdout: 7 }]) {
      await assert.rejects(spawn(['true'], options), new RegExp(`'${Object.keys(options)[0]}'`));
    }
    await assert.rejects(run(['true'], { stdio: ['pipe', 'pipe', 'pipe', 'ipc'] }), /'stdio'/);
    await assert.rejects(run('git', ['status']), /one array/);
  });
});
