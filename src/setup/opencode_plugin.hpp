#pragma once

#include <string_view>

namespace paddock::setup {

/// By this start, setup knows the file for its own.
inline constexpr std::string_view plugin_mark = "// Written by `paddock setup opencode`";

/// What follows the mark. `@PADDOCK@` stands for Paddock's path as a JSON string.
inline constexpr std::string_view plugin_body = R"js(, which replaces or removes this file.
// It tells the model when one of Paddock's jobs has ended, and stops the jobs of a chat that is deleted or archived.
import { execFile } from 'node:child_process';

const program = @PADDOCK@;

const paddock = (args, signal) =>
  new Promise((resolve) => execFile(program, args, { signal }, (_error, output) => resolve(output)));

export const Paddock = async ({ client }) => {
  // Those whose end the model has not heard of. opencode names no chat to a server, so only this knows whose they are.
  const jobs = new Map();
  const busy = new Set();

  const forget = (id) => {
    jobs.get(id)?.waiting.abort();
    jobs.delete(id);
  };

  // A busy model may yet learn it from a tool, and then needs no message.
  const tell = async (chat) => {
    const ended = [...jobs].filter(([, job]) => job.chat === chat && job.report);
    if (busy.has(chat) || ended.length === 0) return;
    for (const [id] of ended) forget(id);
    const parts = ended.map(([id, job]) => ({ type: 'text', text: `Paddock's job ${id} has ended:\n${job.report}` }));
    // Without these, the chat would go on as the default agent, with that one's permissions.
    const { data = [] } = await client.session.messages({ path: { id: chat } });
    const { agent, model } = data.findLast(({ info }) => info.role === 'user')?.info ?? {};
    await client.session.promptAsync({ path: { id: chat }, body: { agent, model, parts } });
  };

  const watch = async (id, chat) => {
    const job = { chat, waiting: new AbortController() };
    jobs.set(id, job);
    job.report = await paddock(['wait', id], job.waiting.signal);
    await tell(chat);
  };

  const close = (chat) => {
    const ids = [...jobs.keys()].filter((id) => jobs.get(id).chat === chat);
    ids.forEach(forget);
    return Promise.all([paddock(['archive', chat]), ...ids.map((id) => paddock(['stop', id]))]);
  };

  return {
    'shell.env': async ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID;
    },
    'tool.execute.after': async ({ tool, sessionID }, result) => {
      if (!tool.startsWith('paddock_')) return;
      // The status is the last line. What comes before it is the command's own output.
      const status = (result.content?.at(-1)?.text ?? result.output ?? '').split('\n').at(-1);
      for (const [, id] of status.matchAll(/([a-z]+-\d+) (?:completed|killed|failed)/g)) forget(id);
      const started = tool === 'paddock_run' && status.match(/^\[([a-z]+-\d+) running/);
      if (started) watch(started[1], sessionID).catch(() => {});
    },
    event: async ({ event: { type, properties } }) => {
      if (type === 'session.status') {
        busy[properties.status.type === 'idle' ? 'delete' : 'add'](properties.sessionID);
        await tell(properties.sessionID).catch(() => {});
      } else if (type === 'session.deleted' || (type === 'session.updated' && properties.info.time.archived)) {
        await close(properties.info.id);
      }
    },
  };
};
)js";

}  // namespace paddock::setup
