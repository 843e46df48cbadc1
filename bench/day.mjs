// The bytes that a model reads in a scripted day. PADDOCK_BIN names the program. The day uses no argument that
// commit 80d6a18 lacks, so that its program can be measured too.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'day-'));
const source = `#include <stdio.h>
int price(int count) { return count * 3; }
int main(void) {
  printf("total %d\\n", price(4));
  return 0;
}
`;
fs.writeFileSync(`${cwd}/shop.c`, source);
fs.writeFileSync(`${cwd}/Makefile`, 'shop: shop.c\n\tcc -g -o $@ $<\ncheck: shop\n\t./shop | grep "total 12"\n');
execFileSync('sh', ['-c', 'git init -q; git config user.name day; git config user.email day@example.com'], { cwd });

const client = new Client({ name: 'day', version: '1' });
const env = { PATH: String(process.env.PATH), HOME: cwd, XDG_STATE_HOME: `${cwd}/.git/state`, LANG: 'C.UTF-8' };
const command = String(process.env.PADDOCK_BIN);
await client.connect(new StdioClientTransport({ command, args: ['mcp', '--quiet', '--structured'], cwd, env }));
const tools = (await client.listTools()).tools.map(({ outputSchema: _, ...tool }) => tool);
const sum = { calls: 0, output: 0, status: 0, ranOut: 0 };

/** @type {(name: string, args: Record<string, unknown>, expected?: RegExp) => Promise<Record<string, any>>} */
async function call(name, args, expected = /^/) {
  const { content, structuredContent, isError } = await client.callTool({ name, arguments: args });
  const [{ text }] = /** @type {{ text: string }[]} */ (content);
  const fields = Object(structuredContent);
  assert.ok(!isError && expected.test(text), text);
  const output = Buffer.byteLength(text.slice(0, text.lastIndexOf('\n') + 1));
  sum.calls++;
  sum.output += output;
  sum.status += Buffer.byteLength(text) - output;
  if (fields.wait === 'elapsed' && (!args.background || 'until_port' in args)) sum.ranOut++;
  return fields;
}

/** @type {(command: string, expected?: RegExp) => Promise<unknown>} */
const run = (command, expected) => call('run', { command }, expected);

/** @type {(argv: string[], ...steps: [Record<string, unknown>, RegExp?][]) => Promise<void>} */
async function inTerminal(argv, ...steps) {
  const { terminal_id } = await call('terminal_open', { argv });
  for (const [args, expected] of steps) await call('terminal_send', { terminal_id, ...args }, expected);
  await call('terminal_close', { terminal_id });
}

async function serve() {
  const command = 'python3 -m http.server --bind 127.0.0.1 0';
  const { job_id, ports } = await call('run', { command, background: true, until_port: 0 });
  await run(`python3 -c "import urllib.request as u; print(u.urlopen('http://127.0.0.1:${ports[0]}').status)"`, /200/);
  await call('job_read', { job_id, until: 'GET' }, /GET/);
  await call('list', {});
  await call('job_stop', { job_id });
}

for (let round = 1; round <= 4; round++) {
  await run('git status --short');
  await run('make check', /total 12/);
  await run("sed -i 's/count \\* 3/count * 4/' shop.c");
  await run('make -B check', /exit 2/);
  await inTerminal(
    ['gdb', '-q', '-nx', 'shop'],
    [{ text: 'break price' }, /Breakpoint 1/],
    [{ text: 'run', until: 'count=4' }],
    [{ text: 'print count' }, /= 4/],
    [{ text: 'backtrace' }, /main/],
  );
  await inTerminal(['vim', '-u', 'NONE', 'shop.c'], [{ text: ':%s/\\* 4/* 3/' }], [{ text: ':w' }, /written/]);
  const { job_id } = await call('run', { command: 'make -B check', background: true });
  await call('job_wait', { job_ids: [job_id] });
  await serve();
  await inTerminal(
    ['bash', '--norc'],
    [{ text: `echo "round ${round}" >>NOTES` }],
    [{ text: 'git add Makefile NOTES shop.c' }],
    [{ text: `git commit -qm "Round ${round}"` }, /exit 0/],
  );
  await run('git log --oneline', /Round/);
  await run('grep -n price shop.c');
}
await client.close();
fs.rmSync(cwd, { recursive: true });

console.log(`A day of ${sum.calls} calls, with builds, servers, git, a debugger and an editor`);
console.log(`  output ${sum.output} bytes, status ${sum.status} bytes, waits that ran out: ${sum.ranOut}`);
console.log(`  the tool list: ${Buffer.byteLength(JSON.stringify(tools))} bytes`);
