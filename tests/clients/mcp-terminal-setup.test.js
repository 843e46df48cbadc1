// Watched shells with the user's start-up files, hooks, traps and history.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { agent, assertFields } from './support/jobs.js';
import { finished, forEachShell, homeWith, open, openIn, openShell } from './support/terminals.js';

const unknown = (output, exit_code = 0) => ({ wait: 'finished', activity: 'unknown', exit_code, output });

/** Commands after which a shell may act without input, and those that undo them. */
const doubts = {
  bash: [
    [`trap : USR1`, `trap - USR1`, /traps/],
    [`trap : DEBUG`, `trap - DEBUG`, /traps/],
    [`trap : ERR`, `trap - ERR`, /traps/],
    [`PROMPT_COMMAND=true`, `PROMPT_COMMAND=`, /hooks/],
    [`PROMPT_COMMAND+=(true)`, `PROMPT_COMMAND[0]=`, /hooks/],
    [`TMOUT=900`, `unset TMOUT`, /timer/],
    [`exec 3>&1 >/dev/null`, `exec >&3`, /redirected/],
    [`exec 3>&2 2>/dev/null`, `exec 2>&3`, /redirected/],
    [`set +o emacs`, `set -o vi`, /editor/],
    [`shopt -u promptvars`, `shopt -s promptvars`, /marked/],
    [String.raw`bind '"\C-t": "true\ntrue"'`, String.raw`bind -r '\C-t'`, /macro/],
  ],
  zsh: [
    [`trap : USR1`, `trap - USR1`, /traps/],
    [`TRAPUSR1() { : }`, `unfunction TRAPUSR1`, /traps/],
    [`f() { : }; precmd_functions+=f`, `precmd_functions=(\${precmd_functions:#f})`, /hooks/],
    [`preexec() { : }`, `unfunction preexec`, /hooks/],
    [`TMOUT=900`, `unset TMOUT`, /timer/],
    [`sched +900 true`, `sched -1`, /timer/],
    [`exec 3>&1 >/dev/null`, `exec >&3`, /redirected/],
    [`mkfifo fifo; exec 4<>fifo; zle -F 4 f`, `zle -F 4`, /descriptor/],
    [`unsetopt zle`, `setopt zle`, /editor/],
    [`precmd_functions=()`, `true`, /no longer/],
  ],
};

