#pragma once

// What an agent starts for its own sake, and leaves running on purpose. Nothing but its command line tells.

#include <string_view>

namespace paddock::agent {

/// Codex's daemon, or the service behind `claude --bg`. Each runs the chats of all the person's windows.
bool is_shared_service(std::string_view command_line);

/// A package manager that is installing, or an agent that is updating itself. It ends by itself, and a stop
/// halfway would leave the program broken.
bool is_installer(std::string_view command_line);

}  // namespace paddock::agent
