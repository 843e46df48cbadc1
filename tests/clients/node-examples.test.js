// The examples of docs/node.md are the files in examples/node. They pass tsc --strict, and they work.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { execute, paddock, Witness } from './support/harness.js';
import { packageFolder, project } from './support/node-package.js';

const inCheckout = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const page = fs.readFileSync(inCheckout('docs/node.md'), 'utf8');
const names = fs.readdirSync(inCheckout('examples/node'));

const cwd = project();
for (const name of ['@modelcontextprotocol', '@xterm', 'vscode-jsonrpc']) {
  fs.symlinkSync(inCheckout(`tests/clients/node_modules/${name}`), `${cwd}/node_modules/${name}`);
}
fs.symlinkSync(`${packageFolder}/node_modules/@types`, `${cwd}/node_modules/@types`);
fs.cpSync(inCheckout('examples/node'), cwd, { recursive: true });
fs.writeFileSync(`${cwd}/first.mts`, page.match(/```ts\n(.*?)```/s)[1]);
const flags = '--strict --skipLibCheck --module nodenext --target es2022'.split(' ');
execFileSync(`${packageFolder}/node_modules/.bin/tsc`, [...flags, 'first.mts', ...names], { cwd, stdio: 'inherit' });

async function output(t, name, ...args) {
  const argv = [process.execPath, `${name}.mjs`, ...args];
  const { status, stdout, stderr } = await execute(t, argv, { cwd, env: { PADDOCK_PROGRAM: paddock } });
  assert.equal(status, 0, stderr);
  return stdout;
}

async function outputWithLeakyServer(t, name, ...server) {
  const witness = new Witness(t);
  const script = witness.script('setsid sleep 60 & echo started >&9; exec "$@"');
  const text = await output(t, name, 'sh', '-c', script, 'sh', ...server);
  assert.equal(witness.anyoneAlive(), false);
  await witness.heard(/started/);
  return text;
}

test('the page has each as it is', () => {
  const shown = [...page.matchAll(/\(\.\.\/examples\/node\/([\w.-]+)\).*?```ts\n(.*?)```/gs)].map((m) => m.slice(1));
  const files = names.map((name) => [name, fs.readFileSync(`${cwd}/${name}`, 'utf8')]);
  assert.deepEqual(Object.fromEntries(shown), Object.fromEntries(files));
});

test("the page's first lines", async (t) => {
  assert.match(await output(t, 'first'), /^0 git version \S+ kernel\n$/);
});

test('a shell tool', async (t) => {
  assert.equal(
    await output(t, 'shell-tool'),
    'left a daemon\n[exit 0, proof: kernel]\nworking\n[timed out, and all of it was stopped, proof: kernel]\n',
  );
});

test('a language server', async (t) => {
  const server = `const rpc = require('vscode-jsonrpc/node').createMessageConnection(process.stdin, process.stdout);
    rpc.onRequest((name) => ({ serverInfo: { name } }));
    rpc.listen();`;
  assert.equal(
    await outputWithLeakyServer(t, 'language-server', process.execPath, '-e', server),
    'initialize\nkernel\n',
  );
});

test('an MCP client', async (t) => {
  assert.equal(await outputWithLeakyServer(t, 'mcp-client', paddock, 'mcp'), 'paddock\n');
});

test('xterm.js', async (t) => {
  assert.equal(await output(t, 'xterm'), '30 100 exit 3\n');
});
