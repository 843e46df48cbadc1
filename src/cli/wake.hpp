#pragma once

#include <string>

#include "agent/agent.hpp"

namespace paddock::cli {

/// Has the chat's model told when the job ends, unless it knows by then. Returns the hook's exit status.
int wake(agent::Kind agent, const std::string& chat, const std::string& job);

}  // namespace paddock::cli
