// Connections to `paddock mcp`: through the official clients, or line by line for what they would never send.
import { Client as ModernClient } from '@modelcontextprotocol/client';
import { StdioClientTransport as ModernTransport } from '@modelcontextprotocol/client/stdio';
import { Client as ClassicClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as ClassicTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { Changes, launch, paddock, patience, privateEnvironment, tempFolder } from './harness.js';

const clientInfo = { name: 'paddock-tests', version: '1' };
const defaultFlags = ['--structured', '--grace', '100ms'];

/** The official clients, one for each style of the protocol. */
export const styles = [
  {
    name: 'initialize',
    Transport: ClassicTransport,
    makeClient: () => new ClassicClient(clientInfo),
    callTool: (client, params, options) => client.callTool(params, undefined, options),
  },
  {
    name: 'server/discover',
    Transport: ModernTransport,
    makeClient: () => new ModernClient(clientInfo, { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
    callTool: (client, params, options) => client.callTool(params, options),
  },
];

/** Starts a server. `call` gives a tool's whole result, and `run` the structured part of a result of `run`. */
export async function connect(t, style, { flags = defaultFlags, env, command: [command, ...before] = [paddock] } = {}) {
  const cwd = tempFolder();
  const client = style.makeClient();
  t.after(() => client.close());
  await client.connect(
    new style.Transport({ command, args: [...before, 'mcp', '--quiet', ...flags], cwd, env: privateEnvironment(env) }),
  );
  // The clients check results against a tool's output schema only once they have listed it.
  const { tools } = await client.listTools();
  const call = (name, args, options) =>
    style.callTool(client, { name, arguments: args }, { timeout: patience, ...options });
  const run = async (args, options) => {
    const result = await call('run', args, options);
    if (result.isError) throw new Error(`run was refused: ${textOf(result)}`);
    return result.structuredContent;
  };
  return { client, cwd, tools, call, run };
}

export function textOf(result) {
  return result.content.map((part) => part.text).join('');
}

/** A server that is sent whatever the test likes. Every line that it writes must be JSON. */
export class RawServer {
  #changes = new Changes();
  #taken = new Set();
  #nextId = 1;
  #closed = false;

  constructor(t, flags = defaultFlags) {
    Object.assign(this, launch(t, [paddock, 'mcp', ...flags]));
    this.child.stdout.on('data', () => this.#changes.notify());
    this.child.on('close', () => {
      this.#closed = true;
      this.#changes.notify();
    });
  }

  static async initialized(t, flags) {
    const server = new RawServer(t, flags);
    await server.initialize('2025-06-18');
    return server;
  }

  async initialize(protocolVersion) {
    const { result } = await this.request('initialize', { protocolVersion, capabilities: {}, clientInfo });
    this.notify('notifications/initialized');
    return result;
  }

  write(bytes) {
    this.child.stdin.write(bytes);
  }

  notify(method, params) {
    this.write(`${JSON.stringify({ jsonrpc: '2.0', method, params })}\n`);
  }

  /** Sends a request, and returns its id. */
  send(method, params, id = this.#nextId++) {
    this.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
    return id;
  }

  sendRun(args) {
    return this.send('tools/call', { name: 'run', arguments: args });
  }

  request(method, params) {
    return this.reply(this.send(method, params));
  }

  messages() {
    return this.output.stdout.split('\n').slice(0, -1).map((line) => JSON.parse(line));
  }

  /** The first message that fits and has not been taken before. */
  async take(fits) {
    const find = () => {
      const messages = this.messages();
      const index = messages.findIndex((message, i) => !this.#taken.has(i) && fits(message));
      if (index >= 0) this.#taken.add(index);
      else if (this.#closed) throw new Error(`the server has ended: ${this.output.stderr}`);
      return messages[index];
    };
    return this.#changes.until(find, () => `${fits} in ${this.output.stdout.slice(-2000)}${this.output.stderr}`);
  }

  reply(id) {
    return this.take((message) => message.id === id);
  }
}
