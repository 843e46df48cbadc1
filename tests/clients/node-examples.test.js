// The examples of docs/node.md are the files in examples/node. They pass tsc --strict, and they work.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { eventually } from './support/eventually.js';
import { execute, launch, paddock, Witness } from './support/harness.js';
import { packageFolder, project } from './support/node-package.js';

const inCheckout = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const page = fs.readFileSync(inCheckout('docs/node.md'), 'utf8');
const names = fs.readdirSync(inCheckout('examples/node'));

const cwd = project();
for (const name of ['@modelcontextprotocol', '@openai', '@xterm', 'ai', 'vscode-jsonrpc', 'zod']) {
  fs.symlinkSync(inCheckout(`tests/clients/node_modules/${name}`), `${cwd}/node_modules/${name}`);
}
fs.symlinkSync(`${packageFolder}/node_modules/@types`, `${cwd}/node_modules/@types`);
fs.cpSync(inCheckout('examples/node'), cwd, { recursive: true });
fs.writeFileSync(`${cwd}/first.mts`, page.match(/## run and spawn.*?```ts\n(.*?)```/s)[1]);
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

test('the page links to each', () => {
  const linked = [...page.matchAll(/\(\.\.\/examples\/node\/([\w.-]+)\)/g)].map(([, name]) => name);
  assert.deepEqual(linked.toSorted(), names.toSorted());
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

/** The framework gives a scripted model's command to the example's tool. It times out, and the app lives on. */
async function assertTimesOutWhole(t, driver) {
  const witness = new Witness(t);
  const command = witness.script('setsid -f sleep 60; echo started >&9; echo working; sleep 60');
  const argv = [process.execPath, '--input-type=module', '-e', `${driver}; process.stdin.resume()`, command];
  const { output } = launch(t, argv, { cwd, env: { PADDOCK_PROGRAM: paddock } });
  await eventually(() => output.stdout || output.stderr);
  await witness.heard(/started/);
  await witness.allGone();
  assert.equal(output.stderr, '');
  return output.stdout;
}

test("the OpenAI Agents SDK's shell", async (t) => {
  const driver = `import { agent } from './openai-agents.mjs';
    import { Runner, Usage } from '@openai/agents-core';
    const call = { type: 'shell_call', callId: '1', status: 'completed', action: { commands: ['echo hi', process.argv[1]], timeoutMs: 1000 } };
    const say = (text) => ({ type: 'message', role: 'assistant', status: 'completed', content: [{ type: 'output_text', text }] });
    const getResponse = async ({ input }) => {
      const result = input.find?.((item) => item.type === 'shell_call_output');
      return { usage: new Usage(), output: [result ? say(result.output.map((each) => each.stdout + each.outcome.type).join()) : call] };
    };
    console.log((await new Runner({ tracingDisabled: true }).run(agent.clone({ model: { getResponse } }), 'go')).finalOutput)`;
  assert.equal(await assertTimesOutWhole(t, driver), 'hi\nexit,working\ntimeout\n');
});

test("the Vercel AI SDK's tool", async (t) => {
  const driver = `import { shell } from './ai-sdk.mjs';
    import { generateText } from 'ai';
    import { MockLanguageModelV3 } from 'ai/test';
    const call = (command) => ({ type: 'tool-call', toolCallId: command, toolName: 'shell', input: JSON.stringify({ command, timeout: 1000 }) });
    const reply = { content: [call('echo hi'), call(process.argv[1])], finishReason: { unified: 'tool-calls' }, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };
    const { content } = await generateText({ model: new MockLanguageModelV3({ doGenerate: reply }), tools: { shell }, prompt: 'go' });
    console.log(content.slice(2).map(({ output, error }) => output?.stdout ?? error.signal).join(''))`;
  assert.equal(await assertTimesOutWhole(t, driver), 'hi\nSIGTERM\n');
});
