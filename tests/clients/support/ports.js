// Loopback listeners of the test's own.
import { once } from 'node:events';
import net from 'node:net';

export async function listen() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return server;
}

export async function freePort() {
  const server = await listen();
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** The argv of a server that prints nothing, unless something connects to it. */
export function silentServer(port, address = '127.0.0.1') {
  return [process.execPath, '-e', `net.createServer(() => console.log('connected')).listen(${port}, '${address}')`];
}
