// The server's part in obeying a host's rules. This process plays the host: tests/hosts has the real ones.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { execute, paddock, privateEnvironment, tempFolder } from './support/harness.js';
import { textOf } from './support/mcp.js';

async function serverFor(t, name, flags = []) {
  const [cwd, env] = [fs.realpathSync(tempFolder()), privateEnvironment()];
  const client = new Client({ name, version: '1' });
  t.after(() => client.close());
  await client.connect(new StdioClientTransport({ command: paddock, args: ['mcp', '--quiet', ...flags], cwd, env }));
  const call = async (tool, input, _meta) => textOf(await client.callTool({ name: tool, arguments: input, _meta }));
  /** As a plugin's helper, which is the host's child in the host's session, unless `through` says otherwise. */
  const relay = async (method, request, through = []) => {
    const input = JSON.stringify({ hook_event_name: 'Relay', session_id: 'a', folder: cwd, method, ...request });
    const { stdout } = await execute(t, [...through, paddock, 'hook', 'claude'], { env, input, detached: false });
    return JSON.parse(stdout);
  };
  const question = (tool, input, ticket = 'one') => relay('question', { ticket, tool, arguments: input });
  return { cwd, call, relay, question, made: () => fs.readdirSync(cwd) };
}

for (const [name, host] of [
  ['claude-code', 'claude'],
  ['codex-mcp-client', 'codex'],
  ['gemini-cli-mcp-client', 'gemini'],
  ['opencode', 'opencode'],
]) {
  test(`${host}: with no verdict nothing starts or is typed, unless the server is unguarded`, async (t) => {
    const server = await serverFor(t, name);
    for (const [tool, input] of [
      ['run', { command: 'mkdir a' }],
      ['run', { argv: ['mkdir', 'a'] }],
      ['terminal_open', { argv: ['sh'] }],
      ['job_send', { job_id: 'bash-1', text: 'y\n' }],
      ['terminal_send', { terminal_id: 'term-1', keys: ['Enter'] }],
    ])
      assert.match(await server.call(tool, input), new RegExp(`no verdict.*paddock setup ${host}.*--unguarded`));
    assert.match(await server.call('list', {}), /jobs: 0, terminals: 0/);
    assert.deepEqual(server.made(), []);

    const unguarded = await serverFor(t, name, ['--unguarded']);
    await unguarded.call('run', { command: 'mkdir a' });
    assert.deepEqual(unguarded.made(), ['a']);
  });
}

test('a verdict is good for one call with one text', async (t) => {
  const { call, relay, question, made } = await serverFor(t, 'claude-code');
  const input = { command: 'mktemp XXXXXX' };
  const as = (ticket) => ({ 'claudecode/toolUseId': ticket });
  await question('run', input);
  assert.match(await call('run', input, as('one')), /no verdict/);
  await relay('grant', { ticket: 'one' });
  for (const change of [{ command: 'mkdir b' }, { cwd: '..' }, { env: { A: '1' } }, { stdin: 'more\n' }])
    assert.match(await call('run', { ...input, ...change }, as('one')), /no verdict/);
  assert.match(await call('run', input, as('another')), /no verdict/);
  assert.match(await call('run', input, as('one')), /exit 0/);
  assert.match(await call('run', input, as('one')), /no verdict/);
  assert.match((await relay('grant', { ticket: 'one' })).error, /no such call/);
  assert.equal(made().length, 1);
});

test("a command, which has a session of its own or is no child of the host's, cannot grant one", async (t) => {
  const { call, relay, question, made } = await serverFor(t, 'opencode');
  await question('run', { command: 'mkdir a' });
  for (const through of [
    ['setsid', '--wait'],
    ['sh', '-c', '"$@"; exit', 'sh'],
  ])
    assert.match((await relay('grant', { ticket: 'one' }, through)).error, /does not run under this host/);
  assert.match(await call('run', { command: 'mkdir a' }), /no verdict/);
  assert.deepEqual(made(), []);
});

test('every way in is put to the host as text for a shell, or as input that no rule can judge', async (t) => {
  const { cwd, question } = await serverFor(t, 'claude-code');
  const [job_id, terminal_id] = ['bash-1', 'term-1'];
  for (const [tool, input, lines, opaque = ''] of [
    ['run', { argv: ['rm', "it's; here", ''] }, [String.raw`rm 'it'\''s; here' ''`]],
    ['run', { argv: ['/bin/bash', '-lc', 'a && b'] }, ['a && b']],
    ['run', { argv: ['./bash', '-c', 'a'] }, ['./bash -c a']],
    ['run', { command: 'sh', stdin: 'a\r\n' }, ['sh', 'a']],
    ['run', { command: 'a', cwd: '..', env: { B: 'c d' } }, [`cd ${path.dirname(cwd)} && export B='c d' && a`]],
    ['run', { command: 'a', env: { ENV: 'b' } }, ['export ENV=b && a'], 'paddock-input ENV=b'],
    ['run', { command: 'sh', stdin: 'r', keep_stdin: true }, ['sh', 'r'], 'paddock-input r'],
    ['run', { argv: ['bash', '-lc', ''] }, ["bash -lc ''"]],
    ['job_send', { job_id, text: 'a\n' }, ['a']],
    ['job_send', { job_id, text: 'a <<E\n"\nE\n' }, ['a <<E\n"\nE']],
    ['job_send', { job_id, text: 'a <<E\n' }, ['a <<E'], "paddock-input bash-1 'a <<E\n'"],
    ['job_send', { job_id, text: 'a "\n' }, ['a "'], `paddock-input bash-1 'a "\n'`],
    ['job_send', { job_id, text: 'r\\\n' }, ['r\\'], "paddock-input bash-1 'r\\\n'"],
    ['terminal_send', { terminal_id, text: 'a' }, ['a']],
    ['terminal_send', { terminal_id, text: 'a', submit: false }, ['a'], 'paddock-input term-1 a'],
    ['terminal_send', { terminal_id, text: 'r\t' }, ['r'], "paddock-input term-1 'r\t\n'"],
    ['terminal_send', { terminal_id, keys: ['Up', 'Enter'] }, [], 'paddock-input term-1 Up Enter'],
  ]) {
    const said = await question(tool, input);
    assert.deepEqual([said.lines, said.opaque], [lines, opaque], JSON.stringify(input));
  }
  for (const [tool, input] of [
    ['terminal_send', { terminal_id, keys: ['C-c'] }],
    ['job_stop', { job_id }],
  ])
    assert.deepEqual(await question(tool, input), { guarded: true });
});
