// What the Node package does beyond child_process: ranges, stream modes, jobs and terminals.
import assert from 'node:assert/strict';
import childProcess from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { text } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import { test } from 'node:test';
import { eventually } from './support/eventually.js';
import { paddock, patience, stubbornDaemon, tempFolder, Witness } from './support/harness.js';
import { gate } from './support/jobs.js';
import { contain, run, runtimeFor, serverOf, spawn, spawnTerminal } from './support/node-package.js';

const sh = (script) => ['sh', '-c', script];
const written = (pid) => Number(fs.readFileSync(`/proc/${pid}/io`, 'utf8').match(/wchar: (\d+)/)[1]);
const waitsForPipe = (pid) => /pipe_write|pipe_wait/.test(fs.readFileSync(`/proc/${pid}/wchan`, 'utf8'));

test('exited is the command, and settled the whole range', async (t) => {
  const witness = new Witness(t);
  const child = await spawn(sh(witness.script(`${stubbornDaemon}; exit 3`)), { grace: 50 });
  assert.deepEqual(await child.exited, { exitCode: 3, signal: null });
  await witness.heard(/ready/);
  assert.equal(child.kill(), false);
  assert.equal((await child.inspect()).processes.length, 1);
  const { exitCode, cause, proof } = await child.stop();
  assert.deepEqual([exitCode, cause, proof, witness.anyoneAlive()], [3, 'request', 'kernel', false]);
  assert.deepEqual(await child.inspect(), { processes: [], ports: [] });
});

test('kill reaches the command alone, and the rest is stopped once that is gone', async (t) => {
  const witness = new Witness(t);
  const script = `sleep 60 & trap 'echo trapped >&9; read line; exit 7' TERM; echo ready >&9; wait`;
  const child = await spawn(sh(witness.script(script)));
  await witness.heard(/ready/);
  child.kill();
  await witness.heard(/trapped/);
  assert.equal((await child.inspect()).processes.length, 2);
  child.stdin.end();
  const { exitCode, cause } = await child.settled;
  assert.deepEqual([exitCode, cause, witness.anyoneAlive()], [7, 'request', false]);
});

test('aborting run rejects only once the range is gone', async (t) => {
  const witness = new Witness(t);
  const control = new AbortController();
  const script = witness.script(`echo partial; ${stubbornDaemon}; sleep 60`);
  const running = run(sh(script), { signal: control.signal, grace: 50 });
  await witness.heard(/ready/);
  control.abort('enough');
  await assert.rejects(running, (error) => {
    assert.deepEqual([error.name, error.cause, error.result.stdout], ['AbortError', 'enough', 'partial\n']);
    return !witness.anyoneAlive();
  });
});

test('nothing starts under a signal that is already aborted', async () => {
  const file = `${tempFolder()}/made`;
  for (const start of [run, spawn]) {
    await assert.rejects(start(['touch', file], { signal: AbortSignal.abort() }), { name: 'AbortError' });
  }
  await run(['true']);
  assert.equal(fs.existsSync(file), false);
});

test('streams can be files, merged, or kept to their newest bytes', async () => {
  const file = `${tempFolder()}/log`;
  await run(sh('echo one; echo two >&2'), { stdout: { file }, stderr: 'stdout' });
  await run(['echo', 'three'], { stdout: { file, append: true } });
  assert.equal((await run(['cat'], { stdin: { file } })).stdout, 'one\ntwo\nthree\n');
  const { stdout, droppedBytes } = await run(sh('head -c 5000000 /dev/zero; echo end'), { stdout: { collect: 4 } });
  assert.deepEqual([stdout, droppedBytes], ['end\n', { stdout: 5_000_000, stderr: 0 }]);
  const large = await run(['head', '-c', '5000000', '/dev/zero'], { stdout: { collect: 3_000_000 } });
  assert.equal(large.stdout.length, 3_000_000);
  await assert.rejects(run(['cat'], { stdin: { file: `${file}.none` } }), { code: 'ENOENT' });
});

test('a reader who stops slows that command alone, and loses nothing', async (t) => {
  const runtime = runtimeFor(t);
  const flood = await runtime.spawn(['head', '-c', '100000000', '/dev/zero']);
  const deaf = await runtime.spawn(['sleep', '60']);
  assert.equal(deaf.stdin.write(Buffer.alloc(20_000_000)), false);
  await eventually(() => written(flood.pid) > 1 << 20 && waitsForPipe(flood.pid));
  for (let call = 0; call < 20; ++call) assert.equal((await runtime.run(['echo', 'hi'])).stdout, 'hi\n');
  assert.ok(written(flood.pid) < 3 << 20, `it wrote ${written(flood.pid)} bytes`);
  let size = 0;
  for await (const bytes of flood.stdout) size += bytes.length;
  assert.deepEqual([size, (await flood.exited).exitCode], [100_000_000, 0]);
  deaf.kill();
  await assert.rejects(finished(deaf.stdin), { code: 'EPIPE' });
});

