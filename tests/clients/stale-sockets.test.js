// What a killed server leaves in the runtime folder.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { execute, paddock, tempFolder } from './support/harness.js';

test('the next server removes a dead socket, even one that had yet to get its name', async (t) => {
  const XDG_RUNTIME_DIR = tempFolder();
  const folder = `${XDG_RUNTIME_DIR}/paddock`;
  fs.mkdirSync(folder, { mode: 0o700 });
  const listenAndDie = "require('net').createServer().listen(process.argv[1], () => process.kill(process.pid, 9))";
  for (const name of ['a.sock', 'b.sock~']) spawnSync(process.execPath, ['-e', listenAndDie, `${folder}/${name}`]);
  assert.equal(fs.readdirSync(folder).length, 2);
  assert.equal((await execute(t, [paddock, 'mcp'], { env: { XDG_RUNTIME_DIR } })).status, 0);
  assert.deepEqual(fs.readdirSync(folder), []);
});
