#pragma once

#include "json/json.hpp"

namespace paddock::cli {

/// For a host's hook or plugin: asks the MCP server of that very host. See mcp/helper_methods.cpp. The
/// request's `folder` chooses, where one host has a server for each project.
Result<json::Json> ask_own_server(const std::string& method, const json::Json& request);

}  // namespace paddock::cli
