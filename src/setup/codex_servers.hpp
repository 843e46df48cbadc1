#pragma once

#include "setup/codex_editor.hpp"

namespace paddock::setup {

/// Puts the person's MCP servers under `wrap`, or takes them out again. Codex gives its servers no variable
/// by which their daemons could be known, and all its chats one parent, so a sentry would not do. Returns
/// what it changes, in words.
std::vector<std::string> edit_codex_servers(const Request& request, const Json& config, CodexEditor& editor,
                                            Plan& plan);

}  // namespace paddock::setup
