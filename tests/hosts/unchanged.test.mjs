// One scenario, without Paddock and after `paddock setup`. The model, the hooks, another MCP server and the person
// must see the same in both.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { host, name } from './support/hosts.mjs';
import { addServer } from './support/leaks.mjs';
import { isRunning, listing } from './support/processes.mjs';
import { Session } from './support/session.mjs';
import { until } from './support/until.mjs';

const worker = 'sleep 631';
const detached = (line) => `setsid -f sh -c '${line}' </dev/null >/dev/null 2>&1`;

const hooks = {
  start: detached(`exec ${worker}`),
  // In zsh `status` is read-only, and `$words` is one word.
  guard: `event=$(cat); true; status=$?; words='forbidden banned'
    echo "status $status, zsh \${ZSH_VERSION:-no}, parent $(ps -o comm= -p $PPID)" >>~/hook.log
    for word in $words; do case $event in *$word*) echo "$word is refused" >&2; exit 2;; esac; done`,
  end: detached('cat ~/gate >/dev/null; echo finished >~/late.log'),
};

const commands = [
  'echo "$0 ${BASH_VERSION:+bash}${ZSH_VERSION:+zsh} $- $SHELL $SHLVL"',
  'my_alias; my_function; echo "$FROM_PROFILE $STAGE"',
  'mkdir forbidden',
  'echo "$PROJECTS $lines ${list[1]}"; false | true; echo "$?"; trap',
  'mkdir inner && cd inner',
  'pwd; ls; cat; no_such_command; echo "$?"; false',
  '(echo behind >~/behind) & wait; cat ~/behind; sleep 632 >/dev/null 2>&1 & echo left',
  'env | grep -v ^OPENCODE_SESSION_ID= | cut -d= -f1 | sort | xargs; bash -c \'echo "$FROM_BASH_ENV"\'',
  'kill -TERM $$',
  // Some hosts read two pipes, in no certain order.
].map((line) => `exec 2>&1; ${line}`);

const unexported = `PROJECTS=/srv; readonly lines='a\nb'; list=(a 'b c'); set -o pipefail; trap 'echo usr1' USR1\n`;

function furnish(session) {
  const definitions = "alias my_alias='echo an alias'\nmy_function() { echo a function; }\n";
  for (const file of ['.bashrc', '.zshrc']) session.write(file, definitions);
  session.write('.bash_profile', `export FROM_PROFILE=\${FROM_PROFILE}once; . ~/.bashrc\n${unexported}`);
  session.write('.zprofile', 'export FROM_PROFILE=${FROM_PROFILE}once\n');
  session.write('.zshenv', 'echo zshenv; export STAGE=live\n');
  session.env.BASH_ENV = session.write('bash-env', 'FROM_BASH_ENV=${FROM_BASH_ENV}once; export FROM_BASH_ENV\n');
  // Codex itself runs hooks in the person's shell.
  host.addHooks(session, name === 'codex' ? { ...hooks, guard: `sh ${session.write('guard', hooks.guard)}` } : hooks);
  addServer(session, { args: ['=ls', `it's "a" b`, ''], env: { STAGE: 'test' } });
}

/** Gemini CLI says this whenever its own clean-up of old files, which it does not wait for, outlasts its start. */
const startUpRace = /^\[STARTUP\] .*'cleanup_ops'.*\n/gm;

/** Takes out what differs between any two runs. */
function withoutChance(session, text) {
  return text
    .replaceAll(path.dirname(session.folders.home), 'ROOT')
    .replace(/[0-9a-f]{8}-[0-9a-f-]{27}/g, 'UUID')
    .replace(/(Chunk ID|Wall time|Process Group PGID|Background PIDs|PID)\W+[\w.]+/g, '$1')
    .replace(/run_shell_command_\d+|\d+ms|\d{4}-\d\d-\d\dT[\d:.]+Z/g, '');
}

/** `change` is done to Paddock after setup. Without it there is no setup. */
async function observe(t, { shell, prepare = () => {}, steps = commands.map(host.shell) }, change) {
  let seen;
  await t.test(change ? `after setup, with Paddock ${change.name}` : 'without Paddock', async (subtest) => {
    const session = await Session.create(subtest, { shell });
    furnish(session);
    prepare(session);
    await session.run(['mkfifo', path.join(session.folders.home, 'gate')]);
    if (change) await session.setup();
    await change?.(session);
    session.model.steps = [...steps, { text: 'Finished' }];
    const { status, stdout, stderr } = await session.run(host.headless);
    assert.equal(status, 0, stderr);

    // The hook's last work goes on only once all of Paddock's processes have done theirs, and have gone.
    await until(() => !session.survivors().some(({ command }) => /(^|\/)paddock(-\w+)?( |$)/.test(command)), listing);
    const lateWork = session.survivors().some(({ command }) => command.includes('~/gate'));
    if (lateWork) {
      await session.run(['sh', '-c', ': >~/gate']);
      await until(() => session.read('late.log'), listing);
    }
    const { variables, ...server } = JSON.parse(session.read('server.log').split('\n')[0]);
    const names = Object.keys(variables).filter((each) => each !== 'CLAUDE_CODE_SHELL');
    const all = {
      model: session.model.turns.at(-1).results,
      hooks: { log: session.read('hook.log'), worker: isRunning(worker), lateWork },
      server: { ...server, stage: variables.STAGE, variables: names.sort() },
      person: { stdout, stderr: stderr.replace(startUpRace, ''), files: fs.readdirSync(session.folders.work) },
    };
    seen = JSON.parse(withoutChance(session, JSON.stringify(all)));
  });
  return seen;
}

