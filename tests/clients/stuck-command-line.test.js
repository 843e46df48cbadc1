// A process whose command line cannot be read, as when it hangs in a page fault.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { test } from 'node:test';
import { skip, tempFolder, Witness } from './support/harness.js';
import { agent, gate } from './support/jobs.js';

/** Opening a FIFO waits for a writer. The result lets the readers go on. */
function jamCommandLine(pid) {
  const fifo = path.join(tempFolder(), 'fifo');
  execFileSync('mkfifo', [fifo]);
  execFileSync('mount', ['--bind', fifo, `/proc/${pid}/cmdline`]);
  return () => execFileSync('sh', ['-c', 'exec 3<>"$0"; umount --lazy "$1" 2>&- || :', fifo, `/proc/${pid}/cmdline`]);
}

test("a terminal's leftover is stopped even if it cannot be named", async (t) => {
  if (!process.env.PADDOCK_TEST_PID_NAMESPACE) return skip(t, 'needs a mount namespace');
  const [{ tool }, witness, go] = [await agent(t), new Witness(t), gate(t)];
  const leftover = `setsid -f sh -c 'echo leftover $$ >&9; exec sleep 60'`;
  const { terminal_id } = await tool('terminal_open', {
    argv: ['sh', '-c', witness.script(`${leftover}; ${go.wait}`)],
  });
  const [, pid] = await witness.heard(/leftover (\d+)\n/);
  const release = jamCommandLine(pid);
  go.open();
  await witness.allGone();
  const { state, leftovers } = await tool('terminal_close', { terminal_id });
  assert.deepEqual([state, leftovers.map((left) => left.pid)], ['closed', [Number(pid)]]);
  release();
});

test('a list that is slow to look up holds up no other reply', async (t) => {
  if (!process.env.PADDOCK_TEST_PID_NAMESPACE) return skip(t, 'needs a mount namespace');
  const { tool } = await agent(t);
  const { processes } = await tool('run', { command: 'sleep 60 &' });
  const other = await tool('run', { command: 'cat', keep_stdin: true, background: true });
  const release = jamCommandLine(processes[0].pid);
  let listed = false;
  const list = tool('list').finally(() => {
    listed = true;
  });
  assert.equal((await tool('job_send', { job_id: other.job_id, text: 'on\n', until: ['on'] })).output, 'on\n');
  assert.equal((await tool('run', { command: 'echo quick' })).output, 'quick\n');
  assert.equal(listed, false);
  release();
  assert.equal((await list).jobs.length, 2);
});
