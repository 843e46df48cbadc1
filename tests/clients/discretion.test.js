// Paddock gives nothing away: no secret to a model, and no control to a person's terminal.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { eventually } from './support/eventually.js';
import { paddock } from './support/harness.js';
import { agent } from './support/jobs.js';
import { person } from './support/person.js';

const secret = 'hunter2-7f3a';
const holder = 'perl -e "sleep 60" -- -H "Bearer $TOKEN" --key=$TOKEN $NOTES';

test('no reply shows an argument unless the model wrote it, or it names a file', async (t) => {
  const user = person(t);
  const env = { ...user.env, TOKEN: secret, NOTES: 'notes.txt' };
  const { tool, cwd } = await agent(t, { env, flags: ['--structured', '--grace', '100ms', '--owner', 'chat'] });
  fs.writeFileSync(`${cwd}/notes.txt`, '');
  const shell = user.starts([`${paddock}-shell`, `${holder} &`], {
    env: { ...env, CLAUDE_PID: process.pid, CLAUDE_CODE_SESSION_ID: 'chat' },
  });
  await shell.ended();
  const { terminal_id } = await tool('terminal_open', { argv: ['bash', '--norc'] });
  const leaver = await tool('terminal_open', { argv: ['bash', '-c', `trap '' HUP; ${holder} & sleep .2`] });
  const replies = [
    await tool('run', { command: holder, wait_ms: 300 }),
    await tool('run', { command: `${holder} &` }),
    await tool('terminal_send', { terminal_id, text: holder, wait_ms: 300 }),
    await eventually(async () => {
      const reply = await tool('terminal_read', { terminal_id: leaver.terminal_id });
      return reply.leftovers && reply;
    }),
    await tool('list'),
  ];
  assert.doesNotMatch((await tool('run', { command: 'exec -a "srv:$TOKEN" sleep 60', wait_ms: 300 })).text, /hunter/);
  for (const reply of replies) {
    assert.ok(!JSON.stringify(reply).includes(secret), reply.text);
    assert.match(reply.text, /perl -e sleep 60 -- -H Bearer … notes.txt/);
  }
  assert.equal(replies.at(-1).jobs.length, 3);
  assert.match((await user.says('ps', '--tree')).stdout, new RegExp(secret));
});

test("follow and wait spell out a job's controls", async (t) => {
  const user = person(t);
  const { tool } = await user.serve();
  const command = String.raw`printf 'a\302\2332J\016b\342\200\256c\a\td\n'`;
  const { job_id } = await tool('run', { command, background: true });
  for (const word of ['follow', 'wait'])
    assert.ok((await user.says(word, job_id)).stdout.endsWith('a\\xc2\\x9b2J\\x0eb\\xe2\\x80\\xaec\\x07\td\n'));
});

test("a model's commands are the first to die when memory runs out, and their keepers are not", async (t) => {
  const own = Number(fs.readFileSync('/proc/self/oom_score_adj', 'utf8'));
  const command = 'cat /proc/self/oom_score_adj; until test $(</proc/$PPID/oom_score_adj) = $0; do :; done';
  const expected = `${Math.min(own + 500, 1000)}\n`;
  const { tool } = await agent(t);
  const { state, output } = await tool('run', { argv: ['bash', '-c', command, String(own)] });
  assert.deepEqual([state, output], ['completed', expected]);
  const user = person(t);
  assert.equal((await user.starts([`${paddock}-shell`, 'cat /proc/self/oom_score_adj']).ended()).stdout, expected);
  assert.equal((await user.says('run', '--', 'cat', '/proc/self/oom_score_adj')).stdout, `${own}\n`);
});
