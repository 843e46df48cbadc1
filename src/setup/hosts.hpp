#pragma once

#include <array>
#include <string_view>

#include "setup/plan.hpp"
#include "setup/request.hpp"

namespace paddock::setup {

// These read, and change nothing.
Result<Plan> plan_claude(const Request& request);
Result<Plan> plan_codex(const Request& request);
Result<Plan> plan_gemini(const Request& request);
Result<Plan> plan_opencode(const Request& request);

struct Host {
  std::string_view word;  ///< On the command line.
  std::string_view name;
  Result<Plan> (*plan)(const Request&);
  std::string_view wrapped;   ///< The command that is fit to follow `paddock wrap --`.
  std::string_view bypassed;  ///< The host's protections that Paddock's tools do not pass through.
  std::string_view
      loose{};  ///< What is not contained even with `paddock-shell`, where the host can use that.
};

inline constexpr std::array<Host, 4> hosts{{
    {"claude", "Claude Code", plan_claude, "claude", "its rules for Bash or its sandbox",
     "what it starts without the shell prefix"},
    {"codex", "Codex", plan_codex, "codex --no-daemon", "its command rules or its sandbox"},
    {"gemini", "Gemini CLI", plan_gemini, "gemini", "its policies for shell commands"},
    {"opencode", "opencode", plan_opencode, "opencode", "its permissions for bash",
     "other MCP servers, language servers and formatters"},
}};

}  // namespace paddock::setup
