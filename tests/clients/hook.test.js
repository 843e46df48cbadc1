// `paddock hook`, and the sentry that it posts. tests/hosts has the real hosts.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { eventually } from './support/eventually.js';
import { execute, paddock, tempFolder, Witness } from './support/harness.js';
import { assertFields, gate } from './support/jobs.js';
import { person } from './support/person.js';

test("Claude Code's hooks give each chat its own jobs, wake it, and archive it", async (t) => {
  const user = person(t);
  const [server, go] = [await user.serve(), gate(t)];
  const hook = (session_id, hook_event_name, more) =>
    execute(t, [paddock, 'hook', 'claude'], {
      env: user.env,
      input: JSON.stringify({ session_id, hook_event_name, ...more }),
    });
  let calls = 0;
  const call = async (chat, name, args) => {
    const tool_use_id = `toolu/${++calls}`;
    assert.equal((await hook(chat, 'PreToolUse', { tool_use_id, tool_name: `mcp__paddock__${name}` })).status, 0);
    await server.client.callTool({ name, arguments: args, _meta: { 'claudecode/toolUseId': tool_use_id } });
    return tool_use_id;
  };
  const start = async (chat, command) => {
    const tool_use_id = await call(chat, 'run', { command, background: true });
    return { woken: hook(chat, 'PostToolUse', { tool_use_id }) };
  };
  const [build, closed, seen] = [
    await start('a', `${go.wait}; echo built`),
    await start('b', 'sleep 60'),
    await start('c', 'sleep 60'),
  ];
  assert.deepEqual(
    (await user.ps()).jobs.map(({ owner }) => owner),
    ['a', 'b', 'c'],
  );
  await hook('b', 'SessionEnd');
  await call('c', 'job_stop', { job_id: 'bash-3' });
  for (const { woken } of [closed, seen]) assertFields(await woken, { status: 0, stderr: '' });
  go.open();
  assertFields(await build.woken, {
    status: 2,
    stderr: "Paddock's job bash-1 has ended: completed, exit 0. job_read has its output.\n",
  });

  const tool_use_id = await call('a', 'run', { command: 'echo "[bash-1 running]"' });
  for (const tool_response of ['[bash-1 running]', { job_id: 3, state: 'running' }, [{ text: 3 }], null]) {
    assertFields(await hook('a', 'PostToolUse', { tool_use_id, tool_response }), { status: 0, stderr: '' });
  }
  assert.match((await execute(t, [paddock, 'hook', 'claude'], { input: '{bad' })).stderr, /session_id/);
});

test('a model that is waiting for a job is not woken too', async (t) => {
  const user = person(t);
  const server = await user.serve();
  for (let round = 0; round < 20; round++) {
    const go = gate(t);
    const tool_response = await server.client.callTool({
      name: 'run',
      arguments: { command: go.wait, background: true },
    });
    const input = JSON.stringify({ session_id: 'chat', hook_event_name: 'PostToolUse', tool_response });
    const woken = execute(t, [paddock, 'hook', 'opencode'], { env: user.env, input });
    const waits = round % 5 !== 0;
    const read = waits && server.tool('job_read', { job_id: tool_response._meta['paddock/job'], wait_ms: 10_000 });
    await server.client.ping();
    go.open();
    await read;
    assert.equal((await woken).stdout === '', waits);
  }
});

test('Codex is woken by its own program, and a failure of that reaches the person', async (t) => {
  const [user, folder] = [person(t), tempFolder()];
  const server = await user.serve();
  // As `codex queue …`, this shell looks for a script called queue, and fails.
  const codex = path.join(folder, 'codex');
  fs.copyFileSync('/bin/dash', codex);
  const hook = (event) =>
    execute(t, [codex, '-c', '"$PADDOCK" hook codex || exit'], {
      env: user.env,
      input: JSON.stringify({ session_id: 'chat', ...event }),
    });
  const go = gate(t);
  const tool_response = await server.client.callTool({
    name: 'run',
    arguments: { command: go.wait, background: true },
  });
  assertFields(await hook({ hook_event_name: 'PostToolUse', tool_response }), { status: 0, stderr: '' });
  go.open();
  const { status, stderr } = await eventually(async () => {
    const ending = await hook({ hook_event_name: 'PostToolUse' });
    return ending.stderr && ending;
  });
  assert.equal(status, 1);
  assert.ok(stderr.includes(`not told that bash-1 ended: '${codex} queue --thread chat`), stderr);
});

/** A shell that runs each line that it is given, as an agent starts its children. */
function standInAgent(user, env) {
  const { child } = user.starts(['bash', '-c', 'while read -r line; do eval "$line"; done'], { env });
  return { run: (line) => child.stdin.write(`${line}\n`), kill: () => child.kill('SIGKILL') };
}

const agents = {
  claude: {
    hook: 'CLAUDE_PID=$$ CLAUDE_PROJECT_DIR=/ CLAUDE_CODE_SESSION_ID=chat',
    server: 'CLAUDE_PROJECT_DIR=/ CLAUDE_CODE_SESSION_ID=chat CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS=chat',
  },
  gemini: { hook: 'GEMINI_SESSION_ID=chat', server: 'GEMINI_CLI=1' },
};

for (const [name, { hook, server }] of Object.entries(agents)) {
  test(`${name}: the sentry stops what its agent's servers left, once, and nothing else`, async (t) => {
    const user = person(t);
    const event = (hook_event_name) =>
      `${hook} "$PADDOCK" hook ${name} <<<'${JSON.stringify({ session_id: 'chat', hook_event_name })}'`;
    /** It ends with the test, if nothing stops it before. */
    const daemon = (before = '') => {
      const file = path.join(tempFolder(), 'daemon');
      const witness = new Witness(t);
      const script = `trap 'echo asked >&9' TERM; echo ready >&9; for _ in {1..200}; do [ -e ${file} ] && sleep 0.1; done`;
      fs.writeFileSync(file, witness.script(script));
      t.after(() => fs.rmSync(file));
      return Object.assign(witness, { start: `${before} setsid -f bash ${file}` });
    };
    const [one, other] = [standInAgent(user), standInAgent(user)];
    const stopped = [daemon(server), daemon('env -i')];
    const kept = [daemon(hook), daemon(`${hook} env -i`), daemon(), daemon(server), daemon(`${server} TMUX=another`)];
    const [later, started] = [gate(t), new Witness(t)];
    for (const agent of [one, other]) agent.run(event('SessionStart'));
    other.run(kept[3].start);
    for (const { start } of [stopped[0], ...kept.slice(0, 3), kept[4]]) one.run(start);
    one.run(`${server} bash -c "${started.script(`echo ready >&9; ${later.wait}; ${stopped[1].start}`)}" &`);
    await started.heard(/ready/);
    one.run(`${event('PreToolUse')}; echo marked >'${started.path}'`);
    await started.heard(/marked/);
    later.open();
    for (const witness of [...stopped, ...kept]) await witness.heard(/ready/);

    one.kill();
    for (const witness of stopped) {
      await witness.allGone();
      await witness.heard(/^ready\nasked\n$/);
    }
    assert.deepEqual(
      kept.map((witness) => witness.anyoneAlive()),
      [true, true, true, true, true],
    );
  });
}
