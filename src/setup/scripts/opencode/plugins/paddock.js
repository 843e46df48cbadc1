// Written by `paddock setup opencode`, which replaces or removes this file.
// It puts the model's commands and the other MCP servers under Paddock, has opencode judge what Paddock would start,
// tells the model when one of Paddock's jobs has ended, and stops the jobs of a chat that is deleted or archived.
// Without Paddock it does nothing.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { addPermissions, bashSchema, Verdicts } from '../paddock/verdicts.mjs';

/** @type {{ program: string, containsServers: boolean, startUp: Record<string, string> }} */
const { program, containsServers, startUp } = JSON.parse('@SETTINGS@');

/** @type {(args: string[], input?: string, signal?: AbortSignal) => Promise<string>} */
const paddock = (args, input = '', signal = undefined) =>
  new Promise((resolve) => {
    const child = execFile(program, args, { signal, maxBuffer: 1 << 26 }, (_error, output) => resolve(output));
    child.stdin?.on('error', () => {}).end(input);
  });

/** @typedef {{ chat: string, event: string, waiting: AbortController, ended?: boolean }} Job */

/** @typedef {{ tool: string, toolID: string, sessionID: string, callID: string }} Call */
/** @typedef {{ role: string, agent?: string, model?: object }} Message */
/** @typedef {{ sessionID: string, status: { type: string }, info: { id: string, time: { archived?: number } } }} News */
/**
 * @typedef {object} Hooks
 * @property {(config: import('../paddock/verdicts.mjs').Config & { mcp?: Record<string, { type?: string, command?: string[], enabled?: boolean }> }) => Promise<void>} config
 * @property {(input: { event: { type: string, properties: News } }) => Promise<void>} event
 */
/** @typedef {{ args: import('../paddock/verdicts.mjs').BashArguments, env: Record<string, string>, jsonSchema?: object }} Input */
/** @typedef {{ output: string, metadata: object, _meta?: Record<string, string> }} Output */
/** @typedef {(call: Call, data: Input & Output) => Promise<void>} CallHook */
/** @typedef {Record<'tool.definition' | 'tool.execute.before' | 'shell.env' | 'tool.execute.after', CallHook>} CallHooks */
/** @typedef {{ messages(query: object): Promise<{ data?: { info: Message }[] }>, promptAsync(query: object): Promise<unknown> }} Chats */

/** @type {(input: { client: { session: Chats }, directory: string }) => Promise<Hooks & CallHooks>} */
export const Paddock = async ({ client, directory }) => {
  const relay = async (/** @type {object} */ request) =>
    JSON.parse(await paddock(['hook', 'opencode'], JSON.stringify({ hook_event_name: 'Relay', ...request })));
  const verdicts = new Verdicts(relay, directory, startUp);
  let isGuarded = false;
  // opencode names no chat to a server, so only this knows whose they are.
  /** @type {Map<string, Job>} */
  const jobs = new Map();
  /** @type {Set<string>} */
  const busy = new Set();
  /** @type {Set<string>} The calls of the bash tool. What the person types after `!` is not among them. */
  const commands = new Set();

  /** @type {(job: Job) => Promise<string>} Waits for its end. Empty if the model knows of that. */
  const newsOf = (job) => paddock(['hook', 'opencode'], job.event, job.waiting.signal);

  /** @type {(chat: string) => Promise<void>} A busy model may yet learn it from a tool, and then needs no message. */
  const tell = async (chat) => {
    if (busy.has(chat)) return;
    const ended = [...jobs].filter(([, job]) => job.chat === chat && job.ended);
    for (const [id] of ended) jobs.delete(id);
    const text = (await Promise.all(ended.map(([, job]) => newsOf(job)))).join('');
    if (!text) return;
    // Without these, the chat would go on as the default agent, with that one's permissions.
    const { data = [] } = await client.session.messages({ path: { id: chat } });
    const { agent, model } = data.findLast(({ info }) => info.role === 'user')?.info ?? {};
    await client.session.promptAsync({ path: { id: chat }, body: { agent, model, parts: [{ type: 'text', text }] } });
  };

  /** @type {(id: string, chat: string, _meta: object) => Promise<void>} */
  const watch = async (id, chat, _meta) => {
    const event = JSON.stringify({ hook_event_name: 'PostToolUse', session_id: chat, tool_response: { _meta } });
    /** @type {Job} */
    const job = { chat, event, waiting: new AbortController() };
    jobs.set(id, job);
    await newsOf(job);
    job.ended = true;
    await tell(chat);
  };

  /** @type {(reply: { _meta?: Record<string, string> }, chat: string) => void} */
  const watchJobOf = ({ _meta }, chat) => {
    if (_meta?.['paddock/job']) watch(_meta['paddock/job'], chat, _meta).catch(() => {});
  };

  /** @type {(chat: string) => Promise<string[]>} */
  const close = (chat) => {
    const own = [...jobs].filter(([, job]) => job.chat === chat);
    for (const [id, job] of own) {
      job.waiting.abort();
      jobs.delete(id);
    }
    return Promise.all([paddock(['archive', chat]), ...own.map(([id]) => paddock(['stop', id]))]);
  };

  return {
    // These changes are in memory only.
    config: async (config) => {
      const { mcp = {} } = config;
      const isThere = existsSync(program);
      isGuarded = isThere && mcp.paddock?.enabled !== false && mcp.paddock?.command?.includes('--unguarded') === false;
      if (isGuarded) addPermissions(config);
      verdicts.shell = config.shell;
      for (const [name, server] of Object.entries(mcp)) {
        if (server.type !== 'local' || !server.command) continue;
        if (server.command[0] === program) {
          if (!isThere) delete mcp[name];
        } else if (isThere && containsServers && name !== 'paddock') {
          server.command = [program, 'wrap', '--quiet', '--mcp-server', '--', ...server.command];
        }
      }
    },
    'tool.definition': async ({ toolID }, definition) => {
      if (toolID === 'bash' && isGuarded) definition.jsonSchema = bashSchema;
    },
    'tool.execute.before': async ({ tool, sessionID, callID }, { args }) => {
      if (tool !== 'bash') return;
      if (args.paddock) await verdicts.before(sessionID, callID, args);
      else commands.add(callID);
    },
    'shell.env': async ({ sessionID, callID }, { env }) => {
      const reply = await verdicts.passed(callID, env);
      if (reply) {
        watchJobOf(reply, sessionID);
        return verdicts.stopShellIfNeedBe(reply);
      }
      if (!existsSync(program)) return;
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID;
      if (!commands.delete(callID)) return;
      for (const [name, path] of Object.entries(startUp)) {
        env[`PADDOCK_${name}`] = env[name] ?? process.env[name] ?? '';
        env[name] = path;
      }
    },
    'tool.execute.after': async ({ tool, sessionID, callID }, result) => {
      verdicts.after(callID, result);
      if (tool === 'paddock_run' || tool === 'paddock_job_restart') watchJobOf(result, sessionID);
    },
    event: async ({ event: { type, properties } }) => {
      if (type === 'session.status') {
        busy[properties.status.type === 'idle' ? 'delete' : 'add'](properties.sessionID);
        if (!busy.has(properties.sessionID)) verdicts.endTurn(properties.sessionID);
        await tell(properties.sessionID).catch(() => {});
      } else if (type === 'session.deleted' || (type === 'session.updated' && properties.info.time.archived)) {
        await close(properties.info.id);
      }
    },
  };
};
