#pragma once

// Version 1 of setup's settings makes `paddock-shell` Claude Code's `CLAUDE_CODE_SHELL_PREFIX`. That is given
// the lines of hooks and MCP servers too, and neither may be run under the person's shell.

#include <optional>

#include "shell/invocation.hpp"

namespace paddock::shell {

/// Nothing unless Claude Code has passed this line for a hook or a server.
std::optional<Invocation> as_hook_or_server(const std::string& line);

}  // namespace paddock::shell
