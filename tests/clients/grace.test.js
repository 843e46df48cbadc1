// Every kind of stop asks once, gives the whole grace period, and says when that was not enough.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { eventually } from './support/eventually.js';
import { execute, launch, paddock, skip, stubbornDaemon, tempFolder, Witness } from './support/harness.js';
import { agent, assertFields, gate } from './support/jobs.js';
import { Terminal } from './support/terminal.js';

/** A program whose clean-up takes a while, and which says each TERM that it gets. */
function counter(t) {
  const [witness, file] = [new Witness(t), path.join(tempFolder(), 'counter')];
  const script = `#!/usr/bin/python3
import os, signal, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
say = open("${witness.path}", "w", buffering=1).write
time.sleep(0.3)
say(f"ready {os.getpid()}\\n")
terms = int(bool(signal.sigtimedwait([signal.SIGTERM], 30)))
while signal.sigtimedwait([signal.SIGTERM], 0.7): terms += 1
say(f"got {terms}\\n")
`;
  fs.writeFileSync(file, script, { mode: 0o755 });
  return {
    file,
    ready: () => witness.heard(/ready (\d+)\n/),
    terms: async () => Number((await witness.heard(/got (\d+)\n/))[1]),
  };
}

for (const containment of ['auto', 'subreaper', 'process-group']) {
  test(`${containment}: one TERM, however ranges nest`, async (t) => {
    const { tool } = await agent(t, { flags: ['--structured', '--containment', containment] });
    const nestings = [
      (file) => `"$PADDOCK" run -- ${file}`,
      (file) => `"$PADDOCK" wrap -- ${file}`,
      (file) => `"$PADDOCK" wrap -- "$PADDOCK-shell" ${file} | cat`,
      (file) => `"$PADDOCK-shell" '${file} &'; sleep 60`,
      // This host neither ends nor passes the request on.
      (file) => `trap '' TERM; "$PADDOCK" run -- ${file}; :`,
    ];
    const trials = nestings.map(async (nesting) => {
      const program = counter(t);
      const { job_id } = await tool('run', { command: nesting(program.file), background: true });
      await program.ready();
      assertFields(await tool('job_stop', { job_id }), { state: 'killed', forced: undefined });
      assert.equal(await program.terms(), 1, String(nesting));
    });
    await Promise.all(trials);
  });
}

test('a TERM for the whole process group is not repeated', async (t) => {
  for (const front of [[paddock, 'run'], [`${paddock}-shell`]]) {
    const program = counter(t);
    const { child } = launch(t, [...front, program.file]);
    await program.ready();
    process.kill(-child.pid, 'SIGTERM');
    assert.equal(await program.terms(), 1);
  }
});

test('in a pipeline, wrap passes on what is sent to it, and not what is sent to the job', async (t) => {
  const terminal = await Terminal.open(t);
  for (const target of ['%+', '$(jobs -p %+)']) {
    const program = counter(t);
    terminal.enter(`"$PADDOCK" wrap -- ${program.file} | cat &`);
    await terminal.prompt();
    await program.ready();
    terminal.enter(`kill ${target}; wait`);
    assert.equal(await program.terms(), 1);
    await terminal.prompt();
  }
});

test('grace_ms sets the period, and the reply says when it has run out', async (t) => {
  const { tool } = await agent(t);
  const start = (more) =>
    tool('run', {
      command: `trap 'sleep .5; exit 7' TERM; echo up; sleep 60 & wait`,
      background: true,
      until: ['up'],
      ...more,
    });
  const stop = async (started, more) => tool('job_stop', { job_id: (await started).job_id, ...more });
  const cut = await stop(start());
  assertFields(cut, { signal: 'KILL', forced: true });
  assert.match(cut.text, /grace period ran out.*grace_ms/);
  assertFields(await stop(start({ grace_ms: 9000 })), { exit_code: 7, forced: undefined });
  assertFields(await stop(start(), { grace_ms: 9000 }), { exit_code: 7, forced: undefined });
  assertFields(await stop(start({ grace_ms: 9000 }), { grace_ms: 0 }), { signal: 'KILL', forced: true });
});

