// This has an engine to itself, which is never emptied: podman, stopped between mounting a container's /dev/shm and
// noting that it has, can no longer remove that container.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { execute, paddock } from '../clients/support/harness.js';
import { idler, running } from './engine.mjs';

test('a stop at any moment of a start leaves no container', async (t) => {
  for (let after = 100; after <= 300; after += 8) {
    await execute(t, [paddock, 'run', '--timeout', `${after}ms`, '--', 'sh', '-c', `podman run -d ${idler}`]);
    assert.deepEqual(await running(), [], `${after} ms`);
  }
});
