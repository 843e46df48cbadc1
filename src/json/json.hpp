#pragma once

// The JSON form of the runtime's facts, shared by replies, reports and the control socket.

#include <nlohmann/json.hpp>
#include <paddock/job.hpp>
#include <paddock/terminal.hpp>
#include <string>
#include <vector>

namespace paddock::json {

using Json = nlohmann::json;

/// One line, with invalid UTF-8 replaced.
std::string dump(const Json& value);

/// Null if there is no such member, or no object.
inline Json member(const Json& object, const char* key) {
  return object.contains(key) ? object[key] : Json();
}

/// `pid` and `command` of each.
Json describe(const std::vector<Process>& processes);
/// With each one's parent, and what it uses.
Json describe_tree(const std::vector<Process>& processes);
/// Adds how the work ended, or stands. Fields that do not apply are left out.
void add_outcome(Json& object, const Status& status);
Json describe(const std::vector<Container>& containers);
void add_log(Json& object, const std::optional<LogFile>& log);
void add_excerpt(Json& object, const Excerpt& excerpt);

Json describe(const JobInfo& job);
Json describe(const JobReply& reply);
Json describe(const TerminalInfo& terminal);
Json describe(const TerminalReply& reply);

}  // namespace paddock::json
