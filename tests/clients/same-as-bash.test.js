// A command means what it means to bash, whichever way it comes.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { execute, paddock, tempFolder } from './support/harness.js';
import { agent } from './support/jobs.js';

const crash = `sh -c 'kill -KILL $$'`;

const scripts = [
  crash,
  `cd . && ${crash}`,
  `x=$(echo ")"); A="b c" ${crash} # comment`,
  `cat <<'END'\n'; "\nEND\ntrue && ${crash}\n`,
  `[[ -n a && a =~ (a|b) ]] && ${crash}`,
  `case a in b) ;; a) true;; esac; ${crash}`,
  'true; exit 137',
  'true; kill -TERM $$',
  `trap 'echo bye' EXIT; /bin/echo hi`,
  'false; /bin/echo $? $# $0',
  'f() { echo $?; }; false; f',
  'f() { echo $?; }; false; /bin/echo $(f)',
  'ls() { echo mine; }; ls',
  'true; A=1 B="2 3" printenv A B',
  'false && /bin/echo no',
  'true || /bin/echo no',
  'echo a |\n tr a b',
  'cat <<END\nls\nEND',
  `echo 'a\nls'`,
  'echo a\\; ls',
  'echo a # ; ls',
  '[[ -n a && -n b ]]',
  'case a in a) /bin/echo a;; esac',
  'if true; then\n/bin/echo a\nfi',
  'for i in 1 2; do /bin/echo $i; done',
  'true; ! /bin/false',
  'true; /bin/echo a >/dev/null',
  'set -e; false; /bin/echo no',
  'true; /bin/echo a \\\n b',
  'true\n\nabsent-program',
  'c=exit; true; $c 4',
  `cp /bin/sh copy; ./copy -c 'echo $0; kill -KILL $$'`,
  `printf '#!/bin/sh\\necho $0 $A "$@"; kill -KILL $$' >own; chmod +x own; A=1 ./own 'a  b' ''`,
  'cat >made <<END && sh made\necho made; exit 3\nEND',
  `cat <<END; ${crash} # comment\ntext\nEND\n`,
];

/** What a script can have done before its last command. */
const openings = [
  'true;',
  'false;',
  '(exit 3);',
  'false | true;',
  '. ./lib.sh; true;',
  '. ./lib.sh; false &&',
  'set -e;',
  'set -u;',
  'set -x;',
  'set -o pipefail;',
  'set -- a "b c";',
  `trap 'echo "bye $?"' EXIT;`,
  `trap 'echo "error in $LINENO"' ERR;`,
  'shopt -s expand_aliases; alias ls="echo alias"\n',
  'export A=1; cd sub &&',
  'echo one two >/dev/null;',
  'cat <<-END\n\tindented\n\tEND\n',
  'PATH=.:$PATH;',
  'sleep 0 & wait;',
  '# é 牧場\n\n',
];

/** Last commands that can tell how they were reached. */
const endings = [
  'check',
  'ls lib.sh',
  './own "$@" "$A"',
  'own',
  '/bin/echo "$? $_ ${PIPESTATUS[*]} $LINENO $#"',
  'printenv SHLVL _0',
  `A=2 ${crash}`,
  'false | cat',
  '/bin/echo "$BASH_COMMAND"',
  '/bin/echo "${#BASH_EXECUTION_STRING}" "${FUNCNAME-none}" "$-"',
  'return 2',
  'exec ./own',
  'if then',
  'cat missing 2>&1',
];

function furnished() {
  const folder = tempFolder();
  fs.mkdirSync(path.join(folder, 'sub'));
  fs.writeFileSync(path.join(folder, 'lib.sh'), 'check() { [ $? = 0 ] && echo passed; }\n');
  fs.writeFileSync(path.join(folder, 'own'), '#!/bin/sh\necho "$0" "$@"; exit 5\n', { mode: 0o755 });
  return folder;
}

test('bash -c, paddock-shell and the tool run give the same output, status and signal', async (t) => {
  const [{ tool }, cwd] = [await agent(t), furnished()];
  // The pids in bash's report of a death differ, and so may the order of a pipeline's traces.
  const plain = (output) => output.replace(/ +\d+ Killed/g, ' Killed').replace('+ cat\n+ false\n', '+ false\n+ cat\n');
  const direct = async (...argv) => {
    const { stdout, status, signal } = await execute(
      t,
      ['env', '-u', 'SHLVL', 'sh', '-c', 'exec "$@" 2>&1 </dev/null', 'sh', ...argv],
      {
        cwd,
        env: { SHELL: bash },
      },
    );
    return { output: plain(stdout), exit_code: status ?? undefined, signal: signal?.slice(3) };
  };
  const bash = (await tool('run', { command: 'echo "$0"' })).output.trim();
  const all = [...scripts, ...openings.flatMap((opening) => endings.map((ending) => `${opening} ${ending}`))];
  assert.ok(all.length >= 300);
  for (const command of all) {
    const expected = { command, ...(await direct(bash, '-c', command)) };
    assert.deepEqual({ command, ...(await direct(`${paddock}-shell`, '-c', command)) }, expected);
    const { output, exit_code, signal } = await tool('run', { command, cwd });
    assert.deepEqual({ command, output: plain(output), exit_code, signal }, expected);
  }
});

test('a wait that runs out shows the command', async (t) => {
  const { tool } = await agent(t);
  const { job_id } = await tool('run', { command: 'echo up; sleep 60; echo apps done', until: 'up' });
  assert.match((await tool('job_read', { job_id, wait_ms: 1 })).text, /bash -c echo up; sleep 60/);
});
