#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/process/process.hpp"

namespace paddock::shell {

/// What `paddock-shell` was asked to run, and for whom.
struct Invocation {
  static Invocation from(const std::vector<std::string>& arguments);

  std::vector<std::string> argv{};  ///< The user's shell, and its arguments.
  /// There is no command line: a host has opened a terminal for the person, whose shell this is to be.
  bool interactive = false;
  std::string label{};
  /// The process with which the command and its leftovers end.
  std::optional<os::ProcessId> host{};
  std::string owner{};  ///< Of the command while it runs.
  std::string leftovers_owner{};
};

}  // namespace paddock::shell
