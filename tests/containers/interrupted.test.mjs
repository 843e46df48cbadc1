// This has an engine to itself, which is never emptied: podman, stopped between mounting a container's /dev/shm and
// noting that it has, can no longer remove that container.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { execute, paddock } from '../clients/support/harness.js';
import { api, idler, running } from './engine.mjs';

test('a stop at any moment of a start leaves no container', async (t) => {
  const start = ['sh', '-c', `podman run -d ${idler}`];
  const began = Date.now();
  assert.equal((await execute(t, [paddock, 'run', '--', ...start])).status, 0);
  const whole = Date.now() - began;
  for (let part = 1; part <= 30; part++) {
    const after = `${Math.ceil((whole * part) / 30)}ms`;
    await execute(t, [paddock, 'run', '--timeout', after, '--', ...start]);
    assert.deepEqual(await running(), [], after);
  }
  assert.ok((await api('GET', '/containers/json?all=1')).length > 1, 'no start got as far as its container');
});
