// What users' set-ups do to a watched shell. An exit code is the command's own, and no output is lost.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { eventually } from './support/eventually.js';
import { skip, tempFolder, Witness } from './support/harness.js';
import { agent, assertFields, gate } from './support/jobs.js';
import { finished, forEachShell, homeWith, open, openIn, openShell } from './support/terminals.js';
import { tool } from './support/tools.js';

const ended = (output, exit_code = 0) => ({ wait: 'finished', output, exit_code });

test('bash: the exit code is its own, whatever handlers run before ours or are replayed', async (t) => {
  const { send } = await openShell(t, 'bash', { rc: 'PROMPT_COMMAND="history -a; $PROMPT_COMMAND"' });
  for (const [text, expected] of [
    ["source ~/.bashrc && sh -c 'exit 7'", ended('', 7)],
    ['eval "$PROMPT_COMMAND"; echo after; (exit 4)', ended('after\n', 4)],
    [`for c in "\${PROMPT_COMMAND[@]}"; do eval "$c"; done; sleep .3; echo after; (exit 5)`, ended('after\n', 5)],
    [`echo "\${PS0@P}\${PS2@P}\${PS1@P}" | tr -d '\\1\\2'; sleep .3; false`, ended('> ready> \n', 1)],
    [`saved=\${PS1@P}`, ended('')],
    ['printf %s "$saved" >&2; sleep .1; (exit 6)', { wait: 'finished', exit_code: 6 }],
    ['readonly status=0 token=0 kind=0 handler=0', ended('')],
    ['false', ended('', 1)],
    ['PROMPT_COMMAND=(true false); (exit 8)', ended('', 8)],
    ['unset PROMPT_COMMAND; (exit 9)', ended('', 9)],
    ['echo one\nsleep .1; false', finished('one\n', 1)],
  ]) {
    assertFields({ sent: text, ...(await send(text)) }, { sent: text, ...expected });
  }
});

// bash 4.4 numbers its commands in another way.
test('bash: an old one has exit codes too, and a replayed prompt finishes nothing', async (t) => {
  if (!tool('bash').includes('/build/tools/')) return skip(t, 'needs bash 4.4');
  const { send } = await open(t, [tool('bash'), '--norc']);
  assertFields(await send('(exit 3)'), finished('', 3));
  const replay = await send(`echo "\${PS0@P}\${PS1@P}"; sleep .3; (exit 4)`);
  assertFields(replay, { wait: 'finished', activity: 'idle', exit_code: 4 });
});

test("a hook's line is taken for a theme's only if every prompt has had it", async (t) => {
  const rc = `PROMPT_COMMAND='echo; [[ $PWD != ~ ]] || echo blocked; [[ -z $n ]] || echo $n'`;
  const { send } = await openShell(t, 'bash', { rc });
  assertFields(await send('cd /'), ended(''));
  assert.match((await send('cd')).output, /blocked/);
  assert.match((await send('n=42')).output, /42/);
});

test('bash: with every hook gone it says that it is unwatched, and what is left brings them back', async (t) => {
  const { send } = await openShell(t, 'bash');
  const lost = await send("PS1='$ '; unset PROMPT_COMMAND");
  assertFields(lost, { activity: 'unknown', exit_code: undefined });
  assert.match(lost.activity_reason, /unwatched/);
  assertFields(await send('(exit 3)'), { wait: 'finished', activity: 'idle', exit_code: 3 });
});

test('zsh: hooks and prompts that a command runs finish nothing', async (t) => {
  const { send } = await openShell(t, 'zsh');
  const replay = 'for f in $precmd_functions $preexec_functions; do $f; done; print -P $PS1; sleep .3; (exit 4)';
  assertFields(await send(replay), finished('ready> \n', 4));
  assertFields(await send('precmd_functions=(); echo kept'), {
    wait: 'finished',
    output: 'kept\n',
    exit_code: undefined,
  });
  assertFields(await send('false'), finished('', 1));
});

