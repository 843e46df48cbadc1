// The Node package as a guest in an app: its life, its surroundings, and its death or its server's.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { paddock, skip, tempFolder, Witness } from './support/harness.js';
import { indirectServer, launchApp, run, runtimeFor, serverOf } from './support/node-package.js';
import { lackOfSshd, startSshd } from './support/sshd.js';

const sh = (script) => ['sh', '-c', script];
const literal = JSON.stringify;
const finish = async (app, input = '') => {
  app.child.stdin.end(input);
  const { status, stdout, stderr } = await app.ended();
  assert.deepEqual([status, stderr], [0, '']);
  return stdout;
};

test('an app that has finished exits, and its jobs and unreferenced children end with it', async (t) => {
  const witness = new Witness(t);
  const script = literal(witness.script('echo ready; exec sleep 60'));
  const app = launchApp(
    t,
    `await new paddock.Runtime().owner('chat').run({ command: ${script}, background: true, until: 'ready' });
     (await paddock.spawn(${script}, { shell: true })).unref();
     await (await paddock.spawn(['head', '-c', '500000', '/dev/zero'])).exited;
     console.log((await paddock.run(['echo', 'done'])).stdout.trim());`,
  );
  assert.equal(await finish(app), 'done\n');
  await witness.allGone();
});

test('a running child keeps the app alive', async (t) => {
  const app = launchApp(
    t,
    `(await paddock.spawn(['sleep', '0.3'])).exited.then((exit) => console.log(exit.exitCode));`,
  );
  assert.match(await finish(app), /0/);
});

test('require gives the same functions as import', async (t) => {
  const app = launchApp(
    t,
    `const required = (await import('node:module')).createRequire(import.meta.url)('paddock-runtime');
     console.log(['run', 'spawn', 'contain', 'Runtime'].map((name) => paddock[name] === required[name] && name).join());`,
  );
  assert.equal(await finish(app), 'run,spawn,contain,Runtime\n');
});

test("inherit is the app's own three streams, and is relayed where that cannot be", async (t) => {
  const script = literal(sh('cat; readlink /proc/$$/fd/1'));
  const own = launchApp(
    t,
    `await paddock.run(${script}, { stdio: 'inherit' });
     console.log((await import('node:fs')).readlinkSync('/proc/self/fd/1'));`,
  );
  assert.match(await finish(own, 'typed\n'), /^typed\n(socket:.*\n)\1$/);
  const far = launchApp(
    t,
    `await new paddock.Runtime({ command: ${literal(indirectServer)} }).run(${script}, { stdio: 'inherit' });`,
  );
  assert.match(await finish(far, 'typed\n'), /^typed\npipe:/);
});

test('a child gets the folder and the environment as they are at the call', async (t) => {
  const [before, first, second] = [process.cwd(), tempFolder(), tempFolder()];
  t.after(() => process.chdir(before));
  process.env.GOING = 'there';
  const runtime = runtimeFor(t);
  await runtime.run(['true']);
  const script = 'echo "$(pwd -P) $COMING ${GOING-gone}"';
  const calls = [first, second].flatMap((folder, index) => {
    process.chdir(folder);
    process.env.COMING = String(index);
    if (index === 1) delete process.env.GOING;
    return [runtime.run(sh(script)), runtime.owner('chat').run({ command: script })];
  });
  assert.deepEqual(
    (await Promise.all(calls)).map((done) => done.stdout ?? done.output),
    [`${first} 0 there\n`, `${first} 0 there\n`, `${second} 1 gone\n`, `${second} 1 gone\n`],
  );
  assert.equal((await runtime.run(sh('echo $COMING $A'), { env: { A: 'a' }, extendEnv: true })).stdout, '1 a\n');
});

test("a server that could be anywhere is not sent the app's environment", async (t) => {
  const runtime = runtimeFor(t, { command: ['env', '-u', 'SECRET', ...indirectServer] });
  await runtime.run(['true']);
  process.env.SECRET = 'ours';
  assert.equal((await runtime.run(sh('echo ${SECRET-unset}'))).stdout, 'unset\n');
});

test('worker threads each have a server, whose ranges end with the thread', async (t) => {
  const witness = new Witness(t);
  const inWorker = `
    const { run, spawn } = require('paddock-runtime');
    spawn(${literal(sh(witness.script('echo up; exec sleep 60')))}).then((child) => child.stdout.once('data', async () => {
      require('node:worker_threads').parentPort.postMessage((await run(['echo', 'worker'])).stdout);
    }));`;
  const app = launchApp(
    t,
    `import { once } from 'node:events';
     import { Worker } from 'node:worker_threads';
     const workers = [1, 2, 3].map(() => new Worker(${literal(inWorker)}, { eval: true }));
     const heard = await Promise.all(workers.map((worker) => once(worker, 'message')));
     await Promise.all(workers.map((worker) => worker.terminate()));
     process.stdout.write(heard.join(''));
     await once(process.stdin.resume(), 'end');`,
  );
  await once(app.child.stdout, 'data');
  await witness.allGone();
  assert.equal(await finish(app), 'worker\n'.repeat(3));
});

