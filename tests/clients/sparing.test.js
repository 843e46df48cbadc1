// What is the person's own outlives the agent, and nothing else does.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { eventually } from './support/eventually.js';
import { execute, paddock, stubbornDaemon, tempFolder, Witness } from './support/harness.js';
import { person } from './support/person.js';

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

for (const containment of containments) {
  for (const ending of ['exit 3', 'kill -TERM $$']) {
    test(`${containment}, ${ending}: windows are spared with their children, and driven browsers are not`, async (t) => {
      const kept = [lookAlike(t, 'code', '.'), lookAlike(t, 'firefox', 'http://localhost'), lookAlike(t, 'sccache')];
      const stopped = [
        lookAlike(t, 'chromium', `${'--disable-something '.repeat(200)} --headless=new`),
        lookAlike(t, 'chrome', '--remote-debugging-pipe'),
        lookAlike(t, 'firefox', '-marionette'),
        lookAlike(t, 'codec'),
      ];
      const script = `${[...kept, ...stopped].map(({ start }) => start).join('; ')}; ${ending}`;
      const { report, stderr } = await wrapped(t, script, '--containment', containment, '--spare', 'sccache');
      assert.equal(report.proof, containment === 'process-group' ? 'observed' : 'kernel');
      for (const { witness } of stopped) assert.equal(witness.anyoneAlive(), false);
      const pids = await Promise.all(kept.map((program) => program.pids()));
      for (const pid of pids.flat()) assert.match(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'), /\) [RSD] /);
      assert.deepEqual(report.spared.map(({ pid }) => pid).sort(), pids.map(([pid]) => pid).sort());
      assert.equal(stderr.match(/spared: /g).length, 3);
    });
  }
}

for (const containment of containments.filter((name) => name !== 'process-group')) {
  test(`${containment}: a real tmux server and ssh-agent outlive even the kill of wrap`, async (t) => {
    const [folder, witness] = [tempFolder(), new Witness(t)];
    const tmux = (...args) => execFileSync('tmux', ['-S', `${folder}/tmux`, ...args], { encoding: 'utf8' });
    const script = `tmux -S ${folder}/tmux -f /dev/null new -d sleep 30; ssh-agent -a ${folder}/agent >${folder}/env
      read -ra keeper </proc/$PPID/stat; ${witness.script(stubbornDaemon)}; kill -KILL \${keeper[3]}; sleep 60`;
    const { signal } = await execute(t, [
      paddock,
      'wrap',
      '--grace',
      '50ms',
      '--containment',
      containment,
      'bash',
      '-c',
      script,
    ]);
    assert.equal(signal, 'SIGKILL');
    await witness.allGone();
    // tmux does not wait for its pane to become the program.
    await eventually(() => tmux('list-panes', '-F', '#{pane_current_command}') === 'sleep\n');
    tmux('kill-server');
    const agent = await execute(t, ['bash', '-c', `. ${folder}/env; ssh-add -l; ssh-agent -k`]);
    assert.match(agent.stdout, /no identities/);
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
  const [user, socket, agents] = [person(t), path.join(tempFolder(), 'tmux'), new Witness(t)];
  const tmux = (...args) => execFileSync('tmux', ['-S', socket, ...args]);
  const persons = lookAlike(t, 'server');
  const script = `tmux -S ${socket} -f /dev/null new -d sleep 30; ${agents.script('sleep 60 &')}`;
  await user.starts([`${paddock}-shell`, script]).ended();
  t.after(() => tmux('kill-server'));
  tmux('new-window', 'bash', '-c', `set -m; ${persons.start.replace('exec ', 'exec setsid -f ')}`);
  await persons.pids();
  await eventually(async () => (await user.says('stop', 'bash-1')).status === 0);
  assert.deepEqual([agents.anyoneAlive(), persons.witness.anyoneAlive()], [false, true]);
});

test('--spare none spares nothing, and the wrapped program itself is never spared', async (t) => {
  const editor = lookAlike(t, 'code');
  const { report } = await wrapped(t, editor.start, '--spare', 'none');
  assert.deepEqual([editor.witness.anyoneAlive(), report.spared], [false, undefined]);
  assert.equal(
    (await execute(t, [paddock, 'wrap', '--spare', 'sleep', '--timeout', '100ms', 'sleep', '60'])).status,
    124,
  );
});

test('paddock-shell spares too, and makes no job of it', async (t) => {
  const editor = lookAlike(t, 'code');
  const { status, stderr } = await execute(t, [`${paddock}-shell`, editor.start]);
  assert.deepEqual([status, editor.witness.anyoneAlive()], [0, true]);
  assert.match(stderr, /^paddock: spared: .*code/);
});