test('after the server has gone, a job can clean up and print, and is killed in the end', async (t) => {
  const [witness, go] = [new Witness(t), gate(t)];
  const { tool, client } = await agent(t, { flags: ['--structured', '--grace', '4s'] });
  const command = `${stubbornDaemon}; trap "${go.wait}; seq 100000 && echo cleaned >&9" TERM; echo up; sleep 60 & wait`;
  await tool('run', { command: witness.script(command), background: true, until: ['up'] });
  await witness.heard(/ready/);
  await client.close();
  go.open();
  await witness.heard(/cleaned/);
  await witness.allGone();
});

test('what a killed server and its keeper have left is asked by the next start', async (t) => {
  const [program, env] = [counter(t), { XDG_RUNTIME_DIR: tempFolder() }];
  const { tool, client } = await agent(t, { env, flags: ['--structured'] });
  await tool('run', { argv: [program.file], background: true });
  const [, pid] = await program.ready();
  const keeper = Number(fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ')[3]);
  process.kill(client.transport.pid, 'SIGSTOP');
  process.kill(keeper, 'SIGKILL');
  process.kill(client.transport.pid, 'SIGKILL');
  await client.close();
  await execute(t, [paddock, 'run', '--', 'true'], { env });
  assert.equal(await program.terms(), 1);
});

test('as process 1, the server waits for its keepers', async (t) => {
  if (!process.env.PADDOCK_TEST_PID_NAMESPACE) return skip(t, 'needs root, for a pid namespace');
  const program = counter(t);
  const { child } = launch(t, ['unshare', '--pid', '--fork', '--kill-child', '--mount-proc', paddock, 'mcp']);
  const params = { name: 'run', arguments: { argv: [program.file], background: true } };
  child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })}\n`);
  await program.ready();
  child.stdin.end();
  assert.equal(await program.terms(), 1);
});

test('wrap says for what it waits, and Ctrl-C ends the wait', async (t) => {
  const [terminal, witness] = [await Terminal.open(t), new Witness(t)];
  fs.writeFileSync(`${terminal.folder}/agent`, witness.script(`${stubbornDaemon}; read -r; exit 3`));
  terminal.enter('"$PADDOCK" wrap --grace 1m -- bash agent');
  await witness.heard(/ready/);
  terminal.enter('');
  await terminal.shows(/waiting up to 1m00s for sleep \(pid \d+\) to end/);
  terminal.press('C-c');
  assert.equal(await terminal.prompt(), 3);
  assert.equal(witness.anyoneAlive(), false);
});

test('under nohup wrap outlives its parent, and otherwise it says why it has stopped', async (t) => {
  for (const [prefix, words] of [
    ['nohup', /^went on\n$/],
    ['', /the process that started it has ended/],
  ]) {
    const [witness, go] = [new Witness(t), gate(t)];
    const program = witness.script(`echo ready >&9; ${go.wait}; echo went on >&2`);
    const parent = launch(t, ['bash', '-c', `${prefix} "$PADDOCK" wrap bash -c "$0" & read -r`, program]);
    await witness.heard(/ready/);
    parent.child.stdin.end();
    await once(parent.child, 'exit');
    if (prefix) go.open();
    assert.match((await parent.ended()).stderr, words);
  }
});

test("a suspended stranger in the caller's orphaned group lives", async (t) => {
  for (const front of ['"$PADDOCK" run -- true', '"$PADDOCK-shell" true']) {
    const script = `sleep 60 & kill -STOP $!; until grep -q ') T' /proc/$!/stat; do :; done; ${front}
      cut -d' ' -f3 /proc/$!/stat; kill -KILL $!`;
    assert.equal((await execute(t, ['bash', '-c', script])).stdout, 'T\n');
  }
});

test('a full-screen program that is killed leaves the window usable', async (t) => {
  const terminal = await Terminal.open(t);
  terminal.enter(String.raw`"$PADDOCK" wrap -- sh -c "printf '\033[?1049h\033[?1000h\033[?25l'; kill -KILL \$\$"`);
  await eventually(() => terminal.modes() === 'alternate 0, mouse 0, cursor 1' && /Killed/.test(terminal.screen()));
});