test('output can be read after the range has gone', async () => {
  const child = await spawn(['seq', '3']);
  await child.settled;
  assert.equal(await text(child.stdout), '1\n2\n3\n');
});

test('destroying the output breaks the pipe', async () => {
  const child = await spawn(['yes']);
  await once(child.stdout, 'data');
  child.stdout.destroy();
  assert.equal((await child.exited).signal, 'SIGPIPE');
});

test('many calls at once each get their own answer, and leave no descriptor', async (t) => {
  const runtime = runtimeFor(t);
  const anchor = await runtime.spawn(['cat']);
  const descriptors = () => fs.readdirSync(`/proc/${serverOf(anchor)}/fd`).length;
  const before = descriptors();
  const numbers = Array.from({ length: 100 }, (_, number) => number);
  const results = await Promise.all(
    numbers.map((number) => runtime.run(sh(`cat; exit ${number}`), { input: `${number}` })),
  );
  assert.deepEqual(
    results.map(({ stdout, exitCode }) => [stdout, exitCode]),
    numbers.map((number) => [`${number}`, number]),
  );
  for (const number of numbers) await assert.rejects(runtime.spawn([`none-${number}`]), { code: 'ENOENT' });
  // Four keepers stay for later commands, and each takes two.
  await eventually(() => descriptors() <= before + 8);
});

test('a killed keeper is an error, never an exit code', async (t) => {
  await assert.rejects(runtimeFor(t).run(sh('kill -KILL $PPID; exec sleep 60')), /keeper lost/);
});

test('under process-group the proof is only observed', async (t) => {
  const runtime = runtimeFor(t, { command: [paddock, 'serve', '--containment', 'process-group'] });
  const { proof, containment } = await runtime.run(['true']);
  assert.deepEqual([proof, containment], ['observed', 'process-group']);
});

test('contain makes a child of any library end whole', async (t) => {
  const witness = new Witness(t);
  const [program, ...args] = contain(sh(witness.script('setsid -f sleep 60; echo ready >&9; exec cat')));
  const child = childProcess.spawn(program, args);
  await witness.heard(/ready/);
  child.kill('SIGKILL');
  await witness.allGone();
});

