// What is the person's own outlives the agent, and nothing else does.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { eventually } from './support/eventually.js';
import {
  execute,
  launch,
  paddock,
  privateEnvironment,
  skip,
  stubbornDaemon,
  tempFolder,
  Witness,
} from './support/harness.js';
import { agent, gate } from './support/jobs.js';
import { person } from './support/person.js';
import { lackOfSshd, listening, startSshd } from './support/sshd.js';

const containments = ['subreaper', 'process-group', ...(process.env.PADDOCK_TEST_CGROUP ? ['cgroup'] : [])];

/** Shell words that leave a look-alike of that program running, with a child, in the shell's own group. */
function lookAlike(t, name, args = '') {
  // Before the witness has its own clean-up, which closes it.
  t.after(async () => {
    for (const pid of witness.anyoneAlive() ? await pids() : []) process.kill(pid, 'SIGKILL');
  });
  const [witness, folder] = [new Witness(t), tempFolder()];
  const file = path.join(folder, name);
  fs.writeFileSync(file, `#!/bin/bash\n${witness.script('sleep 30 & echo $$ $! >&9; echo; exec >&-; wait')}\n`, {
    mode: 0o755,
  });
  const pids = async () => (await witness.heard(/(\d+) (\d+)\n/)).slice(1).map(Number);
  return { witness, pids, start: `read -r < <(exec ${file} ${args} 2>&-)` };
}

async function wrapped(t, script, ...flags) {
  const report = path.join(tempFolder(), 'report');
  const ending = await execute(t, [
    paddock,
    'wrap',
    '--grace',
    '50ms',
    '--report',
    report,
    ...flags,
    'bash',
    '-c',
    script,
  ]);
  return { ...ending, report: JSON.parse(fs.readFileSync(report, 'utf8')) };
}

const has = (program) => process.env.PATH.split(':').some((folder) => fs.existsSync(path.join(folder, program)));
const lacksDesktop = (t) =>
  !['Xvfb', 'xedit', 'xclip', 'chromium'].every(has) && !skip(t, 'needs Xvfb, xedit, xclip and Chromium');

// Its first start reads hundreds of megabytes from the disk, which can take longer than a test waits.
if (has('chromium')) {
  const options = ['--headless', '--no-sandbox', '--dump-dom', 'about:blank'];
  execFileSync('chromium', options, { env: privateEnvironment(), stdio: 'ignore', timeout: 120_000 });
}

/** Resolves to its name. Without `-noreset`, one client's leaving would cut off another that is connecting. */
async function startDisplay(t) {
  const server = launch(t, ['Xvfb', '-displayfd', '1', '-noreset', '-nolisten', 'tcp']);
  return `:${(await eventually(() => server.output.stdout.match(/(\d+)\n/)))[1]}`;
}

/** Shell words that start the editor, and go on once it has a window. */
const editor = (title) => `xedit -title ${title} & until xlsclients -l | grep -q 'Name: *${title}'; do sleep .02; done`;

/** Each runs a script for an agent, and then ends that agent. `meanwhile` comes in between. */
const ways = {
  async wrap(user, script, env, meanwhile) {
    const program = user.starts([paddock, 'wrap', '--grace', '200ms', 'bash', '-c', `${script}\necho ran; read -r`], {
      env,
    });
    await eventually(() => program.output.stdout.includes('ran'));
    await meanwhile();
    program.child.stdin.end();
    await once(program.child, 'exit');
  },
  async 'paddock-shell'(user, script, env, meanwhile) {
    const host = user.starts(['bash', '-c', '"$PADDOCK-shell" "$0" </dev/null; echo ran; read -r', script], { env });
    await eventually(() => host.output.stdout.includes('ran'));
    await meanwhile();
    host.child.stdin.end();
  },
  async run(user, script, env, meanwhile) {
    const server = await agent(user.t, { env: { ...user.env, ...env } });
    assert.equal((await server.tool('run', { command: script })).exit_code, 0);
    await meanwhile();
    await server.client.close();
  },
};

