#include "agent/role.hpp"

#include <algorithm>

#include "os/process/traces.hpp"
#include "text/strings.hpp"

namespace paddock::agent {
namespace {

Role role_under_claude(const Variables& process, const Variables& before) {
  const auto is_new = [&](std::string_view name) {
    return !process[name].empty() && process[name] != before[name];
  };
  if (process["AI_AGENT"].starts_with("claude-code") && process["AI_AGENT"].ends_with("_agent"))
    return Role::command;
  if (is_new("CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS") &&
      text::contains(process["CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS"], process["CLAUDE_CODE_SESSION_ID"])) {
    return Role::server;
  }
  if (!is_new("CLAUDE_PID")) return Role::unknown;
  return process["CLAUDE_PROJECT_DIR"].empty() ? Role::command : Role::hook;
}

/// Its hooks get no variable of their own, but they alone get its whole environment and no chat.
Role role_under_codex(const Variables& process, const Variables& before) {
  if (const auto thread = process["CODEX_THREAD_ID"]; !thread.empty())
    return thread == before["CODEX_THREAD_ID"] ? Role::unknown : Role::command;
  const auto is_under_codex = [](const Variables& variables) {
    return text::contains(variables["PATH"], "/codex-arg0");
  };
  return is_under_codex(process) && !is_under_codex(before) && process.extends(before) ? Role::hook
                                                                                       : Role::unknown;
}

Role role_under_gemini(const Variables& process, const Variables& before) {
  if (!process["GEMINI_SESSION_ID"].empty() && process["GEMINI_SESSION_ID"] != before["GEMINI_SESSION_ID"])
    return Role::hook;
  if (process["GEMINI_CLI"].empty()) return Role::unknown;
  return process["GEMINI_CLI_IN_SHELL"].empty() ? Role::server : Role::command;
}

}  // namespace

Variables::Variables(os::Pid pid) : entries_('\0' + os::first_environment(pid).value_or("")) {}

Variables::Variables(const std::vector<std::string>& entries)
    : entries_('\0' + text::join(entries, std::string_view("\0", 1))) {}

std::size_t Variables::find_value(std::string_view name) const {
  const std::string start = std::string(1, '\0').append(name).append("=");
  const std::size_t at = entries_.find(start);
  return at == std::string::npos ? at : at + start.size();
}

std::string_view Variables::operator[](std::string_view name) const {
  const std::size_t at = find_value(name);
  return at == std::string::npos ? "" : entries_.c_str() + at;
}

bool Variables::extends(const Variables& other) const {
  return std::ranges::all_of(text::split(other.entries_, '\0'), [this](std::string_view entry) {
    const std::string_view name = entry.substr(0, entry.find('='));
    return text::contains(" _ OLDPWD PS1 PS2 BASH_ENV ZDOTDIR ", " " + std::string(name) + " ") ||
           find_value(name) != std::string::npos;
  });
}

Role role_of(Kind agent, const Variables& process, const Variables& before) {
  switch (agent) {
    case Kind::claude: return role_under_claude(process, before);
    case Kind::codex: return role_under_codex(process, before);
    case Kind::gemini: return role_under_gemini(process, before);
    case Kind::opencode: break;  // Its plugins run inside it, and all that it starts gets the same variables.
  }
  return Role::unknown;
}

bool is_hooks_work(const Variables& process, const Variables& before) {
  return std::ranges::any_of(kinds,
                             [&](Kind agent) { return role_of(agent, process, before) == Role::hook; });
}

}  // namespace paddock::agent
