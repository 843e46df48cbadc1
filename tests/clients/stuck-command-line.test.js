// A process whose command line cannot be read, as when it hangs in a page fault.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { test } from 'node:test';
import { skip, tempFolder, Witness } from './support/harness.js';
import { agent, gate } from './support/jobs.js';

test("a terminal's leftover is stopped even if it cannot be named", async (t) => {
  if (!process.env.PADDOCK_TEST_PID_NAMESPACE) return skip(t, 'needs a mount namespace');
  const [{ tool }, witness, go] = [await agent(t), new Witness(t), gate(t)];
  const leftover = `setsid -f sh -c 'echo leftover $$ >&9; exec sleep 60'`;
  const { terminal_id } = await tool('terminal_open', {
    argv: ['sh', '-c', witness.script(`${leftover}; ${go.wait}`)],
  });
  const [, pid] = await witness.heard(/leftover (\d+)\n/);
  // Opening a FIFO waits for a writer.
  const fifo = path.join(tempFolder(), 'fifo');
  execFileSync('mkfifo', [fifo]);
  execFileSync('mount', ['--bind', fifo, `/proc/${pid}/cmdline`]);
  go.open();
  await witness.allGone();
  execFileSync('sh', ['-c', ': <>"$0"', fifo]);
  assert.equal((await tool('terminal_close', { terminal_id })).state, 'closed');
});
