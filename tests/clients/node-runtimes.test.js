// The Node package under other runtimes, in bundles, and as the app's own state changes.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { buildSync } from 'esbuild';
import { eventually } from './support/eventually.js';
import { execute, paddock, skip, stubbornDaemon, Witness } from './support/harness.js';
import {
  contain,
  indirectServer,
  launchApp,
  project,
  run,
  runtimeFor,
  serverOf,
  spawn,
  spawnTerminal,
} from './support/node-package.js';
import { tool } from './support/tools.js';

const app = `import { run, spawn } from 'paddock-runtime';
(async () => {
  process.chdir('/');
  const done = await run('setsid sleep 60 & cat; exit 3', { shell: true, input: 'one' });
  const child = await spawn(['cat']);
  child.stdin.end('two');
  let text = '';
  for await (const piece of child.stdout) text += piece;
  console.log(done.stdout, String(done.exitCode), text, (await child.settled).proof);
  await run(['echo', 'three'], { stdout: 'inherit' });
})();`;
const works = { stdout: 'one 3 two kernel\nthree\n', stderr: '', status: 0, signal: null };

for (const [name, ...flags] of [['node'], ['bun'], ['deno', 'run', '--allow-all', '--quiet']]) {
  test(`run and spawn work under ${name}`, async (t) => {
    if (!tool(name)) return skip(t, `needs ${name}`);
    const cwd = project();
    fs.writeFileSync(`${cwd}/package.json`, '{ "dependencies": { "paddock-runtime": "*" } }');
    fs.cpSync(fs.realpathSync(`${cwd}/node_modules/paddock-runtime`), `${cwd}/node_modules/copy`, {
      recursive: true,
      filter: (file) => path.basename(file) !== 'node_modules',
    });
    fs.rmSync(`${cwd}/node_modules/paddock-runtime`);
    fs.renameSync(`${cwd}/node_modules/copy`, `${cwd}/node_modules/paddock-runtime`);
    fs.writeFileSync(`${cwd}/app.mjs`, app);
    const env = { PADDOCK_PROGRAM: paddock, DENO_NO_UPDATE_CHECK: '1' };
    assert.deepEqual(await execute(t, [tool(name), ...flags, 'app.mjs'], { cwd, env }), works);
  });
}

for (const [format, file] of Object.entries({ esm: 'bundle.mjs', cjs: 'bundle.cjs' })) {
  test(`a bundle as ${format} finds the program: in its package, by a relative path, or beside an archive`, async (t) => {
    const cwd = project();
    const stdin = { contents: `import 'paddock-runtime/register'; ${app}`, resolveDir: cwd };
    const bundle = `${cwd}/app.asar/${file}`;
    buildSync({ stdin, bundle: true, platform: 'node', format, outfile: bundle });
    const relative = { PADDOCK_PROGRAM: path.relative(cwd, paddock) };
    assert.deepEqual(await execute(t, [process.execPath, bundle], { cwd, env: relative }), works);

    const programs = `node_modules/paddock-runtime-linux-${process.arch}-glibc`;
    fs.mkdirSync(`${cwd}/app.asar/${programs}/bin`, { recursive: true });
    fs.writeFileSync(`${cwd}/app.asar/${programs}/bin/paddock`, 'cannot be run from inside an archive');
    fs.mkdirSync(`${cwd}/app.asar.unpacked/${programs}`, { recursive: true });
    fs.symlinkSync(path.dirname(paddock), `${cwd}/app.asar.unpacked/${programs}/bin`);
    assert.deepEqual(await execute(t, [process.execPath, bundle], { cwd }), works);
  });
}

test("a command has the app's umask, priority, limits, processors and groups, as they are at the call", async (t) => {
  const facts = "umask; nice; ulimit -n; grep -E '^(Groups|Cpus_allowed):' /proc/self/status";
  const source = `import { execSync } from 'node:child_process'; import assert from 'node:assert/strict'; import os from 'node:os';
    const chat = new paddock.Runtime().owner('chat');
    const { jobId } = await chat.run({ command: 'sleep 60', background: true });
    for (const change of [
      () => {},
      ...[0o77, 0o27, 0o7, 0o2, 0o17, 0o37, 0o22].map((mask) => () => process.umask(mask)),
      () => os.setPriority(os.getPriority() + 1),
      () => execSync('taskset -p 1 ' + process.pid),
      () => execSync('prlimit --nofile=200:200 --pid ' + process.pid),
      () => chat.jobRead(jobId).then(({ state }) => assert.equal(state, 'running')),
      () => process.getuid() === 0 && process.setgroups([7]),
    ]) {
      await change();
      assert.equal((await paddock.run("${facts}", { shell: true })).stdout, String(execSync("${facts}")));
    }`;
  assert.deepEqual(await launchApp(t, source).ended(), { stdout: '', stderr: '', status: 0, signal: null });
});

test('the range ends with a child that the app has killed, and not with one that takes a signal and lives', async (t) => {
  const start = async (rest) => {
    const witness = new Witness(t);
    const child = await spawn(witness.script(`${stubbornDaemon}; ${rest}`), { shell: true, grace: 100 });
    t.after(() => child.stop());
    await witness.heard(/ready/);
    return { witness, child };
  };
  for (const [signal, rest] of [
    ['SIGTERM', 'sleep 60'],
    ['SIGINT', 'exec sleep 60'],
    ['SIGKILL', 'true'],
  ]) {
    const { witness, child } = await start(rest);
    if (rest === 'true') await child.exited;
    child.kill(signal);
    await child.settled;
    assert.equal(witness.anyoneAlive(), false);
  }
  const { witness, child } = await start('trap exit HUP; echo trapped >&9; read x');
  await witness.heard(/trapped/);
  child.kill('SIGHUP');
  await child.exited;
  assert.equal((await child.inspect()).processes.length, 1);
});

test('linger says how long what a command leaves may take', async () => {
  const late = '(sleep .5; echo late) &';
  assert.equal((await run(late, { shell: true })).stdout, '');
  assert.equal((await run(late, { shell: true, linger: Number.POSITIVE_INFINITY })).stdout, 'late\n');
});

test("a terminal's signal is spelt as a child's", async () => {
  const terminal = await spawnTerminal(['sh', '-c', 'kill $$']);
  terminal.output.resume();
  assert.equal((await terminal.settled).signal, 'SIGTERM');
});

test('a contained ssh-agent does not outlive its command', async (t) => {
  const { stdout } = await execute(t, contain(['ssh-agent', '-s']));
  await eventually(() => !fs.existsSync(`/proc/${stdout.match(/PID=(\d+)/)[1]}`));
});

test('a run with a timeout rejects when the link to its server has dropped', async (t) => {
  const runtime = runtimeFor(t, { command: indirectServer });
  const server = serverOf(await runtime.spawn(['sleep', '60']));
  process.kill(server, 'SIGSTOP');
  await assert
    .rejects(runtime.run(['sleep', '60'], { timeout: 100, grace: 100 }), { code: 'unconfirmed' })
    .finally(() => process.kill(server, 'SIGCONT'));
});
