// A newcomer's way through the README, in a fresh clone. scripts/test-packages starts this.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { eventually } from '../clients/support/eventually.js';
import { execute, launch, tempFolder } from '../clients/support/harness.js';
import { styles, textOf } from '../clients/support/mcp.js';

const clone = process.env.PADDOCK_CLONE;
const readme = fs.readFileSync(path.join(clone, 'README.md'), 'utf8');
const blocks = [...readme.matchAll(/^```(\w+)\n(.*?)^```$/gms)].map(([, language, text]) => ({ language, text }));
const block = (part) => blocks.find(({ text }) => text.includes(part)).text;

/** Returns its standard output. With a prefix, that comes first in PATH. */
function shell(script, { cwd = clone, prefix, env, status = 0 } = {}) {
  const PATH = prefix ? `${prefix}/bin:${process.env.PATH}` : process.env.PATH;
  const ended = spawnSync('bash', ['-ec', script], { cwd, env: { ...process.env, CCACHE_BASEDIR: clone, PATH, ...env }, encoding: 'utf8' });
  assert.equal(ended.status, status, `${script}\n${ended.stdout}${ended.stderr}`);
  return ended.stdout;
}

async function assertRunsAJob(t, command) {
  const [style] = styles;
  const client = style.makeClient();
  t.after(() => client.close());
  await client.connect(new style.Transport({ command, args: ['mcp', '--quiet'], cwd: '/', env: process.env }));
  const call = async (name, args) => textOf(await style.callTool(client, { name, arguments: args }));
  const [, job_id] = (await call('run', { command: 'echo up; sleep 60', until: 'up' })).match(/^up\n\[(bash-\d+) running/);
  assert.match(await call('job_stop', { job_id }), /killed \(stopped\)/);
}

function assertHasItsShell(folder) {
  assert.equal(shell('"$ROOT/paddock-shell" "echo contained" 2>&1', { env: { ROOT: folder } }), 'contained\n');
}

const home = tempFolder();
const moved = path.join(tempFolder(), 'moved here');

test('the first command builds, and keeps its standard output clean', async (t) => {
  // The second command is what CI has run to get here.
  const [first, second] = block('scripts/test').split('\n');
  assert.match(second, /^scripts\/test\b/);
  assert.equal(shell(first), 'hello\n');
  await assertRunsAJob(t, path.join(clone, 'scripts/paddock'));
});

test('the install commands give a copy that can be moved, and packages', async (t) => {
  shell(block('cmake --install'), { env: { HOME: home } });
  fs.renameSync(path.join(home, '.local'), moved);
  await assertRunsAJob(t, path.join(moved, 'bin/paddock'));
  assertHasItsShell(path.join(moved, 'bin'));
  assert.match(shell('man -M "$ROOT/share/man" --warnings paddock 2>&1', { env: { ROOT: moved } }), /^PADDOCK\(1\)/);
});

test('the .deb and the tarball each run a job', async (t) => {
  const root = tempFolder();
  const env = { ROOT: root };
  assert.match(shell('dpkg-deb --field build/paddock_*.deb Depends'), /libc6/);
  shell('dpkg --root "$ROOT" --force-depends --force-not-root --log /dev/null --install build/paddock_*.deb', { env });
  await assertRunsAJob(t, path.join(root, 'usr/bin/paddock'));
  assertHasItsShell(path.join(root, 'usr/bin'));
  shell('tar -xf build/paddock-*.tar.gz --strip-components 1 -C "$ROOT"', { env });
  await assertRunsAJob(t, path.join(root, 'bin/paddock'));
  assertHasItsShell(path.join(root, 'bin'));
});

test('the demonstration prints what the README shows', () => {
  const lines = block('$ daemon=').trimEnd().split('\n');
  const commands = lines.filter((line) => line.startsWith('$ ')).map((line) => line.slice(2));
  const output = shell(`set +e\n${commands.join('\n')}`, { cwd: tempFolder(), prefix: moved });
  assert.deepEqual(output.trimEnd().split('\n'), lines.filter((line) => !line.startsWith('$ ')));
});

test('an agent is set up as the README says, and its leftover is shown', async (t) => {
  const [HOME, bin] = [tempFolder(), tempFolder()];
  const cwd = path.join(HOME, 'shop');
  fs.mkdirSync(cwd);
  // The stand-in has its shell start a server that never ends, and quits when its own input does.
  const command = `CLAUDE_PID=$$ CLAUDE_CODE_SESSION_ID=6b1f0c52 ~/.claude/paddock/bash -c 'npm run dev &'`;
  fs.writeFileSync(path.join(bin, 'claude'), `#!/bin/bash\n[[ $1 == mcp ]] && exit; ${command}; read -r _\n`, { mode: 0o755 });
  fs.writeFileSync(path.join(bin, 'npm'), `#!/bin/bash\n/usr/bin/mkfifo never; exec -a 'npm run dev' /bin/cat 0<>never\n`, { mode: 0o755 });
  // No agent of this machine's may be found.
  const env = { HOME, XDG_STATE_HOME: HOME, XDG_RUNTIME_DIR: HOME, SHELL: '/bin/bash', PATH: `${bin}:${moved}/bin` };
  assert.equal((await execute(t, ['/bin/bash', '-c', block('paddock setup')], { env })).status, 0);

  const agent = launch(t, ['claude'], { env, cwd });
  await eventually(async () => /^bash-1 +6b1f0c52 .*~\/shop\$ npm run dev/m.test((await execute(t, ['paddock', 'ps'], { env })).stdout));
  agent.child.stdin.end();
  await eventually(async () => !(await execute(t, ['paddock', 'ps'], { env })).stdout.includes('npm'));
});

test('the line for another client starts the server', () => {
  const entry = shell(`code() { echo "$2"; }\n${block('code --add-mcp')}`);
  assert.deepEqual(JSON.parse(entry), { name: 'paddock', command: 'paddock', args: ['mcp'] });
});

test('the examples build against the moved copy, and find its keeper', () => {
  const [page, example] = ['docs/library.md', 'examples/command.cpp'].map((name) => fs.readFileSync(path.join(clone, name), 'utf8'));
  assert.ok(page.includes(example));
  const build = tempFolder();
  shell('cmake -S examples -B "$BUILD" -G Ninja -DCMAKE_PREFIX_PATH="$ROOT" && cmake --build "$BUILD"', { env: { BUILD: build, ROOT: moved } });
  assert.equal(shell('./command', { cwd: build }), 'started\nkilled (timeout)\n');
  assert.match(shell('./host_job', { cwd: build }), /^reading the patch\nsubagent-\d+ killed \(session archived\)\n$/);
  assert.match(shell('./terminal', { cwd: build }), /^Name\? \[input, busy\]\n.*Hello, world\n\[finished, idle\]\n$/s);

  const keeper = path.join(moved, 'bin/paddock-keeper');
  fs.renameSync(keeper, `${keeper}.away`);
  assert.ok(shell('./command 2>&1', { cwd: build, status: 1 }).includes(keeper));
  fs.renameSync(`${keeper}.away`, keeper);
});

test('the TypeScript host archives one chat, and not the other', () => {
  const output = shell('npm start', { cwd: path.join(clone, 'examples/typescript'), prefix: moved });
  assert.match(output, /first, list: bash-\d+ killed \(session archived\)[^]*second, list: bash-\d+ running/);
});
