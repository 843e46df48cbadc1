#pragma once

#include <array>
#include <string_view>

#include "agent/agent.hpp"
#include "setup/plan.hpp"
#include "setup/request.hpp"

namespace paddock::setup {

// These read, and change nothing.
Result<Plan> plan_claude(const Request& request);
Result<Plan> plan_codex(const Request& request);
Result<Plan> plan_gemini(const Request& given);
Result<Plan> plan_opencode(const Request& request);

// Where each keeps this user's settings.
std::filesystem::path claude_folder(const Request& request);
std::filesystem::path codex_folder(const Request& request);
std::filesystem::path gemini_folder(const Request& request);
std::filesystem::path opencode_folder(const Request& request);

struct Host {
  agent::Kind kind;
  std::string_view name;
  Result<Plan> (*plan)(const Request&);
  std::filesystem::path (*folder)(const Request&);
  std::string_view witness;  ///< The file in that folder that mentions Paddock once setup has been run.
  std::string_view rules;    ///< The host's protections, which Paddock's tools obey.

  [[nodiscard]] bool is_installed() const;
  /// It runs no program of the host's.
  [[nodiscard]] bool is_set_up(const Request& request) const;
};

inline constexpr std::array<Host, 4> hosts{{
    {agent::Kind::claude, "Claude Code", plan_claude, claude_folder, "settings.json",
     "its rules and hooks for Bash, and its sandbox"},
    {agent::Kind::codex, "Codex", plan_codex, codex_folder, "config.toml",
     "its rules and hooks for commands, and its sandbox"},
    {agent::Kind::gemini, "Gemini CLI", plan_gemini, gemini_folder, "settings.json",
     "its policies and hooks for shell commands"},
    {agent::Kind::opencode, "opencode", plan_opencode, opencode_folder, "plugins/paddock.js",
     "its permissions for bash"},
}};

}  // namespace paddock::setup
