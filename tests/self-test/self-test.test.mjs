// `paddock doctor --self-test`, on a sound machine and on one that lies.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { paddock, tempFolder } from '../clients/support/harness.js';

const built = (name) => path.join(path.dirname(paddock), name);

function commandLine(pid) {
  try {
    return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
}

/** Also checks that it is done in time, and leaves no process or file. */
function selfTest([program, ...args], flags, env = {}) {
  const folder = tempFolder();
  const options = { env: { ...process.env, ...env, TMPDIR: folder }, encoding: 'utf8', timeout: 30_000 };
  const result = spawnSync(program, [...args, 'doctor', '--self-test', ...flags], options);
  assert.ifError(result.error);
  const pids = fs.readdirSync('/proc').filter(Number);
  assert.deepEqual(
    pids.map(commandLine).filter((line) => line.includes(folder)),
    [],
  );
  assert.deepEqual(
    fs.readdirSync(folder).filter((name) => name.includes('self-test')),
    [],
  );
  return result;
}

/** The status, and the trials that did not simply end. */
function findings(launcher, env) {
  const { status, stdout } = selfTest(launcher, ['--json'], env);
  const { passed, containments } = JSON.parse(stdout);
  assert.equal(passed, status === 0);
  const trials = containments.flatMap(({ name, trials }) => trials.map((trial) => ({ containment: name, ...trial })));
  assert.ok(trials.length >= 11, stdout);
  return { status, odd: trials.filter(({ outcome }) => outcome !== 'ended') };
}

test('prints a table in which all has ended, and says what is not available', () => {
  const { status, stdout } = selfTest([paddock], []);
  assert.equal(status, 0, stdout);
  assert.match(stdout, /^paddock \S+ on Linux /);
  assert.match(stdout, /\| subreaper +\| process-group \|\n/);
  for (const row of ['double fork', 'daemon, both', 'host is killed', 'terminal is closed']) {
    assert.match(stdout, new RegExp(`^\\| ${row} +(\\| ended +){2,}\\|$`, 'm'));
  }
  assert.match(stdout, /^- the containment systemd-scope is unavailable/m);
});

for (const [sabotage, containment] of [
  ['subreaper', 'subreaper'],
  ['mark', 'process-group'],
]) {
  test(`exits 1 and blames ${containment} alone, when the kernel only pretends to set a ${sabotage}`, () => {
    const { status, odd } = findings([built('paddock-test-sabotage'), sabotage, paddock]);
    assert.equal(status, 1);
    assert.deepEqual([...new Set(odd.map((trial) => trial.containment))], [containment]);
    for (const name of ['double fork', 'host is killed', 'terminal is closed']) {
      assert.equal(odd.find((trial) => trial.name === name)?.outcome, 'broken', name);
    }
  });
}

test('where a hard limit leaves no room for a mark, the token and the output still tell', () => {
  const { status, odd } = findings(['bash', '-c', 'ulimit -x 100 && exec "$@"', 'bash', paddock]);
  assert.equal(status, 0);
  assert.deepEqual(
    odd.map(({ name, outcome }) => [name, outcome]),
    [['daemon, both', 'escaped']],
  );
});

test('under the Darwin layer, passes with the one known limit', () => {
  const { status, odd } = findings([built('darwin/paddock')], { PADDOCK_TEST_DARWIN_REFUSES: 'kqueue' });
  assert.equal(status, 0);
  assert.deepEqual(
    odd.map(({ name, outcome }) => [name, outcome]),
    [['daemon, both', 'escaped']],
  );
});

test('under the Darwin layer, fails where a sandbox refuses the process table', () => {
  const { status, odd } = findings([built('darwin/paddock')], { PADDOCK_TEST_DARWIN_REFUSES: 'table' });
  assert.equal(status, 1);
  assert.equal(odd.find(({ name }) => name === 'child').outcome, 'unconfirmed');
  assert.equal(odd.find(({ name }) => name === 'double fork').outcome, 'broken');
});
