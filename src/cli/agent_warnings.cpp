#include "cli/agent_warnings.hpp"

#include <algorithm>
#include <span>

#include "text/path.hpp"

namespace paddock::cli {
namespace {

using Words = std::span<const std::string>;
using Names = std::initializer_list<std::string_view>;

bool has_any(Words words, Names names) { return std::ranges::find_first_of(words, names) != words.end(); }

/// `codex` of `/usr/bin/codex`, `codex.js` and `@openai/codex@latest`.
std::string bare_name(const std::string& word) {
  const std::string file = text::from_path(text::to_path(word).filename());
  return file.substr(0, file.find_first_of(".@"));
}

/// The arguments of that agent, if it is the program, or what a launcher such as `npx` is to start.
std::optional<Words> arguments_of(Words argv, Names agent) {
  const bool launched = has_any(std::vector{bare_name(argv[0])}, {"npx", "bunx", "pnpm", "node", "env"});
  for (std::size_t at = 0; at < (launched ? argv.size() : 1); ++at) {
    if (has_any(std::vector{bare_name(argv[at])}, agent)) return argv.subspan(at + 1);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> warning_about(const std::vector<std::string>& argv) {
  const auto codex = arguments_of(argv, {"codex"});
  if (codex && !has_any(*codex, {"--no-daemon", "--help", "-h", "--version", "-V", "exec", "sandbox", "login",
                                 "logout", "mcp", "mcp-server", "app-server"})) {
    return "warning: Codex runs its commands in a daemon that all its windows share. If that is running "
           "already, "
           "nothing that Codex starts is contained. If this window starts it, quitting stops the other "
           "windows' "
           "work. Use: paddock wrap -- codex --no-daemon";
  }
  if (const auto claude = arguments_of(argv, {"claude", "claude-code"});
      claude && has_any(*claude, {"--bg"})) {
    return "warning: 'claude --bg' hands its session to a service that has to outlive it, which wrap would "
           "either "
           "stop or not contain. Use 'paddock setup claude' for background sessions";
  }
  return std::nullopt;
}

}  // namespace paddock::cli
