// The packaged programs run on other systems than this one. scripts/test-packages starts this, with Wine.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { patience, privateEnvironment, tempFolder } from '../clients/support/harness.js';
import { filesIn, root, succeed } from './projects.mjs';

/** Returns the folder of the programs in that tarball. */
function unpack(folder, pattern) {
  const unpacked = tempFolder();
  succeed(['tar', '-xf', ...filesIn(path.join(root, folder), pattern), '-C', unpacked]);
  return path.join(unpacked, 'package/bin');
}

const readElf = (option, program) => succeed(['readelf', '--wide', option, program]);

test('the glibc programs are stripped, and need nothing but glibc 2.17', () => {
  const bin = unpack('build/packages', /-glibc-.*\.tgz$/);
  assert.deepEqual(fs.readdirSync(bin), ['paddock', 'paddock-keeper', 'paddock-shell']);
  for (const program of filesIn(bin, /./)) {
    const versions = [...readElf('--version-info', program).matchAll(/Name: GLIBC_2\.(\d+)/g)];
    assert.equal(Math.max(...versions.map(([, minor]) => Number(minor))), 17, program);
    for (const [, library] of readElf('--dynamic', program).matchAll(/Shared library: \[(.*)\]/g)) {
      assert.match(library, /^(libc|libm|libdl|libpthread|ld-linux[-\w]*)\.so/);
    }
    assert.doesNotMatch(readElf('--sections', program), /\.symtab|\.debug_/);
  }
});

test('the musl programs are static, and give their threads large stacks', () => {
  for (const program of filesIn(unpack('build/foreign-packages', /-arm64-musl-.*\.tgz$/), /./)) {
    const segments = readElf('--segments', program);
    assert.doesNotMatch(segments, /INTERP/);
    assert.match(segments, /GNU_STACK .* 0x800000 RW /);
  }
});

test('the arm64 program runs a command under qemu', () => {
  const bin = unpack('build/foreign-packages', /-arm64-musl-.*\.tgz$/);
  // The kernel would need binfmt_misc to start the keeper by itself, and that is the whole machine's.
  const keeper = path.join(bin, 'paddock-keeper');
  fs.renameSync(keeper, `${keeper}.arm64`);
  fs.writeFileSync(keeper, `#!/bin/sh\nexec qemu-aarch64 '${keeper}.arm64' "$@"\n`, { mode: 0o755 });

  const argv = [path.join(bin, 'paddock'), 'run', '--', 'sh', '-c', 'echo hello; exit 3'];
  const ended = spawnSync('qemu-aarch64', argv, { env: privateEnvironment(), encoding: 'utf8', timeout: patience });
  assert.deepEqual([ended.status, ended.stdout], [3, 'hello\n'], ended.stderr);
});

test('the Windows program runs a command under Wine, and its server exits when its input ends', () => {
  const program = path.join(unpack('build/foreign-packages', /-win32-.*\.tgz$/), 'paddock.exe');
  const env = { ...process.env, XDG_STATE_HOME: `Z:${tempFolder().replaceAll('/', '\\')}` };
  const options = { env, input: '', encoding: 'utf8', timeout: 2 * patience };

  const ended = spawnSync('wine', [program, 'run', '--', 'cmd', '/c', 'echo hello& exit 3'], options);
  assert.deepEqual([ended.status, ended.stdout], [3, 'hello\r\n'], ended.stderr);
  assert.match(succeed(['wine', program, 'serve'], options), /"method":"hello".*"system":"windows"/);
});
