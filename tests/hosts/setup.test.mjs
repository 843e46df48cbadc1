import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { host, name } from './support/hosts.mjs';
import { addServer, endings, leak, serversDaemon } from './support/leaks.mjs';
import { allRunning, isRunning, listing, noneRunning, processes } from './support/processes.mjs';
import { Session } from './support/session.mjs';
import { until } from './support/until.mjs';

/** The host, started without `wrap` after `paddock setup`. */
async function connected(t, { leakyServer = false, ...options } = {}) {
  const session = await Session.create(t, options);
  if (leakyServer) addServer(session, { leaks: true });
  await session.setup();
  await session.start();
  return session;
}

async function call(session, tool, input) {
  const [result] = await session.perform([host.paddock(tool, input)]);
  return result;
}

async function startJob(session, command) {
  const result = await call(session, 'run', { command, background: true });
  return result.match(/(bash-\d+) running/)?.[1] ?? assert.fail(result);
}

async function instructions(session) {
  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const request = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params });
  const { stdout } = await session.run(['paddock', 'mcp'], `${request}\n`);
  return JSON.parse(stdout).result.instructions;
}

/** How a person closes a chat. */
const closeChat = {
  claude: (window) => window.enter('/clear'),
  codex: (window) => window.enter('/new'),
  gemini: (window) => window.tellHost('/clear'),
  async opencode(window) {
    await window.enter('/sessions');
    await window.shows(/delete/);
    window.press('C-d');
    await window.shows(/again to confirm/);
    window.press('C-d');
  },
}[name];

test(`${name}: Paddock's tools after setup`, async (t) => {
  const session = await connected(t);
  let first;

  await t.test('start a job', async () => {
    first = await startJob(session, 'sleep 611');
    await allRunning(['sleep 611']);
  });

  await t.test("come with the server's instructions", async () => {
    // A run of plain words, which no host has to escape.
    const [words] = (await instructions(session)).match(/[\w ,.]*Paddock[\w ,.]*/);
    assert.ok(
      session.model.turns.some(({ text }) => text.includes(words)),
      `no request has '${words}'`,
    );
  });

  if (name !== 'gemini') {
    await t.test('wake an idle model when a job ends, with its status and none of its output', async () => {
      const gate = path.join(session.folders.work, 'gate');
      await session.run(['mkfifo', gate]);
      const id = await startJob(session, `cat ${gate}; echo built-$((6 * 7)); exit 3`);
      await allRunning([`cat ${gate}`]);
      session.model.steps = [{ text: 'Woken-up' }];
      fs.writeFileSync(gate, '');
      const { text } = await session.modelHears(new RegExp(`${id} has ended: completed, exit 3`));
      assert.doesNotMatch(text, /built-42/);
      await session.window.shows(/Woken-up/);
    });
  }

  if (name === 'opencode') {
    await t.test("leave the person's aliases after ! as they are", async () => {
      session.write('.bashrc', "alias mine='echo alias-$((6 * 7))'");
      session.window.press('!');
      await session.window.enter('mine');
      await session.window.shows(/alias-42/);
    });
  }

  await t.test("stop a closed chat's jobs, and what its built-in shell left", async () => {
    const keepsBackground = name === 'claude' || name === 'gemini';
    await session.perform([
      host.shell('setsid -f sh -c "exec sleep 612 >/dev/null 2>&1" | cat'),
      ...(keepsBackground ? [host.background('sleep 616')] : []),
    ]);
    await allRunning(['sleep 611', 'sleep 612', ...(keepsBackground ? ['sleep 616'] : [])]);
    await closeChat(session.window);
    await noneRunning(['sleep 611', 'sleep 612']);
    // Gemini CLI drops what is typed until it has drawn the new chat.
    if (name === 'gemini')
      await session.window.until((screen) => !/Finished-/.test(screen) && host.ready.test(screen), 'a new chat');
    assert.notDeepEqual(session.hostProcesses(), []);
    assert.equal(isRunning('sleep 616'), keepsBackground, 'the host itself keeps its background commands');
  });

  if (name !== 'opencode') {
    await t.test("show a new chat none of the old one's jobs", async () => {
      const own = await startJob(session, 'sleep 613');
      const listed = await call(session, 'list', {});
      assert.deepEqual([...new Set(listed.match(/bash-\d+/g))], [own], `${first} is the old chat's`);
      assert.ok(!session.model.turns.at(-1).text.includes('sleep 611'), 'the archived job woke the new chat');
    });
  }
});

