// A host with two chats on one Paddock server. With `paddock` in PATH: npm ci && npm start
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { CallToolResultSchema, ResultSchema } from '@modelcontextprotocol/sdk/types.js';

const client = new Client({ name: 'example-host', version: '1' });
await client.connect(new StdioClientTransport({ command: 'paddock', args: ['mcp', '--quiet'] }));

/** The host names the chat in `_meta`, so a model can never reach another chat's work. */
async function call(chat: string, name: string, args: Record<string, unknown> = {}): Promise<void> {
  const result = await client.callTool({ name, arguments: args, _meta: { 'paddock/owner': chat } });
  for (const part of CallToolResultSchema.parse(result).content) {
    if (part.type === 'text') console.log(`${chat}, ${name}: ${part.text}`);
  }
}

for (const chat of ['first', 'second']) {
  await call(chat, 'run', { command: 'echo ready; sleep 600', background: true, until: 'ready' });
}

// The person archives the first chat. Its work ends, and the other's goes on.
await client.request({ method: 'paddock/archive', params: { owner: 'first' } }, ResultSchema);
await call('first', 'list');
await call('second', 'list');

await client.close();
