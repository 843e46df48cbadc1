// A server or a wrap that has nothing to do never wakes up.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { launch, paddock, patience } from '../clients/support/harness.js';
import { Client, pipe } from '../clients/support/serve.js';
import { processes, Server } from './server.mjs';

/** How often each thread of the process, and of its keepers, has gone to sleep. */
function sleeps(pid) {
  const pids = [pid, ...processes().flatMap((child) => (child.parent === pid ? [child.pid] : []))];
  const threads = pids.flatMap((each) => fs.readdirSync(`/proc/${each}/task`).map((id) => `/proc/${each}/task/${id}`));
  const count = (thread) => {
    try {
      return fs.readFileSync(`${thread}/status`, 'utf8').match(/\nvoluntary_ctxt_switches:\s+(\d+)/)[1];
    } catch {
      return 'ended';
    }
  };
  return threads.map(count).join();
}

/** The start leaves short timers and idle threads behind, so the stillness may begin a little later. */
async function assertFallsStill(pid) {
  const stillMs = 3000;
  for (const started = Date.now(); Date.now() - started < patience; ) {
    const before = sleeps(pid);
    await setTimeout(stillMs);
    if (sleeps(pid) === before) return;
  }
  assert.fail(`it keeps waking: ${sleeps(pid)}`);
}

describe('when idle', { concurrency: true }, () => {
  test('mcp, with jobs, a leftover and a terminal', async (t) => {
    const server = new Server(t);
    await server.tool('run', { command: 'sleep 120', keep_stdin: true, background: true });
    await server.tool('run', { command: 'sleep 120 &' });
    await server.tool('terminal_open', { argv: ['bash', '--norc'] });
    await assertFallsStill(server.child.pid);
  });

  test('serve, with a child and its pipes', async (t) => {
    const client = new Client(t);
    await client.call('process/start', { id: 1, argv: ['cat'], stdin: pipe(1), stdout: pipe(2) });
    await assertFallsStill(client.server.pid);
  });

  for (const containment of ['cgroup', 'subreaper']) {
    test(`wrap, under ${containment}`, async (t) => {
      const { child } = launch(t, [paddock, 'wrap', '--containment', containment, 'sh', '-c', 'echo; exec sleep 120']);
      await once(child.stdout, 'data');
      await assertFallsStill(child.pid);
    });
  }
});
