import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { host, name } from './support/hosts.mjs';
import { endings, leak } from './support/leaks.mjs';
import { allRunning, isRunning, noneRunning } from './support/processes.mjs';
import { Session } from './support/session.mjs';

async function setup(session, ...options) {
  const { status, stdout, stderr } = await session.run(['paddock', 'setup', name, ...options]);
  assert.equal(status, 0, stderr);
  return stdout;
}

/** The host, started without `wrap` after `paddock setup`. */
async function connected(t) {
  const session = await Session.create(t);
  await setup(session);
  await session.type(host.command);
  if (name === 'codex') {
    await session.window.shows(/Trust all/);
    session.window.press('2');
    await session.window.shows(/› 2\. Trust all/);
    session.window.press('Enter');
  }
  await session.window.shows(host.ready);
  return session;
}

/** Calls one of Paddock's tools. The other hosts were started with an approval; opencode must ask by itself. */
async function call(session, tool, input, beforeApproval = () => {}) {
  const [result] = await session.perform([host.paddock(tool, input)], async () => {
    if (name !== 'opencode') return;
    await session.window.shows(/Permission required/);
    beforeApproval();
    session.window.press('Enter');
  });
  return result;
}

async function startJob(session, command) {
  const result = await call(session, 'run', { command, background: true }, () => assert.ok(!isRunning(command)));
  return result.match(/(bash-\d+) running/)?.[1] ?? assert.fail(result);
}

async function instructions(session) {
  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const request = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params });
  const { stdout } = await session.run(['paddock', 'mcp'], `${request}\n`);
  return JSON.parse(stdout).result.instructions;
}

/** How a person closes a chat, where the host tells of that before it ends. */
const closeChat = {
  claude: (window) => window.enter('/clear'),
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

  await t.test(name === 'opencode' ? 'start a job only once the person agrees' : 'start a job', async () => {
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
    await t.test('wake an idle model when a job ends', async () => {
      const gate = path.join(session.folders.work, 'gate');
      await session.run(['mkfifo', gate]);
      await startJob(session, `cat ${gate}; echo built-$((6 * 7)); exit 3`);
      await allRunning([`cat ${gate}`]);
      session.model.steps = [{ text: 'Woken-up' }];
      fs.writeFileSync(gate, '');
      await session.modelHears(/built-42/);
      await session.window.shows(/Woken-up/);
    });
  }

  if (closeChat) {
    await t.test("stop a closed chat's jobs, and what its built-in shell left", async () => {
      await session.perform([host.shell('setsid -f sleep 612 >/dev/null 2>&1')]);
      await allRunning(['sleep 611', 'sleep 612']);
      await closeChat(session.window);
      await noneRunning(['sleep 611', 'sleep 612']);
      assert.notDeepEqual(session.hostProcesses(), []);
    });
  }

  if (name === 'claude') {
    await t.test("show a new chat none of the old one's jobs", async () => {
      const own = await startJob(session, 'sleep 613');
      const listed = await call(session, 'list', {});
      assert.deepEqual([...new Set(listed.match(/bash-\d+/g))], [own], `${first} is the old chat's`);
      assert.ok(!session.model.turns.at(-1).text.includes('sleep 611'), 'the archived job woke the new chat');
    });
  }
});

if (name === 'claude' || name === 'opencode') {
  for (const [ending, end] of Object.entries(endings)) {
    test(`${name}: after setup, deny rules hold and nothing of the built-in shell survives ${ending}`, async (t) => {
      const session = await connected(t);
      await session.perform([host.shell('touch denied'), host.shell('mkdir allowed')]);
      assert.deepEqual(fs.readdirSync(session.folders.work), ['allowed']);
      await leak(session);
      // With a job, something waits to wake the model, and that must end too.
      await startJob(session, 'sleep 614');
      await end(session);
      await session.noSurvivors();
    });
  }
}

if (name === 'claude') {
  // With -p it runs even an asyncRewake hook to its end, before it gives the model the tool's result.
  test('claude: after setup, a job does not hold up claude -p', async (t) => {
    const session = await Session.create(t);
    await setup(session);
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
    assert.match(await setup(session), /mcp add/);
    assert.doesNotMatch(fs.readFileSync(file, 'utf8'), /\/old\//);
    assert.match(await setup(session), /^Nothing to change/);
    await setup(session, '--remove');
    const after = fs.readFileSync(file, 'utf8');
    if (name === 'codex') assert.equal(after, before);
    else assert.deepEqual(JSON.parse(after).mcpServers, {});
  });
}
