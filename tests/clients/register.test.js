// One line contains all that a Node app starts, and changes nothing else.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { eventually } from './support/eventually.js';
import { paddock, skip, stubbornDaemon, tempFolder, Witness } from './support/harness.js';
import { person } from './support/person.js';
import { cwd, escapes, nobody, outputOf, startApp } from './support/registered.js';
import { tool } from './support/tools.js';

const literal = JSON.stringify;
const daemon = 'setsid -f sh -c "echo ready >&9; exec sleep 60" >/dev/null 2>&1';
/** As on macOS, there is then no room for a mark. */
const withoutMarks = ['prlimit', '--rss=1000000000000'];

function openWitness(t) {
  const witness = new Witness(t, fs.mkdtempSync(`${cwd}/witness-`));
  fs.chmodSync(path.dirname(witness.path), 0o755);
  fs.chmodSync(witness.path, 0o666);
  return witness;
}

const ends = {
  'kill()': 'const child = cp.spawn(file, args); await told(); child.kill();',
  'an aborted execFile': `const stop = new AbortController();
    const child = cp.execFile(file, args, { signal: stop.signal }, () => {});
    await told(); stop.abort(); child.kill();`,
  'SIGKILL of the app': 'cp.spawn(file, args); await told(); process.kill(process.pid, "SIGKILL");',
};

for (const user of [undefined, nobody]) {
  for (const [how, source] of Object.entries(ends)) {
    test(`no escape survives ${how}, as ${user ? 'an ordinary user' : 'ourselves'}`, async (t) => {
      if (user && process.getuid() !== 0) return skip(t, 'needs root');
      const witnesses = escapes.map(() => openWitness(t));
      const commands = escapes.map((name, at) => ['escape', witnesses[at].path, name]);
      const app = startApp(
        t,
        `process.stdin.setMaxListeners(0);
        ${literal(commands)}.map(async (args) => { const file = './paddock-test-child'; ${source} });
        setTimeout(() => {}, 30000);`,
        { user },
      );
      for (const witness of witnesses) await Promise.all([witness.heard(/escaped/), witness.heard(/ready/)]);
      assert.ok(witnesses.every((witness) => witness.anyoneAlive()));
      app.tell();
      await Promise.all(witnesses.map((witness, at) => witness.allGone().catch(() => assert.fail(escapes[at]))));
      assert.equal(app.output.stderr, '');
    });
  }
}

const newest = tool('node');
const variants = {
  '--import': {},
  '--require': { flags: ['--require', 'paddock-runtime/register'] },
  'the newest Node': { node: newest },
  'no marks': { before: withoutMarks },
};