const changes = {
  upgraded: (session) => session.install('2'),
  moved: (session) => fs.renameSync(session.package, path.join(session.folders.home, 'elsewhere')),
  removed: (session) => fs.rmSync(session.package, { recursive: true }),
};
const installed = () => {};

/** A host may say that it cannot start the server of a Paddock that has gone. */
function withoutComplaints({ person, ...rest }) {
  const lines = person.stderr.split('\n').filter((line) => !/paddock|MCP issues detected/.test(line));
  return { ...rest, person: { ...person, stderr: lines.join('\n') } };
}

for (const [shell, whilePresent, onceGone] of [
  ['/bin/bash', installed, changes.moved],
  ['/bin/zsh', changes.upgraded, changes.removed],
]) {
  test(`${name}: setup changes nothing that can be seen, with ${shell}`, async (t) => {
    const bare = await observe(t, { shell });
    // Or the scenario would show little.
    assert.deepEqual([bare.person.files, bare.hooks.worker, bare.server.stage], [['inner'], true, 'test']);
    assert.match(bare.model[2], /forbidden is refused/);
    assert.deepEqual(await observe(t, { shell }, whilePresent), bare);
    assert.deepEqual(withoutComplaints(await observe(t, { shell }, onceGone)), withoutComplaints(bare));
  });
}

const sandboxes = {
  claude: (session) =>
    session.merge('.claude/settings.json', { sandbox: { enabled: true, filesystem: { denyRead: ['~/'] } } }),
  codex(session) {
    const open = session.read('.codex/config.toml');
    const closed = '[sandbox_workspace_write]\nexclude_tmpdir_env_var = true\nexclude_slash_tmp = true\n';
    session.write('.codex/config.toml', `${open.replace('danger-full-access', 'workspace-write')}\n${closed}`);
  },
};

if (sandboxes[name]) {
  for (const shell of ['/bin/bash', '/bin/zsh']) {
    test(`${name}: setup changes nothing in the sandbox, with ${shell}`, async (t) => {
      // In Codex's sandbox bash reads no BASH_ENV, and so cannot take out the two variables that lead it to Paddock.
      const lines = commands.map((line) =>
        line.replace('^OPENCODE_SESSION_ID=', name === 'codex' ? '-e ^ZDOTDIR= -e ^BASH_ENV=' : '^$'),
      );
      const steps = [...lines, 'exec 2>&1; echo x >~/../outside; cat ~/../outside'].map(host.shell);
      const scenario = { shell, prepare: sandboxes[name], steps };
      const bare = await observe(t, scenario);
      assert.match(bare.model.at(-1), /read-only file system/i);
      assert.deepEqual(await observe(t, scenario, installed), bare);
    });
  }
}

if (name === 'opencode') {
  test('opencode: the model still gets what is written after the shell has exited', async (t) => {
    const scenario = { shell: '/bin/bash', steps: [host.shell('(sleep 0.3; echo late) & echo early')] };
    assert.deepEqual((await observe(t, scenario, installed)).model, ['"early\\nlate\\n"']);
  });
}

if (name === 'codex') {
  test('codex: setup brings back no variable that its policy leaves out', async (t) => {
    const prepare = (session) =>
      session.write(
        '.codex/config.toml',
        `${session.read('.codex/config.toml')}\n[shell_environment_policy]\ninherit = "core"\n`,
      );
    const scenario = { shell: '/bin/bash', prepare };
    assert.deepEqual(await observe(t, scenario, installed), await observe(t, scenario));
  });

  for (const shell of ['/bin/bash', '/bin/zsh']) {
    test(`codex: setup changes nothing where each command gets a login shell, with ${shell}`, async (t) => {
      const prepare = (session) => {
        const config = session.read('.codex/config.toml');
        session.write('.codex/config.toml', config.replace('[features]', '[features]\nshell_snapshot = false'));
      };
      assert.deepEqual(await observe(t, { shell, prepare }, installed), await observe(t, { shell, prepare }));
    });
  }
}

if (name === 'claude') {
  test("claude: the first version's settings no longer change hooks or servers", async (t) => {
    const fixture = new URL('../clients/fixtures/setup-v1/claude/.claude/settings.json', import.meta.url);
    async function underTheFirstSettings(session) {
      await session.setup('--remove');
      const folder = JSON.stringify(path.join(session.package, '1')).slice(1, -1);
      const first = JSON.parse(fs.readFileSync(fixture, 'utf8').replaceAll('/opt/paddock/bin', folder));
      const { hooks: own } = JSON.parse(session.read('.claude/settings.json'));
      for (const [event, groups] of Object.entries(own))
        first.hooks[event] = [...groups, ...(first.hooks[event] ?? [])];
      session.merge('.claude/settings.json', first);
    }
    const bare = await observe(t, { shell: '/bin/zsh' });
    const seen = await observe(t, { shell: '/bin/zsh' }, underTheFirstSettings);
    seen.server.variables = seen.server.variables.filter((each) => each !== 'CLAUDE_CODE_SHELL_PREFIX');
    assert.deepEqual([seen.hooks, seen.server, seen.person], [bare.hooks, bare.server, bare.person]);
  });
}
