#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/agent.hpp"
#include "os/process/process.hpp"

namespace paddock::shell {

/// What is to be run, and for whom.
struct Invocation {
  /// From the arguments of `paddock-shell`.
  static Invocation from(const std::vector<std::string>& arguments);
  /// For a shell that this agent has chosen and started, and that setup's scripts have led here.
  static Invocation under(agent::Kind agent, std::vector<std::string> argv);

  enum class Treatment {
    bare,  ///< It is not the model's work, so this process simply becomes it.
    command,
    server,
  };

  std::vector<std::string> argv{};
  Treatment treatment = Treatment::bare;
  std::string label{};
  /// The process with which the command and its leftovers end.
  std::optional<os::ProcessId> host{};
  std::string owner{};
  std::optional<agent::Kind> agent{};  ///< What `host` is, if that is known.
};

}  // namespace paddock::shell
