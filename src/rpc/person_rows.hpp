#pragma once

// Work as `paddock ps --json` shows it.

#include "json/json.hpp"

namespace paddock::rpc {

json::Json row(const JobInfo& job);
json::Json row(const TerminalInfo& terminal);
/// With each one's parent, and what it uses.
json::Json tree(const std::vector<Process>& processes);

}  // namespace paddock::rpc
