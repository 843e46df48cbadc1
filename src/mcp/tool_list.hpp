#pragma once

#include "rpc/method.hpp"

namespace paddock::mcp {

/// The model's methods, as `tools/list` gives them.
json::Json tool_list(const rpc::Settings& settings);

}  // namespace paddock::mcp
