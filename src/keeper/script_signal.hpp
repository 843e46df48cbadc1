#pragma once

// A shell becomes the last program of its script only in the simplest cases. For `server >log` it stays, and
// a signal that is meant for the server would end the shell instead.

#include <filesystem>
#include <vector>

#include "os/process/process.hpp"

namespace paddock::keeper {

struct SignalRoute {
  bool to_leader = true;
  std::vector<os::ProcessId> others{};  ///< Outermost first, so that no shell goes on to its next command.
};

/// For a leader that was started as `shell`. It may have become another program since.
SignalRoute route_through_shell(os::Pid leader, const std::filesystem::path& shell, os::Signal signal);

}  // namespace paddock::keeper
