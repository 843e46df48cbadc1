// The surroundings in which an agent's commands run, and the hints for those that could not work there.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { skip, tempFolder } from './support/harness.js';
import { agent, assertFields } from './support/jobs.js';

/** A server whose user has chosen, in every place, an editor that never returns. */
async function inRepository(t) {
  const HOME = tempFolder();
  const hangs = 'sleep 60 #';
  const settings = `[user]\nname=A\nemail=a@example.com\n[core]\neditor="${hangs}"\n[sequence]\neditor="${hangs}"\n`;
  fs.writeFileSync(path.join(HOME, '.gitconfig'), settings);
  const editors = { EDITOR: hangs, VISUAL: hangs, GIT_EDITOR: hangs, GIT_SEQUENCE_EDITOR: hangs };
  const { tool } = await agent(t, { env: { HOME, ...editors } });
  await tool('run', { command: 'git init -q; for n in 1 2 3; do touch $n; git add $n; git commit -qm c$n; done' });
  return async (command, env) => {
    const reply = await tool('run', { command, env });
    assert.equal(reply.exit_code, 0, reply.text);
    const subjects = (await tool('run', { command: 'git log --format=%s' })).output.trim().replaceAll('\n', ' ');
    return { ...reply, subjects };
  };
}

const drop = 'sed -i 2s/pick/drop/';
for (const [command, subjects, env] of [
  ['git rebase -i HEAD~2 && git commit --amend', 'c3 c2 c1'],
  [`EDITOR='${drop}' git rebase -i HEAD~2`, 'c2 c1'],
  [`VISUAL='${drop}' git rebase -i HEAD~2`, 'c2 c1'],
  [`GIT_EDITOR='${drop}' git rebase -i HEAD~2`, 'c2 c1'],
  [`GIT_SEQUENCE_EDITOR='${drop}' git rebase -i HEAD~2`, 'c2 c1'],
  [`git -c sequence.editor='${drop}' rebase -i HEAD~2`, 'c2 c1'],
  [`git -c core.editor='${drop}' rebase -i HEAD~2`, 'c2 c1'],
  [`git -c core.editor='sed -i 1s/c3/new/' commit --amend`, 'new c2 c1'],
  ['git rebase -i HEAD~2', 'c2 c1', { EDITOR: drop }],
]) {
  test(`waits for no editor, and runs the one that is named: ${command}`, async (t) => {
    assert.equal((await (await inRepository(t))(command, env)).subjects, subjects);
  });
}

test("says that a repository's own editor was not run", async (t) => {
  const reply = await (await inRepository(t))(`git config sequence.editor '${drop}'; git rebase -i HEAD~2`);
  assert.match(reply.output, /nothing was edited/);
});

test("keeps a command's text out of its shell's command line", async (t) => {
  if (!process.env.PADDOCK_TEST_PID_NAMESPACE) return skip(t, 'pkill needs a pid namespace');
  for (const shell of ['bash', 'sh']) {
    const { tool } = await agent(t, { flags: ['--structured', '--shell', shell] });
    for (const [command, output] of [
      ['pgrep -f absent-worker.py || echo absent', 'absent\n'],
      ['pkill -f absent-worker.py; echo next', 'next\n'],
      ['/bin/echo "[$(pgrep -f absent-worker.py)]"', '[]\n'],
      ['pgrep -f absent-worker.py; env | grep -c absent-worker.py', '0\n'],
    ]) {
      assertFields(await tool('run', { command }), { output, signal: undefined });
    }
  }
});

test('tells death by a signal from an exit under zsh', async (t) => {
  if (spawnSync('zsh', ['-c', 'true']).error) return skip(t, 'zsh is not installed');
  const { tool } = await agent(t, { flags: ['--structured', '--shell', 'zsh'] });
  assertFields(await tool('run', { command: `cd . && sh -c 'kill -KILL $$'` }), { signal: 'KILL' });
  assertFields(await tool('run', { command: 'cd . && exit 137' }), { exit_code: 137, signal: undefined });
});

test("passes on nothing that describes the host's terminal or process", async (t) => {
  const env = { GPG_TTY: '/dev/pts/9', TMUX: 'x', ELECTRON_RUN_AS_NODE: '1', KITTY_PID: '1', KEPT: 'yes' };
  const show = 'echo "<$GPG_TTY$TMUX$ELECTRON_RUN_AS_NODE$KITTY_PID|$KEPT|$AI_AGENT>"';
  const { tool } = await agent(t, { env });
  assertFields(await tool('run', { command: show }), { output: '<|yes|paddock>\n' });
  assertFields(await tool('run', { command: show, env: { TMUX: 'own', AI_AGENT: null } }), { output: '<own|yes|>\n' });
  const { terminal_id } = await tool('terminal_open', { argv: ['sh', '-c', `${show}; cat`] });
  assert.match((await tool('terminal_read', { terminal_id, until: '>', offset: 0 })).output, /<\|yes\|paddock>/);
  const named = await agent(t, { env: { AI_AGENT: 'host' } });
  assertFields(await named.tool('run', { command: 'echo $AI_AGENT' }), { output: 'host\n' });
});