test(`${name}: after setup, quitting one of two windows ends its leftovers and nothing of the other's`, async (t) => {
  const session = await connected(t, { leakyServer: true });
  const serversDaemons = () => processes().filter(({ command }) => command === serversDaemon);
  await leak(session);
  await startJob(session, 'sleep 614');
  const [ofFirst] = await until(() => serversDaemons().length === 1 && serversDaemons(), listing);

  await session.openWindow();
  await session.start();
  await session.perform([host.shell('setsid -f sh -c "exec sleep 621 >/dev/null 2>&1" | cat')]);
  await startJob(session, 'sleep 622');
  let kept = await startJob(session, 'sleep 623');
  if (name === 'opencode') {
    assert.match((await session.run(['paddock', 'keep', kept])).stderr, /opencode ends all that is below/);
    await session.run(['paddock', 'stop', kept]);
    await session.perform([host.shell('sleep 623 >/dev/null 2>&1 &')]);
    const { jobs } = JSON.parse((await session.run(['paddock', 'ps', '--json'])).stdout);
    kept = jobs.find(({ state, command }) => state === 'running' && command.includes('sleep 623')).job_id;
  }
  assert.equal((await session.run(['paddock', 'keep', kept])).status, 0);
  await until(() => serversDaemons().length === 2, listing);

  session.window = session.windows[0];
  await endings.quit(session);
  await noneRunning(['sleep 601', 'sleep 602', 'sleep 603', 'sleep 604', 'sleep 614']);
  await until(() => serversDaemons().every(({ pid }) => pid !== ofFirst.pid), listing);
  assert.deepEqual([isRunning('sleep 621'), isRunning('sleep 622'), serversDaemons().length], [true, true, 1]);

  session.window = session.windows[1];
  await endings.quit(session);
  await noneRunning(['sleep 621', 'sleep 622']);
  assert.ok(isRunning('sleep 623'), 'a kept job has ended with its agent');
  assert.equal((await session.run(['paddock', 'stop', kept])).status, 0);
  await session.noSurvivors();
});

for (const [ending, shell] of [
  ['hang-up', '/bin/zsh'],
  ['SIGKILL', '/bin/bash'],
]) {
  test(`${name}: after setup, nothing survives ${ending}, for an ordinary user with ${shell}`, async (t) => {
    const session = await connected(t, { leakyServer: true, ordinary: true, shell });
    if (name === 'claude' || name === 'opencode') {
      await session.perform([host.shell('touch denied'), host.shell('mkdir allowed')]);
      assert.deepEqual(fs.readdirSync(session.folders.work), ['allowed']);
    }
    await leak(session);
    await allRunning([serversDaemon]);
    // With a job, something waits to wake the model, and that must end too.
    await startJob(session, 'sleep 614');
    await endings[ending](session);
    await session.noSurvivors();
  });
}

test(`${name}: when it quits, work is asked once and has time to clean up`, async (t) => {
  const session = await connected(t);
  const counter = session.write(
    'counter.py',
    `import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
open(sys.argv[1], "w").write("ready")
terms = int(bool(signal.sigtimedwait([signal.SIGTERM], 120)))
while signal.sigtimedwait([signal.SIGTERM], 2.5): terms += 1
open(sys.argv[1], "w").write(f"got {terms}")
`,
  );
  await session.perform([
    host.paddock('run', { command: `python3 ${counter} ~/job`, background: true }),
    host.shell(`setsid -f sh -c 'exec python3 ${counter} ~/leftover >/dev/null 2>&1' | cat`),
  ]);
  const said = () => [session.read('job'), session.read('leftover')];
  await until(() => said().every(Boolean), said);
  await session.quit();
  await session.noSurvivors();
  assert.deepEqual(said(), ['got 1', 'got 1']);
});

