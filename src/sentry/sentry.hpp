#pragma once

// Claude Code has no harmless way to start its MCP servers under a keeper, and Gemini CLI has none for its
// servers or its shell. So nothing is put between them and their work. The agent is given a mark, which all
// that it starts inherits, and a small process, its sentry, waits for its end and then stops the wearers that
// are sure to be servers or commands. Where there are no marks, these do nothing.

#include <paddock/error.hpp>

#include "agent/agent.hpp"
#include "os/process/process.hpp"

namespace paddock::sentry {

/// One running agent.
struct Agent {
  agent::Kind kind;
  os::ProcessId process;
};

/// Marks the agent and what it runs now, and gives it a sentry unless it has one. Call it before any thread
/// is started, and again whenever there may be new servers.
Result<void> post(const Agent& agent);

/// Begins to stop what the agent's commands have left behind. It leaves those that the agent still follows.
Result<void> stop_leftovers(const Agent& agent);

}  // namespace paddock::sentry
