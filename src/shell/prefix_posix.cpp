#include "shell/prefix.hpp"

#include "agent/role.hpp"
#include "os/host/host.hpp"
#include "text/strings.hpp"

namespace paddock::shell {
namespace {

/// Undoes the quoting of a program and its arguments. Nothing if the line is more than that.
std::optional<std::vector<std::string>> unquote(std::string_view line) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char next = line[at];
    if (quote == 0 && text::contains("|&;<>()$`\n", {&next, 1})) return std::nullopt;
    if (quote != '\'' && next == '\\' && at + 1 < line.size()) {
      words.back() += line[++at];
    } else if (quote == 0 ? next == '\'' || next == '"' : next == quote) {
      quote = quote == 0 ? next : '\0';
    } else if (quote == 0 && next == ' ') {
      words.emplace_back();
    } else {
      words.back() += next;
    }
  }
  return words;
}

/// Claude Code has `/bin/sh` run the prefix. Where that is dash, it stays as our parent, and the hook would
/// take it for Claude Code. dash also lets `PPID` be set.
Invocation as_hook(const std::string& line, os::Pid claude, bool is_parent) {
  const std::string mend = is_parent ? "" : "command eval PPID=" + std::to_string(claude) + " 2>/dev/null; ";
  return {.argv = {"/bin/sh", "-c", mend + line}};
}

}  // namespace

std::optional<Invocation> as_hook_or_server(const std::string& line) {
  if (!os::variable("CLAUDE_CODE_SHELL_PREFIX") || !os::variable("CLAUDE_PROJECT_DIR")) return std::nullopt;
  const auto parent = os::own_parent();
  if (!parent) return std::nullopt;
  const agent::Variables own(os::own_pid());
  const agent::Variables parents(parent->id.pid);
  if (agent::role_of(agent::Kind::claude, own, parents) == agent::Role::command) return std::nullopt;

  const auto claude = text::to_number<os::Pid>(own["CLAUDE_PID"]);
  if (claude == parent->id.pid ||
      (claude == parent->parent && os::command_line(parent->id.pid).starts_with("/bin/sh -c ")))
    return as_hook(line, *claude, claude == parent->id.pid);

  // Otherwise a hook or a server has run `paddock-shell` for itself.
  if (own["CLAUDE_CODE_SESSION_ID"] == parents["CLAUDE_CODE_SESSION_ID"]) return std::nullopt;
  auto words = unquote(line);
  if (!words) return std::nullopt;
  // It has the id of the first chat, which it outlasts.
  return Invocation{.argv = std::move(*words),
                    .treatment = Invocation::Treatment::server,
                    .label = line,
                    .host = parent->id,
                    .owner = parent->name + "-" + std::to_string(parent->id.pid)};
}

}  // namespace paddock::shell