if (name === 'claude') {
  test('claude: Esc spares the tmux server of a command, and --remove leaves the open window its shell', async (t) => {
    const session = await connected(t);
    session.model.steps = [host.shell('TMUX= tmux new -d sleep 651; setsid -f sleep 652; tail -f /dev/null')];
    await session.window.tellHost('request-0');
    await allRunning(['sleep 651', 'sleep 652', 'tail -f /dev/null']);
    session.window.press('Escape');
    await noneRunning(['sleep 652', 'tail -f /dev/null', 'paddock-shell']);
    assert.ok(isRunning('sleep 651'));
    await session.window.shows(/Interrupted/);

    assert.match(await session.setup('--remove'), /stays, because an open Claude Code/);
    assert.match((await session.perform([host.shell('echo after-$((6 * 7))')]))[0], /after-42/);
  });

  // With -p it runs even an asyncRewake hook to its end, before it gives the model the tool's result.
  test('claude: after setup, a job does not hold up claude -p', async (t) => {
    const session = await Session.create(t);
    await session.setup();
    session.model.steps = [host.paddock('run', { command: 'sleep 615', background: true }), { text: 'Went-on' }];
    const { status, stdout } = await session.run(['claude', '-p', 'request', '--allowedTools=mcp__paddock']);
    assert.deepEqual({ status, stdout }, { status: 0, stdout: 'Went-on\n' });
    assert.match(session.model.turns.at(-1).results[0], /running/);
  });
}

// The others' files are edited by Paddock itself, which tests/clients covers.
if (name === 'claude' || name === 'codex') {
  test(`${name}: setup knows the server that the host's own command added, and removes it`, async (t) => {
    const session = await Session.create(t);
    const file = path.join(session.folders.home, name === 'claude' ? '.claude.json' : '.codex/config.toml');
    if (name === 'codex') fs.appendFileSync(file, '\n# Mine.\n[mcp_servers.other]\ncommand = "other" # Mine too.\n');
    const before = fs.readFileSync(file, 'utf8');

    const scope = name === 'claude' ? ['--scope', 'user'] : [];
    assert.equal((await session.run([name, 'mcp', 'add', ...scope, 'paddock', '--', '/old/paddock', 'mcp'])).status, 0);
    assert.match(await session.setup(), name === 'claude' ? /mcp add/ : /update the MCP server/);
    assert.doesNotMatch(fs.readFileSync(file, 'utf8'), /\/old\//);
    assert.match(await session.setup(), /^Nothing to change/);
    await session.setup('--remove');
    const after = fs.readFileSync(file, 'utf8');
    if (name === 'codex') assert.equal(after, before);
    else assert.deepEqual(JSON.parse(after).mcpServers, {});
  });
}

if (name === 'codex') {
  test('codex: a server is left as it is if a project overrides it, or a comment would be lost', async (t) => {
    const session = await Session.create(t);
    const servers =
      '[mcp_servers.overridden]\ncommand = "a"\n\n[mcp_servers.noted]\ncommand = "b"\nargs = [\n  "c", # Why.\n]\n';
    session.write('.codex/config.toml', `${session.read('.codex/config.toml')}\n${servers}`);
    session.write('../work/.codex/config.toml', '[mcp_servers.overridden]\nargs = ["d"]\n');
    const said = await session.setup();
    for (const server of ['overridden', 'noted']) assert.match(said, new RegExp(`Not contained: .*server ${server};`));
    assert.ok(session.read('.codex/config.toml').includes(servers));
  });
}
