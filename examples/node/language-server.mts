import { spawn } from 'paddock-runtime';
import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from 'vscode-jsonrpc/node.js';

const server = await spawn(process.argv.slice(2), { stderr: 'inherit' }); // such as clangd
const rpc = createMessageConnection(new StreamMessageReader(server.stdout), new StreamMessageWriter(server.stdin));
rpc.listen();

const answer = await rpc.sendRequest<{ serverInfo: { name: string } }>('initialize', { capabilities: {} });
console.log(answer.serverInfo.name);
console.log((await server.stop()).proof); // Its indexers are gone too.
