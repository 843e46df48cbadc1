#pragma once

// Words for a person about the jobs and terminals that a server has described.

#include <string>

#include "json/json.hpp"

namespace paddock::cli::rows {

bool has_id(const json::Json& row);
std::string id(const json::Json& row);
/// `completed, exit 2`, `killed (timeout)`, `open, idle`
std::string state(const json::Json& row);
/// `sleep 60 (pid 12)`
std::string process(const json::Json& process);
/// One line with the id, the state and any detail, and a line for each process that is known to remain.
std::string outcome(const json::Json& row);
/// Whether nothing is left of it, by whatever proof it has.
bool is_gone(const json::Json& row);

}  // namespace paddock::cli::rows
