// An MCP server of the person's, with no tools. It notes how it was started, in ~/server.log.
import fs from 'node:fs';
import { createInterface } from 'node:readline';

const note = (what) => fs.appendFileSync(`${process.env.HOME}/server.log`, `${JSON.stringify(what)}\n`);

note({ args: process.argv.slice(2), folder: process.cwd(), variables: process.env });

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const serverInfo = { name: 'other', version: '1' };
  const results = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
    'tools/list': { tools: [] },
  };
  const outcome = results[method] ? { result: results[method] } : { error: { code: -32601, message: 'unknown' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
}
