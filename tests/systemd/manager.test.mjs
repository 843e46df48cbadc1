// Paddock beside a real systemd user manager, which the tests stop, suspend and start again.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { execute, paddock, stubbornDaemon, tempFolder, Witness } from '../clients/support/harness.js';
import { RawServer } from '../clients/support/mcp.js';

const output = (program, ...args) => execFileSync(program, args, { encoding: 'utf8' }).trim();
const manager = (verb) => output(process.env.PADDOCK_TEST_MANAGER, verb);
const scopes = () => output('systemctl', '--user', 'list-units', '--plain', '--no-legend', 'paddock-*');
const run = async (server, args) => (await server.reply(server.sendRun(args))).result.structuredContent;

async function reportOf(t, command, options) {
  const file = path.join(tempFolder(), 'report');
  const ending = await execute(t, [...(options?.before ?? []), paddock, 'run', '--report', file, '--', ...command]);
  return { ...ending, ...JSON.parse(fs.readFileSync(file, 'utf8')) };
}

test('the manager is found without an environment, and touches no command', async (t) => {
  const script = 'a=1; echo "${a} $$ %n"; cat /proc/self/cgroup';
  const report = await reportOf(t, ['bash', '-c', script], { before: ['env', '-i'] });
  assert.equal(report.containment, 'systemd-scope');
  assert.match(report.stdout, /^1 \d+ %n\n/);
  assert.match(report.stdout, /^0::.*\/paddock-[-0-9a-f]+\.scope\/paddock-[0-9a-f]+$/m);
  manager('await-clean');
});

test('a Paddock inside a range stays inside it', async (t) => {
  const inner = [paddock, 'run', '--', 'cat', '/proc/self/cgroup'];
  assert.match((await reportOf(t, inner)).stdout, /\.scope\/paddock-[0-9a-f]+\/paddock-[0-9a-f]+$/m);
  const { stdout } = await execute(t, [paddock, 'run', '--containment', 'subreaper', '--', ...inner]);
  assert.match(stdout, /^0::.*\/tests$/m);
});

test('commands move down and up as the manager goes and comes, with one note', async (t) => {
  const server = await RawServer.initialized(t);
  const log = path.join(tempFolder(), 'log');
  const next = async (word) => (await run(server, { command: `echo ${word} >>${log}` })).containment;
  assert.equal(await next('a'), 'systemd-scope');
  manager('stop');
  assert.equal(await next('b'), 'subreaper');
  assert.equal(await next('c'), 'subreaper');
  manager('start');
  assert.equal(await next('d'), 'systemd-scope');
  process.kill(Number(manager('pid')), 'SIGKILL');
  manager('await-end');
  assert.equal(await next('e'), 'subreaper');
  manager('start');
  assert.equal(await next('f'), 'systemd-scope');
  assert.match(scopes(), new RegExp(`-${manager('pid')}\\.scope`));
  server.child.stdin.end();
  const { stderr } = await server.ended();
  assert.equal(fs.readFileSync(log, 'utf8'), 'a\nb\nc\nd\ne\nf\n');
  assert.equal(stderr.match(/weaker process containment/g).length, 1, stderr);
  manager('await-clean');
});

test('a manager that hangs costs a bounded wait, and holds up no other call', async (t) => {
  const server = await RawServer.initialized(t);
  const job = await run(server, { command: 'sleep 60', background: true });
  const pid = Number(manager('pid'));
  process.kill(pid, 'SIGSTOP');
  t.after(() => process.kill(pid, 'SIGCONT'));
  const waiting = server.sendRun({ command: 'echo once' });
  const { result } = await server.request('tools/call', { name: 'job_stop', arguments: { job_id: job.job_id } });
  assert.equal(result.structuredContent.state, 'killed');
  assert.ok(!server.messages().some((message) => message.id === waiting));
  const late = (await server.reply(waiting)).result.structuredContent;
  assert.deepEqual([late.output, late.containment], ['once\n', 'subreaper']);
  assert.equal((await run(server, { command: 'echo spared', wait_ms: 2000 })).output, 'spared\n');
  process.kill(pid, 'SIGCONT');
  scopes();
  assert.equal((await run(server, { command: 'true' })).containment, 'systemd-scope');
  server.child.stdin.end();
  assert.match((await server.ended()).stderr, /has not answered/);
});

test('a scope that the manager refuses is a fallback', async (t) => {
  const mask = `${process.env.XDG_RUNTIME_DIR}/units/paddock-.scope.d`;
  fs.mkdirSync(mask);
  t.after(() => fs.rmSync(mask, { recursive: true }));
  fs.writeFileSync(`${mask}/refuse.conf`, '[Unit]\nRequires=missing.service\n');
  output('systemctl', '--user', 'daemon-reload');
  t.after(() => output('systemctl', '--user', 'daemon-reload'));
  const report = await reportOf(t, ['echo', 'once']);
  assert.deepEqual([report.stdout, report.containment], ['once\n', 'subreaper']);
  assert.match(report.note, /systemd-scope: the user manager (refused|could not start)/);
});

test('when host and keeper are both killed, the next start clears up, and spares the living', async (t) => {
  const [doomed, living] = [new Witness(t), new Witness(t)];
  const start = async (witness) => {
    const server = await RawServer.initialized(t);
    const command = witness.script(`echo keeper $PPID >&9; ${stubbornDaemon}; sleep 60`);
    assert.equal((await run(server, { command, background: true })).containment, 'systemd-scope');
    await witness.heard(/ready/);
    return server;
  };
  const [dead, alive] = [await start(doomed), await start(living)];
  // Each would clear up after the other, so the host is held still first.
  dead.child.kill('SIGSTOP');
  process.kill(Number((await doomed.heard(/keeper (\d+)/))[1]), 'SIGKILL');
  dead.child.kill('SIGKILL');
  await dead.ended();
  assert.equal(doomed.anyoneAlive(), true);

  assert.equal((await execute(t, [paddock, 'run', '--', 'true'])).status, 0);
  assert.equal(doomed.anyoneAlive(), false);
  assert.equal(living.anyoneAlive(), true);
  alive.child.stdin.end();
  await alive.ended();
  manager('await-clean');
});

test('doctor finds the scope, and says why the cgroup is not ours', async (t) => {
  const report = JSON.parse((await execute(t, [paddock, 'doctor', '--json'])).stdout);
  assert.equal(report.containment, 'systemd-scope');
  const cgroup = report.containments.find(({ name }) => name === 'cgroup');
  assert.equal(cgroup.works, false);
  assert.match(cgroup.why, /has not delegated/);
  assert.match(cgroup.remedy, /Delegate=yes/);
});
