import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { host, name } from './support/hosts.mjs';
import { assertDaemonSurvives, endings, leak } from './support/leaks.mjs';
import { Session } from './support/session.mjs';

const wrapped = `paddock wrap -- ${host.command}`;

const longestRule = (screen) => Math.max(0, ...(screen.match(/[─▀▄]+/g) ?? []).map((rule) => rule.length));

/** Suspends, resumes, presses Ctrl-C and resizes. Resolves to the status that the shell gave for the suspension. */
async function useInterface(session) {
  const { window } = session;
  // Before anything is typed, since Gemini CLI takes Ctrl-Z for "undo" while it can.
  const stopped = () => session.hostProcesses().some(({ state }) => state === 'T');
  window.press('C-z');
  if (name === 'gemini') {
    await window.shows(/again to suspend/);
    window.press('C-z');
  }
  const status = await window.prompt();
  await window.until(stopped, 'a stopped host');
  // Codex drops what is typed before it has drawn itself again.
  await window.enter('clear; fg');
  await window.until(() => !stopped() && window.isRaw(), 'the host to take the terminal back');
  await window.shows(host.ready);

  await window.type('half-written');
  window.press('C-c');
  await window.until((screen) => !screen.includes('half-written'), 'Ctrl-C to clear the input');
  assert.match((await session.perform([host.shell('echo resumed-$((6 * 7))')]))[0], /resumed-42/);

  // Only the host can draw a line that is longer than the window was.
  window.resize(200);
  await window.until((screen) => longestRule(screen) > 140, 'a wider interface');
  return status;
}

for (const [ending, end] of Object.entries(endings)) {
  // The interface is tried in the sessions that end by quitting, since a host is slow to start.
  const alsoInterface = ending === 'quit';

  test(`${name}: ${ending}${alsoInterface ? ', after resize, Ctrl-C, Ctrl-Z and fg' : ''}`, async (t) => {
    const live = async (subtest, command) => {
      const session = await Session.create(subtest);
      await session.start(command);
      const suspended = alsoInterface ? await useInterface(session) : undefined;
      await leak(session);
      await end(session);
      return { session, suspended };
    };

    let bare;
    await t.test('leaves survivors without Paddock', async (subtest) => {
      bare = await live(subtest, host.command);
      assertDaemonSurvives();
    });
    await t.test('is the same under wrap, and leaves none', async (subtest) => {
      const { session, suspended } = await live(subtest, wrapped);
      await session.noSurvivors();
      assert.equal(suspended, bare?.suspended);
    });
  });
}

test(`${name}: a failure has the same exit code under wrap`, async (t) => {
  const session = await Session.create(t);
  const { status } = await session.run([name, '--no-such-option']);
  assert.ok(status > 0);
  assert.equal((await session.run(['paddock', 'wrap', '--', name, '--no-such-option'])).status, status);
});

if (name === 'codex') {
  test('codex: wrap warns of the shared daemon', async (t) => {
    const session = await Session.create(t);
    const errors = path.join(session.folders.work, 'errors');
    fs.writeFileSync(errors, '');
    await session.type('paddock wrap -- codex 2>errors');
    await session.window.until(() => fs.readFileSync(errors, 'utf8').includes('--no-daemon'), 'a warning');
  });

  test('codex: Paddock works inside its sandbox', async (t) => {
    const session = await Session.create(t);
    const { status, stdout, stderr } = await session.run('codex sandbox -- paddock run -- echo hi'.split(' '));
    assert.deepEqual({ status, stdout }, { status: 0, stdout: 'hi\n' }, stderr);
  });
}
