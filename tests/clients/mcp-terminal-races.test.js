// Type-ahead that races the shell's prompts, under CPU load. PADDOCK_RACES sets the number of races for each
// shell, and PADDOCK_SEED the first seed.
import assert from 'node:assert/strict';
import os from 'node:os';
import { test } from 'node:test';
import { Witness, launch, seeded } from './support/harness.js';
import { assertFields, gate } from './support/jobs.js';
import { finished, forEachShell, open, openShell } from './support/terminals.js';

const races = Number(process.env.PADDOCK_RACES ?? 60);
const firstSeed = Number(process.env.PADDOCK_SEED ?? 1);

function spin(microseconds) {
  for (const end = performance.now() + microseconds / 1000; performance.now() < end; );
}

function loadTheProcessors(t) {
  // Each ends with its input, and so with this process.
  const script = 'while ! read -t 0; do :; done';
  for (let count = Math.min(os.availableParallelism(), 8); count > 0; count--) launch(t, ['bash', '-c', script]);
}

/**
 * Types a few quick commands and then one that blocks, in pieces cut at random and at random moments. Until the
 * test lets that one go, the shell has work left, except between whole lines. Resolves to whether the watch
 * claimed otherwise.
 *
 * `watch.typeAndWait` resolves once the watch takes the shell to be done, and `watch.type` to whether it does now.
 */
async function isFooled(watch, seed, { witness, held }) {
  const below = seeded(seed);
  const quick = () => ['true', '/bin/true', '', `for i in {0..${below(300)}}; do :; done`, 'x=$(echo)'][below(5)];
  const lines = Array.from({ length: 1 + below(3) }, quick);
  let rest = `${lines.join('\n')}\necho "<${seed}>" >&9; ${held.wait}\n`;
  let fooled = false;
  for (let pieces = below(4); pieces > 0; pieces--) {
    // Most often just after a line end, so that the next piece meets the prompt as it is being made.
    const size = below(3) > 0 ? rest.indexOf('\n') + 1 : 1 + below(12);
    if (size >= rest.length) break;
    const piece = rest.slice(0, size);
    rest = rest.slice(size);
    if ((await watch.type(piece)) && !piece.endsWith('\n')) fooled = true;
    spin(below(4) * below(500));
  }
  let done = false;
  const waited = watch.typeAndWait(rest).then(() => (done = true));
  await witness.heard(new RegExp(`<${seed}>`));
  // Replies keep their order, so an early end of the wait has been heard of by the time that this is answered.
  fooled = (await watch.type('')) || done || fooled;
  held.open();
  await waited;
  return fooled;
}

/** Resolves to the seeds that fooled the watch. `settle` waits until the shell is really done. */
async function race(t, terminal, watch, { count, stopAt = count }) {
  const props = { witness: new Witness(t), held: gate(t) };
  await terminal.send(props.witness.script('true'));
  loadTheProcessors(t);
  const fooledBy = [];
  for (let seed = firstSeed; seed < firstSeed + count && fooledBy.length < stopAt; seed++) {
    if (await isFooled(watch, seed, props)) fooledBy.push(seed);
    await watch.settle();
  }
  t.diagnostic(`fooled ${fooledBy.length} times`);
  return fooledBy;
}

forEachShell((shell) => {
  test(`is never falsely idle or finished in ${races} races`, async (t) => {
    const terminal = await openShell(t, shell);
    const watch = {
      type: async (text) => {
        const { activity, wait } = await terminal.type(text);
        return activity !== 'busy' || wait === 'finished';
      },
      // With `until`, a seeming wait for input does not end the wait.
      typeAndWait: (text) => terminal.type(text, { until: 'never', wait_ms: 10_000 }),
      settle: async () => assert.equal((await terminal.read()).activity, 'idle'),
    };
    assert.deepEqual(await race(t, terminal, watch, { count: races }), []);
  });

  test('takes the next command whole after an interrupt that races the prompt', async (t) => {
    const { send, press, signal, wait } = await openShell(t, shell);
    for (let seed = firstSeed; seed < firstSeed + races; seed++) {
      await send('true', { wait_ms: 0 });
      spin(seeded(seed)(1000));
      const reply = await (seed % 2 ? press('C-c') : signal('interrupt').then(() => wait()));
      assertFields({ seed, ...reply }, { seed, wait: 'finished' });
      // An interrupt can cut the hooks short, and then this one prompt has no proof.
      assert.notEqual(reply.activity, 'busy', reply.activity_reason);
      assertFields(await send(`echo ${seed}`), finished(`${seed}\n`));
    }
  });

  test('the same races fool a watch that trusts the mark in a prompt', async (t) => {
    const terminal = await open(t, ['env', 'PS1=<mark>', 'HISTFILE=', shell, shell === 'bash' ? '--norc' : '-f']);
    // Each call consumes the output so far, so only a later prompt counts.
    const watch = {
      type: async (text) => (await terminal.type(text)) && false,
      typeAndWait: (text) => terminal.type(text, { until: '<mark>', wait_ms: 10_000 }),
      settle: () => terminal.wait(),
    };
    // Unless the number of races was chosen, the first catch is enough.
    const limits = process.env.PADDOCK_RACES ? { count: races } : { count: 1000, stopAt: 1 };
    assert.notDeepEqual(await race(t, terminal, watch, limits), []);
  });
});

test("zsh's hooks are as good as before, after interrupts have met every step of them", async (t) => {
  const { send, signal, wait } = await openShell(t, 'zsh');
  const below = seeded(firstSeed);
  for (let count = 0; count < 6000; count++) {
    await signal('interrupt');
    spin(below(500));
  }
  assertFields(await wait(), { wait: 'finished' });
  assertFields(await send('echo whole'), finished('whole\n'));
});