for (const [name, options] of Object.entries(variants)) {
  const needsNewest = (t) => options.node && !newest.includes('/build/tools/') && !skip(t, 'needs the newest Node');

  test(`${name}: a child is what it would have been`, async (t) => {
    if (needsNewest(t)) return;
    const folder = tempFolder();
    fs.writeFileSync(`${folder}/bad`, '#!/no/such/interpreter\n', { mode: 0o755 });
    fs.writeFileSync(`${folder}/plain`, '');
    fs.writeFileSync(`${folder}/echo.cjs`, 'process.once("message", (m) => process.send(m, () => process.exit(4)))');
    const source = `
      import { promisify } from 'node:util';
      const say = (...facts) => console.log(JSON.stringify(facts));
      const child = cp.spawn('sh', ['-c', 'echo $$ $PPID; ls /proc/$$/fd; echo five >&3; exit 3'], { stdio: [0, 'pipe', 2, 'pipe'] });
      const [out, extra, end] = await Promise.all([child.stdout.toArray(), child.stdio[3].toArray(), once(child, 'exit')]);
      say(out.join('').replace(child.pid + ' ' + process.pid, 'ids'), extra.join(''), end, child.spawnfile, child.spawnargs);
      for (const file of ['no-such', '${folder}/bad', '${folder}/plain', '${folder}'])
        say((await once(cp.spawn(file), 'error'))[0].code, cp.spawnSync(file).error.code);
      say(cp.spawnSync('true', { cwd: '/no/such' }).error.code, cp.spawnSync('sh', ['-c', 'kill -USR1 $$']).signal);
      assert.throws(() => cp.spawnSync('true', { timeout: -1 }), { code: 'ERR_OUT_OF_RANGE' });
      assert.throws(() => cp.execSync('exit 5'), { status: 5 });
      say(String(cp.execFileSync('sh', ['-c', 'echo $0 $A'], { argv0: 'other', env: { A: 'b' } })));
      say(await promisify(cp.exec)('echo hi'), cp.spawnSync.name, cp.spawnSync.length);
      const forked = cp.fork('${folder}/echo.cjs');
      forked.send({ a: 1 });
      say(await once(forked, 'message'), await once(forked, 'exit'));`;
    assert.equal(await outputOf(t, source, options), await outputOf(t, source, { ...options, flags: [] }));
  });

  test(`${name}: only the range of the child that the app has ended is stopped`, async (t) => {
    if (needsNewest(t)) return;
    const [left, running, reloaded] = [1, 2, 3].map(() => new Witness(t));
    const ended = Array.from({ length: 6 }, () => new Witness(t));
    const [killed, byPid, inWorker, ...timedOut] = ended.map((each) =>
      literal(each.script(`${stubbornDaemon}; echo; exec sleep 60`)),
    );
    const app = startApp(
      t,
      `import { Worker } from 'node:worker_threads';
      const start = async (script) => { const child = cp.exec(script); await once(child.stdout, 'data'); return child; };
      cp.execSync(${literal(left.script(daemon))});
      await start(${literal(running.script(`${daemon}; echo; exec sleep 60`))});
      const server = await start(${literal(reloaded.script(`${daemon}; trap exit USR1; echo; read x`))});
      server.kill('SIGUSR1');
      (await start(${killed})).kill('SIGKILL');
      process.kill((await start(${byPid})).pid, 'SIGINT');
      const code = 'const c = require("node:child_process").exec(require("node:worker_threads").workerData); c.stdout.on("data", () => c.kill())';
      new Worker(code, { eval: true, workerData: ${inWorker}, execArgv: [] });
      cp.exec(${timedOut[0]}, { timeout: 500, killSignal: 'SIGUSR2' }, () => {});
      assert.throws(() => cp.execSync(${timedOut[1]}, { maxBuffer: 0.5 }), { code: 'ENOBUFS' });
      assert.equal(cp.spawnSync('sh', ['-c', ${timedOut[2]}], { timeout: 500 }).error.code, 'ETIMEDOUT');
      await told();
      process.exit();`,
      options,
    );
    // One that was stopped before it could speak is gone all the same, but the last line comes after all the starts.
    await ended.at(-1).heard(/ready/);
    await ended[2].heard(/ready/).catch(() => assert.equal(app.output.stderr, ''));
    for (const witness of ended) await witness.allGone();
    assert.deepEqual(
      [left, running, reloaded].map((witness) => witness.anyoneAlive()),
      [true, true, true],
    );
    app.tell();
    for (const witness of [left, running, reloaded]) await witness.allGone();
    assert.equal((await app.ended()).stderr, '');
  });
}

/** A script that counts its requests to end, takes a while over the first, and says when it has finished. */
const counting = (witness) =>
  `exec perl -e '$| = 1; open(W, ">", "${witness.path}"); select(W); $| = 1; $SIG{TERM} = sub { print "term\\n"; $asked = 1 };
    print "ready\\n"; sleep 1 until $asked; select(undef, undef, undef, .1) for 1..5; print "saved\\n"'`;

const askers = {
  'the app exits': [(script) => `cp.exec(${script}); await told(); process.exit();`],
  'the app kills it and exits': [(script) => `const c = cp.exec(${script}); await told(); c.kill(); process.exit();`],
  'the app signals its group': [
    (script) => `const c = cp.spawn('sh', ['-c', '(' + ${script} + ') & wait'], { detached: true });
      await told(); process.kill(-c.pid); await told();`,
  ],
  'an app that has forked this one exits': [
    (script) => `if (process.send) cp.exec('(' + ${script} + ') &'), setTimeout(() => {}, 30000);
      else cp.fork(process.argv[1]), await told(), process.exit();`,
  ],
  'a range around the app is stopped': [(script) => `cp.exec(${script});`, [paddock, 'run', '--']],
};

for (const [when, [source, before]] of Object.entries(askers)) {
  test(`a child is asked once, and has its grace period, when ${when}`, async (t) => {
    const witness = new Witness(t);
    const app = startApp(t, source(literal(counting(witness))), { before, env: { PADDOCK_GRACE: '3s' } });
    await witness.heard(/ready/);
    if (before) app.child.kill();
    else app.tell();
    await witness.allGone();
    await witness.heard(/^ready\nterm\nsaved\n$/);
  });
}

