// `paddock run` and `paddock-shell` fork their keeper, and make a runtime only for a command that lasts.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { execute, launch, paddock, stubbornDaemon, tempFolder, Witness } from './support/harness.js';

const shell = path.join(path.dirname(paddock), 'paddock-shell');
const starters = { run: (script) => [paddock, 'run', '--', 'sh', '-c', script], shell: (script) => [shell, script] };

// A sanitizer needs the descriptors that one of these takes away.
const unsanitized = { skip: Boolean(process.env.PADDOCK_SANITIZE) };

for (const [name, argv] of Object.entries(starters)) {
  test(`${name}: the keeper shows nothing of its host's command line, and outlives that host`, async (t) => {
    const witness = new Witness(t);
    const script = witness.script(`${stubbornDaemon}; echo "keeper $PPID" >&9; sleep 60 # telltale`);
    launch(t, argv(script));
    const [, keeper] = await witness.heard(/keeper (\d+)\n/);
    await witness.heard(/ready/);
    const commandLine = (pid) => fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    assert.match(commandLine(keeper), /^paddock-keeper\0+$/);
    const host = Number(fs.readFileSync(`/proc/${keeper}/status`, 'utf8').match(/PPid:\s+(\d+)/)[1]);
    assert.match(commandLine(host), name === 'shell' ? /^paddock-shell\0+$/ : /telltale/);
    process.kill(host, 'SIGKILL');
    await witness.allGone();
  });

  test(`${name}: a command that ends as the runtime takes over runs once, and has its own exit code`, async (t) => {
    const count = `${tempFolder()}/count`;
    for (let round = 0; round < 40; round++) {
      const script = `printf x >>${count}; i=0; while [ $i -lt ${round * 100} ]; do i=$((i+1)); done; echo out; exit ${round}`;
      const { status, stdout, stderr } = await execute(t, argv(script));
      assert.deepEqual([status, stdout, stderr], [round, 'out\n', '']);
    }
    assert.equal(fs.readFileSync(count, 'utf8').length, 40);
  });

  test(
    `${name}: whichever descriptor is the last, a command runs at most once and leaves nothing`,
    unsanitized,
    async (t) => {
      const outcomes = new Set();
      for (let limit = 6; limit < 36; limit++) {
        const count = `${tempFolder()}/count`;
        const script = `ulimit -n 64; echo $$ >>${count}; exec sleep 0.02`;
        const { status, stderr } = await execute(t, ['prlimit', `--nofile=${limit}:64`, ...argv(script)]);
        const pids = fs.existsSync(count) ? fs.readFileSync(count, 'utf8').split('\n').filter(Boolean) : [];
        const refused = name === 'run' && status === 125;
        assert.deepEqual([status, pids.length], refused ? [125, 0] : [0, 1], `${limit}: ${stderr}`);
        for (const pid of pids) assert.equal(fs.existsSync(`/proc/${pid}`), false);
        outcomes.add(stderr === '');
      }
      assert.equal(outcomes.size, 2);
    },
  );

  test(`${name}: a signal that comes as the command starts is not lost`, async (t) => {
    for (let round = 0; round < 30; round++) {
      const { child, ended } = launch(t, argv('trap "exit 7" USR1; echo; while :; do sleep 0.01; done'));
      child.stdout.once('data', () => child.kill('SIGUSR1'));
      assert.equal((await ended()).status, 7);
    }
  });
}

test('a command that ends at once has the same report as one that lasts', async (t) => {
  const reportOf = async (...argv) => {
    const file = `${tempFolder()}/report`;
    await execute(t, [paddock, 'run', '--report', file, '--', ...argv]);
    const { wall_ms, cpu_ms, ...rest } = JSON.parse(fs.readFileSync(file, 'utf8'));
    assert.ok(wall_ms >= 0 && cpu_ms >= 0);
    return { wall_ms, rest };
  };
  const [quick, lasting] = [await reportOf('true'), await reportOf('sleep', '0.1')];
  assert.deepEqual(quick.rest, lasting.rest);
  assert.ok(lasting.wall_ms >= 100);
});

test("the keeper's command line has no folder, which a pattern could match", async (t) => {
  const { stdout } = await execute(t, [paddock, 'wrap', 'sh', '-c', 'cat /proc/$PPID/cmdline']);
  assert.match(stdout, /^paddock-keeper\0/);
});
