#pragma once

// What an agent started outside any range, and has left behind. It is known by the agent's variables in its
// environment. In doubt it is taken for a living agent's, or the person's.

#include <paddock/runtime.hpp>

#include "json/json.hpp"

namespace paddock::cli {

/// One row of `ps --orphans` for each program, with its descendants.
json::Json list_orphans();

/// Stops one of their processes, with its descendants. Nothing if there is no such one.
std::optional<StoppedProcesses> stop_orphan(std::int64_t pid);

}  // namespace paddock::cli