test('an owner has jobs, and hears of their end', async (t) => {
  const runtime = runtimeFor(t);
  const chat = runtime.owner('chat');
  const command = 'echo "$Mixed_name"; read line; echo "got $line"; exit 4';
  const job = await chat.run({ command, env: { Mixed_name: 'up' }, keepStdin: true, background: true, until: 'up' });
  assert.deepEqual([job.state, job.output, job.wait, job.matchedLine], ['running', 'up\n', 'matched', 'up']);
  assert.match(job.text, /^up\n\[bash-\d+ running/);
  await assert.rejects(runtime.owner('other').jobRead(job.jobId), { code: 'wrong_owner' });

  const control = new AbortController();
  const waiting = chat.jobRead(job.jobId, { waitMs: 60_000 }, control.signal);
  await chat.list();
  control.abort();
  await assert.rejects(waiting, { name: 'AbortError' });

  const settled = once(runtime, 'jobSettled');
  assert.equal((await chat.jobSend(job.jobId, { text: 'it\n', until: 'got it' })).output, 'got it\n');
  const [{ owner, jobId, exitCode, proof }] = await settled;
  assert.deepEqual([owner, jobId, exitCode, proof], ['chat', job.jobId, 4, 'kernel']);

  await chat.run({ argv: ['sleep', '60'], background: true });
  assert.equal((await chat.archive()).jobs[0].reason, 'session archived');
  await assert.rejects(chat.run({ comand: 'true' }), /unknown argument 'comand'/);
});

test("an owner's terminal knows when its command has finished", async (t) => {
  const chat = runtimeFor(t).owner('chat');
  const { terminalId } = await chat.terminalOpen({ argv: ['bash', '--norc'] });
  const { output, exitCode, activity } = await chat.terminalSend(terminalId, { text: 'pwd; (exit 3)' });
  assert.deepEqual([output, exitCode, activity], [`${process.cwd()}\n`, 3, 'idle']);
  assert.equal((await chat.terminalClose(terminalId)).state, 'closed');
});

test('a raw terminal gives every byte, takes keys, and ends whole', async (t) => {
  const witness = new Witness(t);
  const script = `printf '\\033[31m\\377'; nohup setsid -f sleep 60 >/dev/null 2>&1; read line; stty size; exit 5`;
  const terminal = await spawnTerminal(sh(witness.script(script)), { cols: 80, rows: 24 });
  const pieces = [];
  terminal.output.on('data', (bytes) => pieces.push(bytes));
  await once(terminal.output, 'data');
  await terminal.resize(100, 30);
  await terminal.write(Buffer.from('é\r'));
  const [{ exitCode, proof }] = await Promise.all([terminal.settled, finished(terminal.output)]);
  assert.deepEqual([exitCode, proof, witness.anyoneAlive()], [5, 'kernel', false]);
  assert.equal(Buffer.concat(pieces).toString('latin1'), '\x1b[31m\xff\xc3\xa9\r\n30 100\r\n');
  await assert.rejects(terminal.write('late'), { code: 'refused' });
  await assert.rejects(spawnTerminal(['no-such-program']), { code: 'ENOENT' });
});

test("a raw terminal's program waits for a slow reader, and its screen is kept beside", async (t) => {
  const runtime = runtimeFor(t);
  const terminal = await runtime.spawnTerminal(['seq', '500000'], { owner: 'chat' });
  await eventually(() => written(terminal.pid) > 1 << 20);
  await runtime.run(['sleep', '0.3']);
  assert.ok(written(terminal.pid) < 2 << 20, `it wrote ${written(terminal.pid)} bytes`);
  const lines = (await text(terminal.output)).split('\r\n');
  assert.ok(lines.length === 500_001 && lines.slice(0, -1).every((line, index) => Number(line) === index + 1));
  assert.match((await runtime.owner('chat').terminalRead(terminal.id, { view: 'screen' })).output, /500000\n/);
});

test('output and errors that name one file share it', async () => {
  const cwd = tempFolder();
  const streams = { stdout: { file: `${cwd}/log` }, stderr: { file: `${cwd}/./log` } };
  await run(sh('echo first line; echo error >&2; echo last'), streams);
  assert.equal(fs.readFileSync(`${cwd}/log`, 'utf8'), 'first line\nerror\nlast\n');
});

test('a file that would not mean what it says is refused', async (t) => {
  await assert.rejects(run(['cat'], { stdin: { file: new Witness(t).path } }), /is a FIFO/);
  for (const file of ['/dev/stdout', '/dev/fd/7', '//proc/self/fd/1']) {
    await assert.rejects(run(['echo'], { stdout: { file } }), /descriptor of the server's/);
  }
});

test('output that is cut short is no success', async () => {
  await assert.rejects(run(['bash', '-c', 'echo early; exec > >(sleep 30; cat); echo late']), ({ code, result }) => {
    assert.deepEqual([code, result.exitCode, result.stdout], ['cut_short', 0, 'early\n']);
    return true;
  });
});

test('a leftover that waits for a busy app is not cut short', async (t) => {
  const [witness, go, exiting] = [new Witness(t), gate(t), `${tempFolder()}/exiting`];
  // A leftover that is not waiting has only 100 ms. So the command stays until the first credit and the server's
  // buffer are used up, and little more than the pipe holds is left to write.
  const script = `echo ready >&9; ${go.wait}; head -c 1500000 /dev/zero &
    until (( $(sed -n 's/^wchar: //p' /proc/$!/io) > ${(1024 + 256) << 10} )); do sleep 0.01; done; : >${exiting}`;
  const done = runtimeFor(t).run(['bash', '-c', witness.script(script)], { encoding: 'buffer', timeout: 2 * patience });
  await witness.heard(/ready/);
  go.open();
  const beBusy = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
  for (const began = Date.now(); !fs.existsSync(exiting); beBusy(10)) assert.ok(Date.now() - began < patience);
  beBusy(600);
  assert.equal((await done).stdout.length, 1_500_000);
});

test('all of an unread stream leaves the server once its range is gone', async (t) => {
  const runtime = runtimeFor(t);
  const child = await runtime.spawn(['head', '-c', '1200000', '/dev/zero']);
  await child.settled;
  await eventually(() => child.stdout.readableLength === 1_200_000);
});

test('a server that never answers does not outlast a signal or a timeout', async (t) => {
  const runtime = runtimeFor(t, { command: sh('exec cat >/dev/null') });
  await assert.rejects(runtime.run(['true'], { signal: AbortSignal.timeout(20) }), { name: 'AbortError' });
  await assert.rejects(runtime.spawn(['true'], { timeout: 1 }), { code: 'ETIMEDOUT' });
});

test('a raw terminal takes a large paste, and refuses one that it would cut', async (t) => {
  const terminal = await runtimeFor(t).spawnTerminal(sh('stty -echo; echo ready; wc -c'));
  let shown = '';
  terminal.output.on('data', (bytes) => {
    shown += bytes;
  });
  await eventually(() => shown.includes('ready'));
  await assert.rejects(terminal.write('x'.repeat(5000)), { code: 'limit_reached' });
  await terminal.write(Buffer.from(`${'ninebytes\n'.repeat(15_000)}\x04`));
  await eventually(() => shown.includes('150000'));
});
