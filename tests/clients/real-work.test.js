// `paddock run --timeout` against the tools that people really leave running.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { Witness, execute, launch, paddock, tempFolder } from './support/harness.js';

function project(files) {
  const folder = tempFolder();
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), text);
  return folder;
}

test('a parallel build times out with no compiler left', async (t) => {
  const witness = new Witness(t);
  const cwd = project({
    'slow.cpp': '#include <regex>\nbool f(const char* s) { return std::regex_match(s, std::regex(s)); }\n',
    Makefile: "all: $(addsuffix .o,$(shell seq 100))\n%.o:\n\techo compiling $@ >&9; nice g++ -O2 -c slow.cpp -o $@\n",
  });
  const build = ['bash', '-c', witness.script('exec make -j4')];
  // The timeout has to outlast the start of four compilers.
  const { status } = await execute(t, [paddock, 'run', '--timeout', '4s', '--', ...build], { cwd });
  assert.equal(status, 124);
  assert.equal(witness.anyoneAlive(), false);
  await witness.heard(/compiling 4\.o/);
});

test('npm running a dev server times out with the port free', async (t) => {
  const witness = new Witness(t);
  const cwd = project({
    'package.json': JSON.stringify({ scripts: { dev: 'node watcher.cjs' } }),
    // As watchers do, it runs the server as a detached child.
    'watcher.cjs': `require('child_process').spawn(process.execPath, ['server.cjs'], { detached: true });`,
    'server.cjs': `
      const fs = require('fs');
      const server = require('net').createServer((socket) => socket.end('served'));
      server.listen(0, '127.0.0.1', () =>
        fs.writeSync(fs.openSync(process.env.WITNESS, 'w'), 'port ' + server.address().port + '\\n'));
      process.on('SIGTERM', () => {});
      setTimeout(process.exit, 60000);`,
  });
  const env = { WITNESS: witness.path, npm_config_update_notifier: 'false', npm_config_offline: 'true' };
  // The timeout has to outlast the start of npm and two more Nodes.
  const argv = [paddock, 'run', '--timeout', '12s', '--grace', '200ms', '--', 'npm', 'run', 'dev'];
  const { ended } = launch(t, argv, { cwd, env });
  const port = Number((await witness.heard(/port (\d+)\n/))[1]);
  assert.equal(String(await once(net.connect(port, '127.0.0.1'), 'data')), 'served');

  assert.equal((await ended()).status, 124);
  assert.equal(witness.anyoneAlive(), false);
  const successor = net.createServer().listen(port, '127.0.0.1');
  await once(successor, 'listening');
  successor.close();
});