/** `kept` and `stopped` are scripts. What the first kind starts must outlive the agent, and be there to be stopped. */
async function endAgent(t, way, { kept, stopped, env, meanwhile = () => {}, afterwards = () => {} }) {
  const user = { ...person(t), t };
  const witnessed = (scripts) => scripts.map((script) => [new Witness(t), script]);
  const [persons, agents] = [witnessed(kept), witnessed(stopped)];
  const lines = [...persons, ...agents].map(([witness, script]) => `(${witness.script(script)}) >/dev/null 2>&1`);
  await ways[way](user, lines.join('\n'), env, meanwhile);
  for (const [witness, script] of agents) await witness.allGone().catch(() => assert.fail(`${script} survives`));
  await eventually(async () => (await user.ps()).jobs.length === 0);
  await afterwards();
  const { spared = [] } = await user.ps();
  assert.equal(spared.length, kept.length, JSON.stringify(spared));
  assert.match((await user.says('ps')).stdout, new RegExp(`^${spared[0].pid} .* spared `, 'm'));
  for (const { pid } of spared) assert.match((await user.says('stop', String(pid))).stdout, /^stopped /);
  for (const [witness] of persons) assert.equal(witness.anyoneAlive(), false);
  assert.equal((await user.ps()).spared, undefined);
}

for (const way of Object.keys(ways)) {
  test(`${way}: a window and the clipboard outlive the agent, and what the person cannot see does not`, async (t) => {
    if (lacksDesktop(t)) return;
    const env = { DISPLAY: await startDisplay(t) };
    const folder = tempFolder();
    fs.copyFileSync('/bin/sleep', `${folder}/code`);
    const browser = `chromium --no-sandbox --no-first-run --remote-debugging-port=0 --user-data-dir=${folder}`;
    const awaitFile = (file) => `until test -s ${folder}/${file}; do sleep .05; done`;
    const placeholder = await listening(t);
    const { port } = placeholder.address();
    await once(placeholder.close(), 'close');
    await endAgent(t, way, {
      env,
      kept: [editor('mine'), 'echo copied | xclip -selection clipboard'],
      stopped: [
        `${folder}/code 60 &`,
        `${browser}/a --headless about:blank & ${awaitFile('a/DevToolsActivePort')}`,
        `Xvfb -displayfd 1 -noreset -nolisten tcp >${folder}/own & ${awaitFile('own')}; export DISPLAY=:$(<${folder}/own); ${editor('tested')}`,
        `python3 -m http.server -b 127.0.0.1 ${port} & until : </dev/tcp/127.0.0.1/${port}; do sleep .05; done`,
      ],
      async meanwhile() {
        const client = net.connect(port, '127.0.0.1').on('error', () => {});
        t.after(() => client.destroy());
        await once(client, 'connect');
      },
      async afterwards() {
        assert.equal((await execute(t, ['xclip', '-o', '-selection', 'clipboard'], { env })).stdout, 'copied\n');
      },
    });
  });

  test(`${way}: a multiplexer or key agent is spared if the person would find it, or uses it`, async (t) => {
    if (!has('screen') || !has('gpg-agent')) return skip(t, 'needs screen and gpg-agent');
    const folder = tempFolder();
    const env = { TMUX_TMPDIR: folder, HOME: folder, SCREENDIR: `${folder}/screens`, SSH_AUTH_SOCK: `${folder}/keys` };
    // tmux closes the witness, so its pane opens that anew.
    const tmux = (options) => `tmux -f /dev/null ${options} new -d "exec sleep 60 9>$(readlink /proc/self/fd/9)"`;
    await endAgent(t, way, {
      env,
      kept: [
        tmux(''),
        tmux('-L joined'),
        'screen -dm sleep 60',
        'ssh-agent -a $SSH_AUTH_SOCK',
        'mkdir -m 700 ~/.gnupg; gpg-agent --daemon',
      ],
      stopped: [tmux('-L team'), tmux(`-S ${folder}/private`), 'ssh-agent -s', `TMUX_TMPDIR=$(mktemp -d) ${tmux('')}`],
      async meanwhile() {
        const client = launch(t, ['tmux', '-L', 'joined', '-C', 'attach'], { env });
        await eventually(() => client.output.stdout.includes('%session-changed'));
      },
    });
  });

  test(`${way}: an ssh connection lives on if the person has joined it, or would`, async (t) => {
    if (lackOfSshd) return skip(t, lackOfSshd);
    const { port, folder } = await startSshd(t, []);
    fs.mkdirSync(`${folder}/.ssh`);
    fs.writeFileSync(`${folder}/.ssh/config`, `Host *\r\n\tControlPath="~/shared-%p"\r\n`);
    const options = `-F none -i ${folder}/user -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -p ${port}`;
    const ssh = (socket) =>
      `ssh ${options} -o ControlMaster=auto -o ControlPersist=60 -S ${folder}/${socket} 127.0.0.1`;
    let persons;
    await endAgent(t, way, {
      env: { HOME: folder },
      kept: [`${ssh('joined')} true`, `${ssh('shared-%p')} true`],
      stopped: [`${ssh('private')} true`],
      async meanwhile() {
        persons = launch(t, ['sh', '-c', `exec ${ssh('joined')} cat`]);
        persons.child.stdin.write('before\n');
        await eventually(() => persons.output.stdout.includes('before'));
      },
      async afterwards() {
        persons.child.stdin.write('after\n');
        await eventually(() => persons.output.stdout.includes('after'));
        assert.equal(fs.existsSync(`${folder}/private`), false);
      },
    });
  });
}

