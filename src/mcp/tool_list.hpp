#pragma once

#include "json/json.hpp"

namespace paddock::mcp {

/// The model's methods, as `tools/list` gives them. `structured` adds the schemas of their replies.
json::Json tool_list(bool structured);

}  // namespace paddock::mcp