test('threads that spawn at once, some of them synchronously, each end only their own', async (t) => {
  const [kept, ended] = [new Witness(t), new Witness(t)];
  const app = startApp(
    t,
    `import { Worker, isMainThread } from 'node:worker_threads';
    if (isMainThread) {
      await Promise.all([1, 2, 3].map(() => once(new Worker(new URL(import.meta.url)), 'exit')));
      console.log('done');
      await told();
      process.exit();
    }
    for (let round = 0; round < 10; round++) {
      cp.execSync(${literal(kept.script("setsid -f sh -c 'echo $$ >&9; exec sleep 60' >/dev/null 2>&1"))});
      const child = cp.exec(${literal(ended.script(`${daemon}; echo; exec sleep 60`))});
      await once(child.stdout, 'data');
      child.kill();
    }`,
    { flags: ['--title', 'app', '--max-old-space-size=500', '--import', 'paddock-runtime/register'] },
  );
  await eventually(() => app.output.stdout || app.output.stderr);
  assert.equal(app.output.stderr, '');
  await eventually(() => !ended.anyoneAlive());
  for (const pid of (await kept.heard(/(\d+\n){30}/))[0].trim().split('\n')) process.kill(Number(pid), 0);
  app.tell();
  await kept.allGone();
});

const answeringDaemon = `setsid -f sh -c 'trap "echo alive >&9" USR1; sleep 60 & echo $$ >&9; wait; wait' >/dev/null 2>&1`;
/** A synchronous call with `maxBuffer: 1` kills this, once its daemon is there. */
const overflowing = 'setsid -f sh -c "echo ready >&9; echo more; exec sleep 60"; exec sleep 60';
const meanwhile = {
  'another waits a long time for its turn': '',
  'another forks unhooked': `new (process.binding('process_wrap').Process)()
    .spawn({ file: 'sleep', args: ['sleep', '60'], stdio: [] });`,
};
for (const [what, source] of Object.entries(meanwhile)) {
  test(`a thread that is slow to fork keeps its own child, while ${what}`, async (t) => {
    const [kept, ended] = [new Witness(t), new Witness(t)];
    const app = startApp(
      t,
      `import { Worker, isMainThread, parentPort, workerData } from 'node:worker_threads';
      if (!isMainThread) {
        // Node reads the options after the hook has asked for a mark.
        const stall = () => {
          parentPort.postMessage('');
          Atomics.wait(workerData, 0, 0);
        };
        cp.execSync(${literal(kept.script(answeringDaemon))}, { get cwd() { return stall(); } });
        process.exit();
      }
      const gate = new Int32Array(new SharedArrayBuffer(4));
      const slow = new Worker(new URL(import.meta.url), { workerData: gate });
      await once(slow, 'message');
      ${source}
      const forkAfterTheOther = () => {
        Atomics.store(gate, 0, 1);
        Atomics.notify(gate, 0);
        while (!fs.existsSync(${literal(`${kept.path}.forked`)})) Atomics.wait(gate, 0, 1, 5);
      };
      const script = ${literal(ended.script(overflowing))};
      const options = { maxBuffer: 1, get cwd() { return forkAfterTheOther(); } };
      assert.throws(() => cp.execSync(script, options), { code: 'ENOBUFS' });
      await told();
      process.exit();`,
    );
    const [pid] = await kept.heard(/\d+\n/);
    fs.writeFileSync(`${kept.path}.forked`, '');
    await ended.heard(/ready/);
    await ended.allGone();
    process.kill(Number(pid), 'SIGUSR1');
    await kept.heard(/alive/);
    app.tell();
    await kept.allGone();
    assert.equal(app.output.stderr, '');
  });
}

for (const moment of ['before', 'after']) {
  test(`a thread that is ended ${moment} it reads its grant mixes up no later children`, async (t) => {
    const [kept, ended] = [new Witness(t), new Witness(t)];
    const app = startApp(
      t,
      `import { syncBuiltinESMExports } from 'node:module';
      import { Worker, isMainThread, parentPort } from 'node:worker_threads';
      const stall = (milliseconds) => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
      if (!isMainThread) {
        cp.execSync('true');
        const { readSync } = fs;
        fs.readSync = (...args) => {
          if (${moment === 'after'}) readSync(...args);
          parentPort.postMessage('');
          stall(Infinity);
        };
        syncBuiltinESMExports();
        cp.execSync('true');
      }
      const worker = new Worker(new URL(import.meta.url));
      await once(worker, 'message');
      await worker.terminate();
      stall(1100); // The grant is overdue by then, and the warden reads the next request before its fork.
      cp.execSync(${literal(kept.script(answeringDaemon))}, { get cwd() { return stall(50); } });
      const script = ${literal(ended.script(`env -i ${overflowing}`))};
      assert.throws(() => cp.execSync(script, { maxBuffer: 1 }), { code: 'ENOBUFS' });
      await told();`,
    );
    const [pid] = await kept.heard(/\d+\n/);
    await ended.heard(/ready/);
    await ended.allGone();
    process.kill(Number(pid), 'SIGUSR1');
    await kept.heard(/alive/);
    app.child.kill();
    await kept.allGone();
  });
}