for (const containment of containments) {
  test(`${containment}: a stop ends a window below the command, and spares one that has left it`, async (t) => {
    if (lacksDesktop(t)) return;
    const [env, left, below] = [{ DISPLAY: await startDisplay(t) }, new Witness(t), new Witness(t)];
    const { tool } = await agent(t, { env, flags: ['--structured', '--grace', '100ms', '--containment', containment] });
    const command = `(${left.script(editor('left'))}); trap '' TERM; (${below.script(`${editor('below')}; echo up; wait`)}); :`;
    const { job_id } = await tool('run', { command, background: true, until: ['up'] });
    const { proof, spared, text } = await tool('job_stop', { job_id });
    assert.equal(proof, containment === 'process-group' ? 'observed' : 'kernel');
    assert.deepEqual([left.anyoneAlive(), below.anyoneAlive()], [true, false]);
    assert.match(text, /Left running, as the user's own: xedit -title left/);
    assert.equal((await tool('run', { command: 'echo next' })).state, 'completed');
    process.kill(spared[0].pid);
  });
}

test("a browser that a program drives is stopped even with a window, and so is a client of another job's display", async (t) => {
  if (lacksDesktop(t)) return;
  const [folder, witness] = [tempFolder(), new Witness(t)];
  const { tool, client } = await agent(t, { env: { DISPLAY: await startDisplay(t) } });
  const browser = `chromium --no-sandbox --no-first-run --remote-debugging-port=0 --user-data-dir=${folder} about:blank`;
  const shown = 'until xwininfo -root -tree | grep -q Chromium; do sleep .05; done';
  const own = await tool('run', {
    command: 'Xvfb -displayfd 1 -noreset -nolisten tcp 2>/dev/null',
    background: true,
    until: ['\n'],
  });
  const elsewhere = `export DISPLAY=:${own.output.trim()}; ${editor('tested')}`;
  for (const command of [`${browser} & ${shown}`, elsewhere]) {
    const { job_id, text } = await tool('run', { command: witness.script(command) });
    assert.ok(job_id, text);
    assert.equal((await tool('job_stop', { job_id })).spared, undefined);
  }
  await client.close();
  await witness.allGone();
});

test('a window on a display that ssh forwards is spared', async (t) => {
  if (lacksDesktop(t)) return;
  const socket = `/tmp/.X11-unix/X${(await startDisplay(t)).slice(1)}`;
  const forward = net.createServer((near) =>
    near.pipe(net.connect(socket).on('error', () => {})).pipe(near.on('error', () => {})),
  );
  t.after(() => forward.close());
  await once(forward.listen(6077, '127.0.0.1'), 'listening');
  await endAgent(t, 'run', { env: { DISPLAY: '127.0.0.1:77.0' }, kept: [editor('far')], stopped: ['sleep 60 &'] });
});

test('a window that a terminal has in the background is spared, and one in its foreground is not', async (t) => {
  if (lacksDesktop(t)) return;
  const [behind, front] = [new Witness(t), new Witness(t)];
  const { tool } = await agent(t, { env: { DISPLAY: await startDisplay(t) } });
  const { terminal_id } = await tool('terminal_open', { argv: ['bash', '--norc'] });
  await tool('terminal_send', { terminal_id, text: `${behind.script(editor('behind'))}; disown` });
  const text = `(${front.script(`${editor('front')}; echo shown; wait`)})`;
  await tool('terminal_send', { terminal_id, text, until: ['shown'] });
  const { spared } = await tool('terminal_close', { terminal_id });
  assert.deepEqual([behind.anyoneAlive(), front.anyoneAlive()], [true, false]);
  process.kill(spared[0].pid);
});

test('a spared program that is stopped can print as it cleans up, and so can the other', async (t) => {
  const [user, witness, file] = [person(t), new Witness(t), path.join(tempFolder(), 'saver')];
  const script = `trap 'sleep .2; seq 9 >&2 && echo "saved $$" >&9; exit' TERM; echo; sleep 30 & wait`;
  fs.writeFileSync(file, `#!/bin/bash\n${script}\n`, { mode: 0o755 });
  const { tool } = await agent(t, { env: { ...user.env, PADDOCK_SPARE: 'saver' } });
  const { spared } = await tool('run', { command: witness.script(`read -r < <(exec ${file}); `.repeat(2)) });
  assert.equal(spared.length, 2);
  for (const { pid } of spared) {
    assert.equal((await user.says('stop', String(pid))).status, 0);
    await witness.heard(new RegExp(`saved ${pid}\n`));
  }
});

test('a spared program can go on printing after the agent has gone', async (t) => {
  const [witness, go] = [new Witness(t), gate(t)];
  const file = path.join(tempFolder(), 'talker');
  fs.writeFileSync(file, `#!/bin/bash\necho; ${go.wait}; seq 100000 >&2 && echo printed >&9\n`, { mode: 0o755 });
  const { tool, client } = await agent(t, { env: { PADDOCK_SPARE: 'other, talker' } });
  const reply = await tool('run', { command: witness.script(`read -r < <(exec ${file})`) });
  assert.deepEqual([reply.state, reply.spared.length], ['completed', 1]);
  await client.close();
  go.open();
  await witness.heard(/printed/);
});

for (const containment of containments.filter((name) => name !== 'process-group')) {
  test(`${containment}: the person's tmux server outlives even the kill of wrap`, async (t) => {
    const [env, witness] = [{ PATH: process.env.PATH, TMUX_TMPDIR: tempFolder() }, new Witness(t)];
    const tmux = (...args) => execFileSync('tmux', args, { encoding: 'utf8', env });
    const script = `tmux -f /dev/null new -d sleep 30
      read -ra keeper </proc/$PPID/stat; ${witness.script(stubbornDaemon)}; kill -KILL \${keeper[3]}; sleep 60`;
    const flags = ['--grace', '50ms', '--containment', containment];
    const { signal } = await execute(t, [paddock, 'wrap', ...flags, 'bash', '-c', script], { env });
    assert.equal(signal, 'SIGKILL');
    await witness.allGone();
    // tmux does not wait for its pane to become the program.
    await eventually(() => tmux('list-panes', '-F', '#{pane_current_command}') === 'sleep\n');
    tmux('kill-server');
  });
}

test("an update finishes, and a service that an agent's windows share keeps all that may be theirs", async (t) => {
  const kept = [lookAlike(t, 'npm', 'install -g agent'), lookAlike(t, 'claude', 'update')];
  const stopped = [lookAlike(t, 'npm', 'run dev'), lookAlike(t, 'claude', '-p update the docs')];
  const [service, anothersWork] = [lookAlike(t, 'codex', 'app-server --managed-daemon'), lookAlike(t, 'server')];
  // Start times are in hundredths of a second.
  const steps = [...kept, ...stopped, { start: 'sleep 0.02' }, service, anothersWork];
  await wrapped(t, steps.map(({ start }) => start).join('; '));
  assert.deepEqual(
    [...kept, service, anothersWork, ...stopped].map(({ witness }) => witness.anyoneAlive()),
    [true, true, true, true, false, false],
  );
});

test('what is started in a spared tmux server is spared, even if it loses its parent', async (t) => {
  const [user, env, agents] = [person(t), { TMUX_TMPDIR: tempFolder() }, new Witness(t)];
  const tmux = (...args) => execFileSync('tmux', args, { env: { PATH: process.env.PATH, ...env } });
  const persons = lookAlike(t, 'server');
  const script = `tmux -f /dev/null new -d sleep 30; ${agents.script('sleep 60 &')}`;
  assert.match((await user.starts([`${paddock}-shell`, script], { env }).ended()).stderr, /^paddock: spared: tmux/);
  t.after(() => tmux('kill-server'));
  tmux('new-window', 'bash', '-c', `set -m; ${persons.start.replace('exec ', 'exec setsid -f ')}`);
  await persons.pids();
  await eventually(async () => (await user.says('stop', 'bash-1')).status === 0);
  assert.deepEqual([agents.anyoneAlive(), persons.witness.anyoneAlive()], [false, true]);
});

test('a name is spared with its children, none spares nothing else, and the program itself never is', async (t) => {
  const [cache, other] = [lookAlike(t, 'sccache'), lookAlike(t, 'codex', 'app-server --managed-daemon')];
  const script = `${cache.start}; ${other.start}`;
  const { report, stderr } = await wrapped(t, script, '--spare', 'none', '--spare', 'sccache');
  assert.deepEqual([cache.witness.anyoneAlive(), other.witness.anyoneAlive()], [true, false]);
  assert.deepEqual(
    report.spared.map(({ pid }) => pid),
    [(await cache.pids())[0]],
  );
  assert.match(stderr, /spared: .*sccache/);
  const timed = await execute(t, [paddock, 'wrap', '--spare', 'sleep', '--timeout', '100ms', 'sleep', '60']);
  assert.equal(timed.status, 124);
});