test("sees Python's output at once, takes ~ in cwd, and takes a boolean as a command", async (t) => {
  const HOME = tempFolder();
  fs.mkdirSync(path.join(HOME, 'app'));
  const { tool } = await agent(t, { env: { HOME } });
  const served = await tool('run', { command: 'python3 -m http.server --bind 127.0.0.1 0', until: 'Serving HTTP' });
  assert.equal(served.wait, 'matched');
  assertFields(await tool('run', { command: 'pwd', cwd: '~/app' }), { output: `${HOME}/app\n` });
  assertFields(await tool('run', { command: 'pwd', cwd: '~' }), { output: `${HOME}\n` });
  assertFields(await tool('run', { command: false }), { exit_code: 1 });
});

test('finds the home folder in the user database, where the host has stripped HOME', async (t) => {
  const { tool } = await agent(t, { env: { HOME: '' } });
  assertFields(await tool('run', { command: 'pwd', cwd: '~' }), { output: `${os.userInfo().homedir}\n` });
});

test("--login reads the login shell's environment once, and a failure leaves the server's", async (t) => {
  const HOME = tempFolder();
  fs.writeFileSync(path.join(HOME, 'tool'), '#!/bin/sh\necho "$LINES2 $EDITOR"\n', { mode: 0o755 });
  const profile = `echo noise; echo once >>~/count; export PATH=$PATH:~ EDITOR=vim LINES2=$'a\\nb'\n`;
  fs.writeFileSync(path.join(HOME, '.bash_profile'), profile);
  const flags = ['--structured', '--login'];
  const { tool } = await agent(t, { flags, env: { HOME, SHELL: '/bin/bash', PATH: '/usr/bin:/bin' } });
  assertFields(await tool('run', { command: 'tool' }), { output: 'a\nb false\n' });
  assertFields(await tool('run', { argv: ['tool'] }), { output: 'a\nb false\n' });
  assertFields(await tool('run', { command: 'absent-program' }), { exit_code: 127, hint: undefined });
  assert.equal(fs.readFileSync(path.join(HOME, 'count'), 'utf8'), 'once\n');
  const broken = await agent(t, { flags, env: { SHELL: '/bin/false', KEPT: 'yes' } });
  assertFields(await broken.tool('run', { command: 'echo $KEPT' }), { output: 'yes\n' });
});

test('hints at a cause that is certain, and at no other', async (t) => {
  const { tool, cwd } = await agent(t, { env: { PATH: '/usr/bin:/bin' } });
  fs.writeFileSync(path.join(cwd, 'crlf.sh'), 'for i in 1; do\r\necho\r\ndone\r\n');
  for (const [command, hint] of [
    ['cd /tmp', /cwd or env/],
    ['export A=b; cd /', /cwd or env/],
    ['touch f; rm -i f', /leave out -i/],
    ['read -r answer </dev/tty', /terminal_open/],
    ['absent-program', /--login/],
    ['if true; then\r\necho a\r\nfi\r\n', /CRLF/],
    ['bash crlf.sh', /CRLF/],
  ]) {
    const reply = await tool('run', { command });
    assert.match(reply.hint ?? '', hint, reply.text);
    assert.ok(reply.text.split('\n').at(-1).includes(reply.hint));
  }
  for (const command of ['cd / && ls', 'cd /absent', 'yes | rm -i f', 'exit 127', 'if true', 'echo /dev/tty']) {
    assertFields(await tool('run', { command }), { hint: undefined });
  }
});

test('says what a mistaken id is, and which tool takes it', async (t) => {
  const { tool, refusal } = await agent(t);
  await tool('run', { command: 'sleep 60', label: 'dev', background: true });
  await tool('terminal_open', { argv: ['cat'] });
  for (const [name, args, meaning] of [
    ['job_read', { job_id: 'term-1' }, /^unknown job term-1\. It is a terminal: use terminal_read/],
    ['job_wait', { job_ids: ['bash-1', 'term-1'] }, /It is a terminal/],
    ['terminal_send', { terminal_id: 'bash-1', text: 'x' }, /It is a job: use job_read, job_send/],
  ]) {
    const text = await refusal(name, args);
    assert.match(text, meaning);
    assert.doesNotMatch(text, /cleared/);
  }
  assert.match(await refusal('job_read', { job_id: 'bash-9' }), /cleared/);
});
