#pragma once

// Why an agent started a process. Each agent gives its hooks, its MCP servers and its commands different
// variables, and all that descends from them inherits those.

#include <string>
#include <string_view>

#include "agent/agent.hpp"
#include "os/process/process.hpp"

namespace paddock::agent {

/// The environment with which a process started its program. Empty if it is hidden or has been overwritten.
class Variables {
 public:
  Variables() = default;
  explicit Variables(os::Pid pid);
  /// From entries in the form `NAME=value`.
  explicit Variables(const std::vector<std::string>& entries);

  /// Empty if it is not set.
  [[nodiscard]] std::string_view operator[](std::string_view name) const;
  /// Whether all of `other`'s names are here too, but for those that a shell, or setup's script for it,
  /// drops.
  [[nodiscard]] bool extends(const Variables& other) const;

 private:
  [[nodiscard]] std::size_t find_value(std::string_view name) const;

  std::string entries_;  ///< Each follows a NUL.
};

enum class Role {
  unknown,
  hook,     ///< The person's own, and never ours to stop.
  server,   ///< An MCP server.
  command,  ///< Of the built-in shell.
};

/// One agent may run under another, so a variable is evidence only if it differs from `before`: the agent's
/// own environment, or that of a process above it.
Role role_of(Kind agent, const Variables& process, const Variables& before);

/// Whether any agent started it as a hook.
bool is_hooks_work(const Variables& process, const Variables& before);

}  // namespace paddock::agent
