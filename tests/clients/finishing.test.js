// A process that is finishing a command's output is waited for. A daemon holds up nobody.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'node:test';
import { eventually } from './support/eventually.js';
import { execute, launch, paddock, tempFolder, Witness } from './support/harness.js';
import { agent, assertFields } from './support/jobs.js';

const fronts = { 'paddock-shell': [`${paddock}-shell`, '-c'], 'paddock run': [paddock, 'run', '--', 'bash', '-c'] };
const slowPipes = [
  'exec > >(sleep .3; cat); echo hi',
  'echo hi > >(text=$(cat); sleep .3; echo "$text")',
  'echo hi > >(tee >(sleep .3; cat) >/dev/null)',
  'exec > >(sleep .3; cat); sleep 2 & echo hi',
  '(exec > >(sleep .3; cat); echo hi) & wait',
  // Nobody reads its standard output any more, and it still has something to deliver.
  'exec 3>&1; echo hi | tee >(text=$(cat); sleep .3; echo "$text" >&3) | grep -q hi',
];

for (const [name, front] of Object.entries(fronts)) {
  test(`${name}: output behind a slow pipe is whole`, async (t) => {
    for (const script of slowPipes) assertFields(await execute(t, [...front, script]), { stdout: 'hi\n', status: 0 });
    const cwd = tempFolder();
    await execute(t, [...front, 'seq 9 > >(sleep .3; gzip >out.gz)'], { cwd });
    assert.equal((await execute(t, ['sh', '-c', 'zcat out.gz | wc -l'], { cwd })).stdout, '9\n');
  });

  // Under a sanitizer, each start takes far longer.
  const runs = process.env.PADDOCK_SANITIZE ? 5 : 125;
  test(`${name}: tee loses nothing in ${8 * runs} runs under load`, async (t) => {
    const loop = `for _ in {1..${runs}}; do "$@" 'exec > >(tee log) 2>&1; echo hi' | cat; done`;
    const lanes = Array.from({ length: 8 }, async () => {
      const { child, output } = launch(t, ['bash', '-c', loop, 'bash', ...front]);
      await once(child, 'close');
      assert.deepEqual(output, { stdout: 'hi\n'.repeat(runs), stderr: '' });
    });
    await Promise.all(lanes);
  });

  test(`${name}: no daemon is taken for it, and past the bound the caller is told`, async (t) => {
    for (const script of [
      'sleep 3 &',
      'echo x | sleep 30 &',
      'exec > >(cat); sleep 30 &',
      'echo x | setsid -f sleep 30',
      'perl -e "fork or sleep 30"',
      'perl >/dev/null 2>&1 <<<"fork or sleep 30"',
    ]) {
      const { stderr } = await execute(t, ['sh', '-c', 'echo unread | "$@"', 'sh', ...front, script]);
      assert.doesNotMatch(stderr, /passing it on/, script);
    }
    const { stdout, stderr, status } = await execute(t, [
      'sh',
      '-c',
      '"$@"; exit',
      'sh',
      ...front,
      'exec > >(sleep 30; cat); echo hi',
    ]);
    assert.equal(stdout, '');
    // Under paddock-shell nothing is lost, since the rest goes to the job.
    assert.equal(status, name === 'paddock run' ? 125 : 0);
    assert.match(stderr, /the output (is not whole|may be cut short)/);
  });
}

test('a filter passes on what it has buffered when the daemon beside it is stopped', async (t) => {
  const { stdout } = await execute(t, [...fronts['paddock run'], 'exec > >(sort); echo hi; sleep 30 &']);
  assert.equal(stdout, 'hi\n');
});

test('the tool run replies with the whole output', async (t) => {
  const { tool } = await agent(t);
  for (const command of slowPipes) assertFields(await tool('run', { command }), { output: 'hi\n', exit_code: 0 });
});

test('paddock-shell passes on that its reader has gone, even to a silent command', async (t) => {
  const [cwd, witness] = [tempFolder(), new Witness(t)];
  fs.writeFileSync(`${cwd}/log`, 'one\n');
  const script = '"$PADDOCK-shell" "$0" | head -1';
  assert.equal((await execute(t, ['sh', '-c', script, witness.script('tail -f log')], { cwd })).stdout, 'one\n');
  await witness.allGone();
});

test('a standard error that nobody reads does not hold up the output', async (t) => {
  const script = 'head -c 1M /dev/zero >&2 & sleep .2; echo on; wait';
  const { output } = launch(t, ['bash', '-c', '"$PADDOCK-shell" "$0" 2> >(sleep 20)', script]);
  await eventually(() => output.stdout === 'on\n');
});
