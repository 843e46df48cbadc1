import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { contain } from 'paddock-runtime';

const [command, ...args] = contain(process.argv.slice(2)); // such as npx some-mcp-server
const client = new Client({ name: 'example', version: '1' });
await client.connect(new StdioClientTransport({ command, args }));
console.log(client.getServerVersion()?.name);
await client.close();
