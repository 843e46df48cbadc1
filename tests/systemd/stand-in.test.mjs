// What Paddock makes of a manager that refuses, and of one that cannot be believed.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { execute, launch, paddock, tempFolder, Witness } from '../clients/support/harness.js';
import { honest, job, standIn } from './stand-in.mjs';

const reportFile = () => path.join(tempFolder(), 'report');
const read = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));

async function runUnder(t, handlers) {
  const file = reportFile();
  const ending = await execute(t, [paddock, 'run', '--report', file, '--', 'echo', 'ran'], { env: await standIn(t, handlers) });
  return { ...ending, ...read(file) };
}

const startsThen = (act) => ({ start: (call) => [call.reply(['o', job]), act(call)] });
const callsIt = (state) => ({ state: (call) => call.reply(['v', state]) });

test('an honest stand-in gets the command a scope', async (t) => {
  const { stdout, containment } = await runUnder(t, {});
  assert.deepEqual([stdout, containment], ['ran\n', 'systemd-scope']);
});

const refusals = {
  'denies access': { start: (call) => call.refuse('org.freedesktop.DBus.Error.AccessDenied') },
  'fails the job': startsThen((call) => call.endJob('failed')),
  'hangs up': { start: (call) => call.socket.destroy() },
  'hangs up during the job': startsThen((call) => call.socket.end()),
  'is stopping the scope': callsIt(['s', 'deactivating']),
};
for (const [name, handlers] of Object.entries(refusals)) {
  test(`a manager that ${name} means a fallback`, async (t) => {
    const { status, stdout, containment } = await runUnder(t, handlers);
    assert.deepEqual([status, stdout, containment], [0, 'ran\n', 'cgroup']);
  });
}

const untrusted = {
  'success without the move': [startsThen((call) => call.endJob('done')), /keeper is not in paddock-/],
  'an unknown result': [startsThen((call) => call.endJob('splendid')), /unknown result 'splendid'/],
  "another unit's name on our job": [startsThen((call) => call.endJob('done', 'other.scope')), /other\.scope/],
  'a malformed signal': [startsThen((call) => call.emit('JobRemoved', ['s', 'done'])), /malformed JobRemoved/],
  'a reply of the wrong type': [{ start: (call) => call.reply(['u', 7]) }, /names no job/],
  'bytes that are no message': [{ start: (call) => call.socket.write('x'.repeat(64)) }, /malformed message/],
  'an unknown state': [callsIt(['s', 'dozing\x1b[2J']), /called it 'dozing\\x1b/],
  'a dead unit that holds the keeper': [callsIt(['s', 'inactive']), /called it 'inactive'/],
  'a failed unit after a job that was done': [callsIt(['s', 'failed']), /called it 'failed'/],
  'a state of the wrong type': [callsIt(['u', 1]), /names no state/],
};
for (const [name, [handlers, cause]] of Object.entries(untrusted)) {
  test(`${name} stops the launch`, async (t) => {
    const { status, stdout, stderr } = await runUnder(t, handlers);
    assert.deepEqual([status, stdout], [125, '']);
    assert.match(stderr, /systemd user manager cannot be trusted/);
    assert.match(stderr, cause);
  });
}

test('a unit that is reported dead while its process lives is no proof', async (t) => {
  const witness = new Witness(t);
  const file = reportFile();
  let state = 'active';
  const env = await standIn(t, {
    start: honest.start,
    state(call) {
      call.reply(['v', ['s', state]]);
      state = 'inactive';
      call.emit('UnitRemoved', ['s', call.unit], ['o', '/org/freedesktop/systemd1/unit/x']);
    },
  });
  const script = witness.script('trap "" TERM; echo ready >&9; sleep 60');
  const { child, ended } = launch(t, [paddock, 'run', '--grace', '100ms', '--report', file, '--', 'bash', '-c', script], { env });
  await witness.heard(/ready/);
  child.kill('SIGTERM');
  await ended();
  assert.equal(witness.anyoneAlive(), false);
  const { containment, signal, confirmed_empty } = read(file);
  assert.deepEqual([containment, signal, confirmed_empty], ['systemd-scope', 'KILL', true]);
});