forEachShell((shell) => {
  test('stays watched when it replaces itself, and leaves the history alone', async (t) => {
    const history = 'echo old\n'.repeat(3000);
    const files = {
      '.zshrc':
        'HISTSIZE=10 SAVEHIST=10 HISTFILE=~/history; setopt share_history; reload() { exec "$(command -v zsh)" }',
      '.bashrc': 'HISTFILE=~/history HISTSIZE=5000 HISTFILESIZE=5000; PROMPT_COMMAND="history -a"',
      history,
    };
    const { send, home } = await openShell(t, shell, { files });
    for (const text of ['exec zsh', 'reload', 'exec bash', 'exec /bin/bash --norc', 'exec zsh -f', 'exec zsh -l']) {
      assertFields({ sent: text, ...(await send(text)) }, { sent: text, ...ended(''), exit_code: undefined });
      assertFields(await send('printenv ZDOTDIR; env | grep ^__paddock'), ended('', 1));
    }
    await send('exit');
    assert.ok(fs.readFileSync(path.join(home, 'history'), 'utf8') === history);
  });

  test('goes on when the runtime folder is emptied', async (t) => {
    const { send } = await openIn(await agent(t, { env: { XDG_RUNTIME_DIR: tempFolder() } }), [shell]);
    assertFields(await send('rm -r $XDG_RUNTIME_DIR/paddock; (exit 2)'), ended('', 2));
    assertFields(await send('echo one\nsleep .1; false'), finished('one\n', 1));
  });

  test('does not take a prompt from while the server was suspended for the end', async (t) => {
    const { server, send, type, read, wait } = await openShell(t, shell);
    const [first, second, witness] = [gate(t), gate(t), new Witness(t)];
    await send(witness.script(`echo on; ${first.wait}`), { until: 'on' });
    await type(`echo began >&9; ${second.wait}; (exit 3)\n`);
    process.kill(server.client.transport.pid, 'SIGSTOP');
    first.open();
    await witness.heard(/began/).finally(() => process.kill(server.client.transport.pid, 'SIGCONT'));
    assertFields(await read({ wait_ms: 500 }), { wait: 'elapsed', activity: 'busy', exit_code: undefined });
    second.open();
    assertFields(await wait(), { wait: 'finished', activity: 'idle', exit_code: 3 });
  });

  test('refuses a second command while a send waits, and lets keys through', async (t) => {
    const { send, press, refusal } = await openShell(t, shell);
    const witness = new Witness(t);
    const first = send(witness.script(`echo A; sh -c 'echo on >&9; exec sleep 60'`));
    await witness.heard(/on/);
    assert.match(await refusal('send', { text: 'echo B' }), /another send is still waiting/);
    await press('C-c');
    assertFields(await first, { wait: 'finished', exit_code: 130 });
  });

  test('delivers every line of a background job, once, under constant sends', async (t) => {
    const { send, wait } = await openShell(t, shell, { rc: "PS1=$'first\\nready> '" });
    const printer = `python3 -uc 'import os, time; [(os.write(1, b"end %d\\n" % n), time.sleep(.002)) for n in range(300)]'`;
    let all = (await send(`( ${printer} & )`)).output;
    for (let reply = {}; reply.activity !== 'idle'; all += reply.output) reply = await send('echo hi');
    all += (await wait()).output;
    assert.deepEqual(
      all.match(/end \d+\n/g),
      Array.from({ length: 300 }, (_, line) => `end ${line}\n`),
    );
  });

  test("shows a hook's complaint, and the last words of a full-screen program", async (t) => {
    const { send } = await openShell(t, shell, { rc: `eval "$(direnv hook ${shell})"` });
    await send('mkdir blocked; echo true >blocked/.envrc');
    assert.match((await send('cd blocked')).output, /is blocked/);
    assertFields(await send('echo quiet'), ended('quiet\n'));
    const crash = await send(`python3 -c 'import curses; curses.initscr().refresh(); 1/0'`);
    assert.match(crash.output, /ZeroDivisionError/);
    assertFields(await send('echo a; echo b'), ended('a\nb\n'));
  });

  test('names what its exit stops, and shows an unfinished line in a nested zsh', async (t) => {
    const { send } = await openShell(t, shell);
    await send('zsh -f');
    assert.match((await send('printf result | tr r R')).output, /^Result.?\n/m);
    await send('exit');
    await send(`setsid -f sh -c 'echo up; exec sleep 61 >&-' | cat`);
    const end = await send('exit');
    assert.deepEqual(
      end.leftovers.map(({ command }) => command.includes('sleep 61')),
      [true],
    );
    assert.match(end.text, /stopped what it had left: .*sleep 61/);
  });
});

