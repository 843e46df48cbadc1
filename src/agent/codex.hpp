#pragma once

// How a process finds the Codex that it runs under, which names no pid.

#include <optional>
#include <string>

#include "os/host/host.hpp"
#include "os/process/process.hpp"

namespace paddock::agent {

/// A subagent has a thread of its own, but its work is its session's, since no hook tells of its end.
inline std::optional<std::string> codex_chat() {
  const auto session = os::variable("CODEX_SESSION_ID");
  return session ? session : os::variable("CODEX_THREAD_ID");
}

inline std::optional<os::ProcessEntry> codex_above() {
  return os::find_ancestor(
      [](const os::ProcessEntry& ancestor, int /*distance*/) { return ancestor.name.starts_with("codex"); });
}

}  // namespace paddock::agent