forEachShell((shell) => {
  const pick = (choices) => choices[shell];

  test('is watched with and without its start-up files', async (t) => {
    const files = { '.bash_profile': 'read_files+=profile', '.zshenv': 'read_files+=env,', '.zprofile': 'read_files+=profile,' };
    const starts = pick({
      bash: { '-i': 'rc', '-l': 'profile', '--norc --noprofile': '', '--rcfile .bash_profile': 'profile' },
      zsh: { '-i': 'env,rc', '-l': 'env,profile,rc', '-f': '' },
    });
    for (const [options, read] of Object.entries(starts)) {
      const { opened, send } = await openShell(t, shell, { options: options.split(' '), files, rc: 'read_files+=rc' });
      assertFields(opened, { activity: 'idle', wait: 'finished' });
      assertFields(await send('echo "$read_files${ZDOTDIR-}"; printenv PROMPT_COMMAND'), finished(`${read}\n`, 1));
    }
  });

  test('is watched in a tiny or dumb terminal, in the C locale, and with an odd runtime folder', async (t) => {
    const folder = path.join(homeWith(), `it's !$x`);
    fs.mkdirSync(folder);
    const server = await agent(t, { env: { XDG_RUNTIME_DIR: folder } });
    for (const args of [{}, { cols: 2, rows: 5 }, { cols: 9, rows: 3 }, { term: 'dumb' }]) {
      const { send, close } = await openIn(server, [shell], args);
      assertFields(await send('echo "é!"'), finished('é!\n'));
      assertFields(await send('echo hi'), finished('hi\n'));
      await close();
    }
    assert.deepEqual(fs.readdirSync(path.join(folder, 'paddock')).filter((name) => name.startsWith('scratch')), []);
  });

  test("finishes under a prompt theme, whose handler sees the command's status", async (t) => {
    const theme = `theme() { local last=$?; echo "saw $last"; PS1="theme $last> "; }`;
    for (const install of pick({ bash: ['PROMPT_COMMAND=theme'], zsh: ['precmd_functions+=theme', 'precmd() { theme }'] })) {
      const { send, screen } = await openShell(t, shell, { rc: `${theme}\n${install}` });
      assertFields(await send('(exit 7)'), unknown('', 7));
      assert.match(await screen(), /\nsaw 7\ntheme 7>\n+$/);
      assertFields(await send('echo "a!b"'), unknown('a!b\n'));
      assertFields(await send(`source ~/.${shell}rc`), { wait: 'finished', exit_code: 0 });
      assertFields(await send('echo again; (exit 2)'), unknown('again\n', 2));
      assert.match(await screen(), /\nsaw 2\ntheme 2>\n+$/);
    }
  });

  test('finishes under direnv, which keeps working', async (t) => {
    const { send } = await openShell(t, shell, { rc: `eval "$(direnv hook ${shell})"` });
    assertFields(await send('mkdir work; echo export FROM_DIRENV=yes >work/.envrc; direnv allow work'), unknown(''));
    assertFields(await send('cd work'), { wait: 'finished', activity: 'unknown', exit_code: 0 });
    assertFields(await send('echo $FROM_DIRENV; false'), unknown('yes\n', 1));
  });

  test('finishes, and is unknown, whenever the shell may act without input', async (t) => {
    const { send } = await openShell(t, shell);
    for (const [cause, cure, reason] of doubts[shell]) {
      const reply = await send(cause);
      assert.deepEqual([cause, reply.wait, reply.activity], [cause, 'finished', 'unknown']);
      assert.match(reply.activity_reason, reason);
      assert.deepEqual([cure, (await send(cure)).activity], [cure, 'idle']);
    }
    assertFields(await send(`PS1='new> '; echo hi`), finished('hi\n'));
    assertFields(await send('export PS1="(venv) $PS1"'), finished(''));
  });

  test('is not idle when the next prompt comes with text in it', async (t) => {
    const { send, press } = await openShell(t, shell, { rc: pick({ bash: 'shopt -s histverify', zsh: 'bindkey -e; setopt hist_verify' }) });
    await send('echo one');
    await send('echo two');
    assertFields(await press('Up', 'Up', 'C-o'), unknown('one\n'));
    assertFields(await press('Enter'), finished('two\n'));
    assert.notEqual((await press('!', '!', 'Enter')).activity, 'idle');
    assertFields(await press('Enter'), finished('two\n'));
  });

  test("shows a start-up file's question, which does not eat the first command", async (t) => {
    const { opened, send, refusal } = await openShell(t, shell, { rc: `printf 'Update? [y/n] '; read -r answer` });
    assertFields(opened, { wait: 'input', activity: 'busy', output: 'Update? [y/n] ' });
    assert.match(await refusal('send', { text: 'echo first' }), /first prompt.*submit false/);
    assertFields(await send('n', { submit: false, keys: ['Enter'] }), { wait: 'finished', activity: 'idle' });
    assertFields(await send('echo "answer: $answer"'), finished('answer: n\n'));
  });

  test('is unwatched once it has replaced itself', async (t) => {
    const early = await openShell(t, shell, { rc: 'exec sh' });
    const late = await openShell(t, shell);
    for (const [terminal, reply] of [[early, early.opened], [late, await late.send('exec sh')]]) {
      assertFields(reply, { wait: 'input', activity: 'unknown' });
      assert.match(reply.activity_reason, /replaced itself/);
      assert.match((await terminal.send('echo $((6*7))')).output, /^42$/m);
    }
  });

  test('is unwatched when it is wrapped, or given a command', async (t) => {
    for (const argv of [['env', shell, '-f'], [shell, '-c', 'read x']]) {
      const { opened, wait } = await open(t, argv);
      // Opening gives an unwatched program only a second.
      assertFields(opened.wait === 'elapsed' ? await wait() : opened, { wait: 'input', activity: 'unknown' });
    }
  });

  test("never touches the user's history file", async (t) => {
    const history = Array.from({ length: 3000 }, (_, line) => `echo ${line}\n`).join('');
    const rc = pick({
      bash: 'HISTSIZE=10; HISTFILESIZE=10; HISTFILE=~/.bash_history; PROMPT_COMMAND="history -a"',
      zsh: 'HISTSIZE=10; SAVEHIST=10; HISTFILE=~/.zsh_history; setopt share_history',
    });
    const name = `.${shell}_history`;
    for (const options of [[], [pick({ bash: '--norc', zsh: '-f' })]]) {
      for (const end of ['exit', 'close']) {
        const { send, close, home } = await openShell(t, shell, { rc, options, files: { [name]: history } });
        await send('echo secret');
        await send(`HISTFILE=~/${name}`);
        await send('echo secret');
        await (end === 'exit' ? send('exit') : close());
        assert.ok(fs.readFileSync(path.join(home, name), 'utf8') === history, `${options} ${end}`);
      }
    }
  });
});