test("whatever way a shell is started, the user's history is unchanged", async (t) => {
  const history = Array.from({ length: 5000 }, (_, line) => `echo ${line}\n`).join('');
  const names = ['.bash_history', '.zsh_history', '.local/share/fish/fish_history'];
  const server = await agent(t);
  for (const words of [
    'bash --norc -o vi',
    'env A=1 bash --norc',
    'env A=1 bash',
    'bash --posix',
    'nice bash --norc',
    'sh -c bash',
    'zsh -o vi',
    'env -u X zsh',
    'sh -c zsh',
    'fish',
    'sh -c fish',
  ]) {
    const home = homeWith({ '.zshrc': 'HISTSIZE=10 SAVEHIST=10 HISTFILE=~/.zsh_history; setopt share_history' });
    fs.mkdirSync(path.join(home, '.local/share/fish/generated_completions'), { recursive: true });
    for (const name of names) fs.writeFileSync(path.join(home, name), history);
    const { send, close } = await openIn(server, words.split(' '), { env: { HOME: home } });
    await send('expr 6 "*" 7', { until: '42' });
    await close();
    for (const name of names)
      assert.ok(fs.readFileSync(path.join(home, name), 'utf8') === history, `${words}: ${name}`);
  }
});

test("a start-up file that attaches to a person's tmux gets no command", async (t) => {
  const socket = path.join(tempFolder(), 'tmux');
  const tmux = (...args) => execFileSync('tmux', ['-S', socket, '-f', '/dev/null', ...args], { encoding: 'utf8' });
  tmux('new', '-d', '-s', 'main', 'cat');
  t.after(() => tmux('kill-server'));
  const { refusal } = await openShell(t, 'bash', { rc: `exec tmux -S ${socket} new -A -s main` });
  await eventually(() => tmux('list-clients'));
  assert.match(await refusal('send', { text: 'echo typed' }), /person's own pane.*bash --norc/);
  assert.doesNotMatch(tmux('capture-pane', '-p'), /typed/);
});

test('fish: commands finish with their exit codes, and it is never idle', async (t) => {
  const home = homeWith();
  fs.mkdirSync(path.join(home, '.local/share/fish/generated_completions'), { recursive: true });
  const { opened, send, press } = await open(t, ['fish'], { env: { HOME: home } });
  assertFields(opened, { wait: 'finished' });
  // Its default prompt runs programs, which may not have ended yet.
  assert.match(
    `${opened.activity}: ${opened.activity_reason}`,
    /^unknown: fish cannot be proven|^busy: .* still there/,
  );
  for (const [text, expected] of [
    ['echo hi', ended('hi\n')],
    ['printf abc', ended('abc')],
    ['false', ended('', 1)],
    ['set kept "é !"\nsh -c "exit 7"', ended('', 7)],
    ['echo $kept', ended('é !\n')],
    ['', { ...ended(''), exit_code: undefined }],
    ['function fish_prompt; echo one; echo "two $status> "; end; false', ended('', 1)],
    ['emit fish_postexec; emit fish_prompt; sleep .2; sh -c "exit 4"', ended('', 4)],
    ['emit fish_prompt; sleep .2; echo late; sh -c "exit 3"', ended('late\n', 3)],
    ['if true', { wait: 'finished', exit_code: 123 }],
    ['# remark', { wait: 'finished', exit_code: undefined }],
    ['head -n 1', { wait: 'input' }],
    ['line', ended('line\n')],
    ['cat', { wait: 'input' }],
  ]) {
    assertFields({ sent: text, ...(await send(text)) }, { sent: text, ...expected });
  }
  assertFields(await press('C-c'), { wait: 'finished', activity: 'unknown', exit_code: 130 });
  assertFields(await send('echo a\necho b'), ended('a\nb\n'));
});
