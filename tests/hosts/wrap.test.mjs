import assert from 'node:assert/strict';
import { test } from 'node:test';
import { host, name } from './support/hosts.mjs';
import { assertDaemonSurvives, endings, leak } from './support/leaks.mjs';
import { allRunning, isRunning, listing } from './support/processes.mjs';
import { Session } from './support/session.mjs';
import { until } from './support/until.mjs';

// With its daemon, Codex runs nothing in the window's own process.
const command = name === 'codex' ? 'codex --no-daemon' : host.command;
const wrapped = `paddock wrap -- ${command}`;

async function orphans(session) {
  const { stdout } = await session.run(['paddock', 'ps', '--orphans', '--json']);
  return JSON.parse(stdout).orphans.map(({ command }) => command);
}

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
    const live = async (subtest, line) => {
      const session = await Session.create(subtest);
      await session.start(line);
      const suspended = alsoInterface ? await useInterface(session) : undefined;
      await leak(session);
      assert.deepEqual(await orphans(session), []);
      await end(session);
      return { session, suspended };
    };

    let bare;
    await t.test('leaves survivors without Paddock', async (subtest) => {
      bare = await live(subtest, command);
      assertDaemonSurvives();
      // A host loses its command line before it has finished dying.
      await until(async () => (await orphans(bare.session)).includes('sleep 601'), listing);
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

if (name !== 'opencode') {
  test(`${name}: wrap leaves what the person's hooks have detached`, async (t) => {
    const session = await Session.create(t);
    const detach = (seconds) => `setsid -f sleep ${seconds} </dev/null >/dev/null 2>&1`;
    host.addHooks(session, { start: detach(631), guard: detach(632), end: 'true' });
    session.model.steps = [host.shell('setsid -f sh -c "exec sleep 601 >/dev/null 2>&1" | cat'), { text: 'Finished' }];
    const { stderr } = await session.run(['paddock', 'wrap', '--', ...host.headless]);
    assert.match(stderr, /stopped a leftover: sleep 601/);
    assert.deepEqual(['sleep 601', 'sleep 631', 'sleep 632'].map(isRunning), [false, true, true], stderr);
  });
}

if (name === 'claude') {
  test('claude: a chat that wrap has sent to the background goes on', async (t) => {
    const session = await Session.create(t);
    session.merge('.claude/settings.json', { permissions: { allow: ['Bash'] } });
    session.model.steps = [host.shell('sleep 641')];
    const { status, stderr } = await session.run(['paddock', 'wrap', '--', 'claude', '--bg', 'request']);
    assert.equal(status, 0);
    assert.match(stderr, /spared: .* daemon run/);
    assert.doesNotMatch(stderr, /warning|stopped/);
    await allRunning(['sleep 641']);
  });
}

if (name === 'codex') {
  test("codex: a wrapped window that started the shared daemon ends nothing of another's", async (t) => {
    const session = await Session.create(t);
    await session.start('paddock wrap -- codex');
    await session.openWindow();
    await session.start();
    await session.perform([
      host.shell('setsid -f sh -c "exec sleep 641 >/dev/null 2>&1" | cat'),
      host.background('sleep 642'),
    ]);
    await allRunning(['sleep 641', 'sleep 642']);
    session.window = session.windows[0];
    await endings.quit(session);
    assert.match(session.window.screen(), /spared: .*codex app-server/);
    assert.deepEqual(['sleep 641', 'sleep 642'].map(isRunning), [true, true], listing());
    session.window = session.windows[1];
    assert.match((await session.perform([host.shell('echo still-$((6 * 7))')]))[0], /still-42/);
  });

  test('codex: Paddock works inside its sandbox', async (t) => {
    const session = await Session.create(t);
    const { status, stdout, stderr } = await session.run('codex sandbox -- paddock run -- echo hi'.split(' '));
    assert.deepEqual({ status, stdout }, { status: 0, stdout: 'hi\n' }, stderr);
  });
}
