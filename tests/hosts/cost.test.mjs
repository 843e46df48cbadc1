// What setup adds to a command of the built-in shell, started as the host starts it. Gemini CLI gets nothing there.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { name } from './support/hosts.mjs';
import { Session } from './support/session.mjs';

const throughStartUpFiles = (folder, variable) =>
  `${variable} BASH_ENV=~/${folder}/bash_env ZDOTDIR=~/${folder} "$SHELL"`;

const route = {
  claude: 'CLAUDE_PID=$$ ~/.claude/paddock/"${SHELL##*/}"',
  codex: throughStartUpFiles('.codex/paddock', 'CODEX_THREAD_ID=chat'),
  opencode: throughStartUpFiles('.config/opencode/paddock', 'OPENCODE_PID=$$'),
}[name];

// It prints the command's parent, and then the four moments of each turn.
const turns = `${route} -c 'cat /proc/$PPID/comm'
  for _ in {1..500}; do
    first=$EPOCHREALTIME; bash -c true
    second=$EPOCHREALTIME; "$SHELL" -c true
    third=$EPOCHREALTIME; ${route} -c true || exit
    echo "$first $second $third $EPOCHREALTIME"
  done </dev/null`;

for (const shell of route ? ['/bin/bash', '/bin/zsh'] : []) {
  test(`${name}: setup adds at most 5 ms to a command in ${shell}`, async (t) => {
    const session = await Session.create(t, { shell });
    await session.setup();
    const { status, stdout, stderr } = await session.run(['env', 'SHLVL=1', 'bash', '-c', turns]);
    const [parent, ...lines] = stdout.trimEnd().split('\n');
    assert.deepEqual([status, parent, stderr], [0, 'paddock-keeper', '']);

    // Other work on the machine can only add time, so the quickest turn of each is the measure.
    const moments = lines.map((line) => line.split(' ').map((seconds) => seconds * 1000));
    const quickest = (way) => Math.min(...moments.map((turn) => turn[way + 1] - turn[way]));
    const [bash, bare, contained] = [0, 1, 2].map(quickest);
    t.diagnostic(`it adds ${(contained - bare).toFixed(1)} ms to ${bare.toFixed(1)} ms`);
    // The cost is that of starting programs, so the limit grows on a machine where bash takes over 1.5 ms to start.
    assert.ok(contained - bare <= 5 * Math.max(1, bash / 1.5));
  });
}