test('ps shows each range, and stop ends it', async (t) => {
  const [me, witness] = [person(t), new Witness(t)];
  const script = witness.script(`${stubbornDaemon}; exec sleep 61`);
  const app = startApp(t, `console.log(await once(cp.exec(${literal(script)}), 'exit'));await told()`, { env: me.env });
  await witness.heard(/ready/);
  const job = await eventually(async () => (await me.ps()).jobs[0]);
  assert.match(job.job_id, /^child-\d+$/);
  assert.equal(job.owner, `node-${app.child.pid}`);
  assert.deepEqual(job.processes.map(({ command }) => command).sort(), ['sleep 60', 'sleep 61']);
  const { stdout, status } = await me.says('stop', job.job_id);
  assert.match(stdout, /killed .*observed.*grace period ran out/);
  assert.equal(status, 0);
  assert.equal(witness.anyoneAlive(), false);
  await eventually(() => app.output.stdout.includes('SIGTERM'));
  assert.deepEqual((await me.ps()).jobs, []);
});

test("a warden's death stops nothing, and the next one takes over", async (t) => {
  const [me, first, second] = [person(t), new Witness(t), new Witness(t)];
  const source = `cp.execSync(${literal(first.script(daemon))}); await told();
    cp.execSync(${literal(second.script(daemon))}); await told(); process.exit();`;
  const app = startApp(t, source, { env: me.env });
  await eventually(async () => (await me.ps()).jobs[0]);
  const mark = fs.readFileSync(`/proc/${app.child.pid}/limits`, 'utf8').match(/resident set +(\d+)/)[1];
  const warden = Number(BigInt(mark) % 2n ** 22n);
  assert.equal(fs.readFileSync(`/proc/${warden}/comm`, 'utf8'), 'paddock-keeper\n');
  process.kill(warden, 'SIGKILL');
  await eventually(() => !fs.existsSync(`/proc/${warden}`));
  await me.says('run', '--', 'true');
  app.tell();
  await second.heard(/ready/);
  assert.equal(first.anyoneAlive(), true);
  app.tell();
  await Promise.all([first.allGone(), second.allGone()]);
  await eventually(() => !/range|scratch/.test(fs.readdirSync(`${me.env.XDG_RUNTIME_DIR}/paddock`).join()));
});

test('what the person has named is spared, and stays in sight', async (t) => {
  const [me, named, other] = [person(t), new Witness(t), new Witness(t)];
  const scripts = [named.script('echo ready >&9; exec tail -f /dev/null'), other.script(daemon)].map(literal);
  const source = `for (const script of [${scripts}]) cp.exec(script); await told(); process.exit();`;
  const app = startApp(t, source, { env: { ...me.env, PADDOCK_SPARE: 'tail' } });
  await eventually(async () => (await me.ps()).jobs.length === 2);
  app.tell();
  await other.allGone();
  const { spared } = await eventually(async () => ((all) => all.spared && all)(await me.ps()));
  assert.equal(named.anyoneAlive(), true);
  await me.says('stop', String(spared[0].pid));
  await named.allGone();
});

// A sanitizer has a thread of its own, which does.
test('an idle warden never wakes', { skip: Boolean(process.env.PADDOCK_SANITIZE) }, async (t) => {
  const me = person(t);
  const app = startApp(t, `cp.spawn('sleep', ['60']); await told();`, { env: me.env });
  await eventually(async () => (await me.ps()).jobs[0]);
  const mark = fs.readFileSync(`/proc/${app.child.pid}/limits`, 'utf8').match(/resident set +(\d+)/)[1];
  const tasks = `/proc/${BigInt(mark) % 2n ** 22n}/task`;
  const switches = () =>
    fs
      .readdirSync(tasks)
      .map((id) => fs.readFileSync(`${tasks}/${id}/status`, 'utf8').match(/.*ctxt.*/g))
      .join();
  await eventually(async () => {
    const before = switches();
    await setTimeout(1000);
    return switches() === before;
  });
});

test('where it cannot take effect, the line fails and says why', async (t) => {
  const failure = async (options) => await startApp(t, `console.log('ran')`, options).ended();
  const hookless = `data:text/javascript,import cp from 'node:child_process'; cp.spawn = () => ({ on() {} })`;
  for (const [options, why] of [
    [{ env: { PADDOCK_PROGRAM: '/no/such/paddock' } }, /ENOENT/],
    [{ env: { PADDOCK_GRACE: 'soon' } }, /PADDOCK_GRACE is 'soon'/],
    [{ flags: ['--import', hookless, '--import', 'paddock-runtime/register'] }, /does not go through/],
  ]) {
    const { stdout, stderr, status } = await failure(options);
    assert.deepEqual([stdout, status], ['', 1]);
    assert.match(stderr, /Paddock cannot contain this app's children/);
    assert.match(stderr, why);
  }
});