test('bash keeps a prompt handler from its environment', async (t) => {
  const { send, screen } = await openShell(t, 'bash', { options: ['--norc'], env: { PROMPT_COMMAND: 'echo saw $?' } });
  assertFields(await send('false'), unknown('', 1));
  assert.match(await screen(), /^saw 1$/m);
});

test('bash still finishes commands after its hooks were removed', async (t) => {
  const { send } = await openShell(t, 'bash');
  assertFields(await send('unset PROMPT_COMMAND'), unknown(''));
  assertFields(await send('echo hi; false'), finished('hi\n', 1));
});

test('bash still finishes commands when its line editor cuts the prompt short', async (t) => {
  const { send } = await openShell(t, 'bash', { term: 'dumb', cols: 4 });
  assertFields(await send('echo hi; false'), unknown('hi\n', 1));
});

test("zsh reads the user's ZDOTDIR, and gets text past a widget that rewrites typing", async (t) => {
  const ZDOTDIR = homeWith({ '.zshrc': 'autoload -U url-quote-magic; zle -N self-insert url-quote-magic' });
  const { send } = await openShell(t, 'zsh', { env: { ZDOTDIR } });
  assertFields(await send('echo http://host/a; printenv ZDOTDIR'), finished(`http://host/a\n${ZDOTDIR}\n`));
});

test('bash gives output and exit codes with its standard error redirected', async (t) => {
  const { send } = await openShell(t, 'bash');
  await send('exec 2>/dev/null');
  assertFields(await send('echo one; echo two; false'), unknown('one\ntwo\n', 1));
});

test("bash works under an audit profile's read-only variables, and leaves the history file alone", async (t) => {
  const files = { '.bash_history': 'old\n' };
  const watched = await openShell(t, 'bash', { rc: 'readonly HISTFILE=~/.bash_history', files });
  assertFields(await watched.send('echo secret'), finished('secret\n'));
  await watched.send('exit');
  assert.equal(fs.readFileSync(path.join(watched.home, '.bash_history'), 'utf8'), 'old\n');

  const { opened, send } = await openShell(t, 'bash', { rc: 'readonly PROMPT_COMMAND=:' });
  assertFields(opened, { activity: 'unknown', activity_reason: 'PROMPT_COMMAND is read-only' });
  assert.match((await send('echo $((6*7))')).output, /^42$/m);
});

test('zsh is not idle when a hook that was added late puts text in the editor', async (t) => {
  const { send } = await openShell(t, 'zsh');
  assertFields(await send('fill() { LBUFFER=text }; add-zle-hook-widget line-init fill'), unknown(''));
});

test('a prompt hook does not hide what a background job prints meanwhile', async (t) => {
  const hook = 'if [[ -e armed ]]; then echo >go; read <printed; fi';
  const { send } = await openShell(t, 'bash', { rc: `mkfifo go printed; PROMPT_COMMAND='${hook}'` });
  await send('{ read <go; echo meanwhile; echo >printed; sleep 60; } &');
  assertFields(await send('>armed'), { wait: 'finished', output: 'meanwhile\n' });
});