test('when the server dies, calls in progress fail, nothing runs twice, and the next call works', async (t) => {
  const [runtime, witness, count] = [runtimeFor(t), new Witness(t), `${tempFolder()}/count`];
  const child = await runtime.spawn(['sleep', '60']);
  const running = runtime.run(sh(witness.script(`echo once >>${count}; echo ready >&9; exec sleep 60`)));
  const waits = [running, child.exited, child.settled, text(child.stdout)];
  await witness.heard(/ready/);
  process.kill(serverOf(child), 'SIGKILL');
  await Promise.all(waits.map((wait) => assert.rejects(wait, { code: 'server_lost', message: /killed by SIGKILL/ })));
  assert.equal((await runtime.run(['cat', count])).stdout, 'once\n');
  await witness.allGone();
});

test('a server that cannot start, or is something else, is named in the error', async (t) => {
  const fails = (command, message) => assert.rejects(runtimeFor(t, { command }).run(['true']), { message });
  await fails(['no-such-server'], /no-such-server could not be started.*ENOENT/);
  await fails(sh('exit 255'), /sh exited with 255/);
  await fails(sh('echo Message of the day; exec sleep 60'), /printed "Message of the day/);
});

test('close ends all, and refuses later calls', async (t) => {
  const [runtime, witness] = [runtimeFor(t), new Witness(t)];
  await runtime.spawn(sh(witness.script('setsid -f sleep 60; echo ready >&9')));
  await witness.heard(/ready/);
  await runtime.close();
  assert.equal(witness.anyoneAlive(), false);
  await assert.rejects(runtime.run(['true']), { code: 'shut_down' });
});

test('Ctrl-C is left to the app', async (t) => {
  const app = launchApp(
    t,
    `process.on('SIGINT', () => child.stdin.end('still here'));
     const child = await paddock.spawn(['cat'], { stdout: 'inherit' });
     process.kill(-process.pid, 'SIGINT');`,
  );
  assert.equal(await finish(app), 'still here');
});

test('an app that gives up root does not get it back', async (t) => {
  if (process.getuid() !== 0) return skip(t, 'needs root');
  const copies = fs.mkdtempSync('/tmp/paddock-copies-');
  t.after(() => fs.rmSync(copies, { recursive: true }));
  fs.chmodSync(copies, 0o755);
  await run(['cp', paddock, `${paddock}-keeper`, copies]);
  const app = launchApp(
    t,
    `const id = async () => (await paddock.run(['id', '-u'], { cwd: '/' })).stdout;
     const before = await id();
     process.setuid(65534);
     process.stdout.write(before + (await id()));`,
    { env: { PADDOCK_PROGRAM: `${copies}/paddock` } },
  );
  assert.equal(await finish(app), '0\n65534\n');
});

async function killAppAmongEscapes(t, command) {
  const escapes =
    'plain background nohup setsid daemon ignores-signals stopped own-group bare-setsid chain setsid-chain';
  const witnesses = escapes.split(' ').map((name) => [name, new Witness(t)]);
  const program = path.join(path.dirname(paddock), 'paddock-test-child');
  const commands = witnesses.map(([name, witness]) => [program, 'escape', witness.path, name]);
  const app = launchApp(
    t,
    `const runtime = new paddock.Runtime(${literal({ command })});
     for (const argv of ${literal(commands)}) await runtime.spawn(argv);`,
  );
  for (const [, witness] of witnesses) await witness.heard(/ready.*escaped|escaped.*ready/s);
  assert.equal(witnesses.filter(([, witness]) => witness.anyoneAlive()).length, 11);
  app.child.kill('SIGKILL');
  for (const [, witness] of witnesses) await witness.allGone();
}

test('after SIGKILL of the app, none of the 11 escapes survives', (t) => killAppAmongEscapes(t));

test('nor does any over ssh', async (t) => {
  if (lackOfSshd) return skip(t, lackOfSshd);
  const { port, folder } = await startSshd(t, []);
  const options = ['-F', 'none', '-i', `${folder}/user`, '-p', String(port), '-o', 'StrictHostKeyChecking=no'];
  const remote = `XDG_RUNTIME_DIR=${folder} XDG_STATE_HOME=${folder} exec '${paddock}' serve`;
  await killAppAmongEscapes(t, ['ssh', ...options, '-o', 'UserKnownHostsFile=/dev/null', '127.0.0.1', remote]);
});

test("a listener that throws loses nobody else's frames", async (t) => {
  const app = launchApp(
    t,
    `let thrown = 0;
     process.on('uncaughtException', () => thrown++);
     const child = await paddock.spawn(['head', '-c', '900000', '/dev/zero']);
     child.stdout.on('data', () => JSON.parse('{'));
     const { stdout } = await paddock.run(['seq', '100000']);
     console.log((await child.exited).exitCode, stdout.length, thrown > 0);`,
  );
  assert.equal(await finish(app), '0 588895 true\n');
});

test("a program behind a script still gets the app's folder", async (t) => {
  const shim = `${tempFolder()}/shim`;
  fs.writeFileSync(shim, `#!/bin/sh\n'${paddock}' "$@"; exit`, { mode: 0o755 });
  const source = `console.log((await paddock.run(['pwd'])).stdout === process.cwd() + '\\n');`;
  assert.equal(await finish(launchApp(t, source, { env: { PADDOCK_PROGRAM: shim } })), 'true\n');
});

test('a deleted folder fails only the calls that need it', async (t) => {
  const folder = literal(tempFolder());
  const app = launchApp(
    t,
    `process.chdir(${folder});
     (await import('node:fs')).rmdirSync(${folder});
     console.log((await paddock.run(['pwd'], { cwd: '/' })).stdout, await paddock.run(['pwd']).catch((e) => e.code));`,
  );
  assert.equal(await finish(app), '/\n ENOENT\n');
});
