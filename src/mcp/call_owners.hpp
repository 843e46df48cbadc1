#pragma once

// Claude Code tells a server the id of each call, and not its chat. Its hook, which runs just before, is told
// both. So the hook leaves a note for the server, as a file in the runtime folder.

#include <optional>
#include <paddock/error.hpp>
#include <string>

namespace paddock::mcp {

Result<void> note_owner_of_call(const std::string& call_id, const std::string& owner);
/// The note goes with the answer.
std::optional<std::string> take_owner_of_call(const std::string& call_id);

}  // namespace paddock::mcp
