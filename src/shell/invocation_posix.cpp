#include "shell/invocation.hpp"

#include <algorithm>
#include <cstdlib>

#include "agent/codex.hpp"
#include "agent/role.hpp"
#include "os/host/host.hpp"
#include "shell/prefix.hpp"
#include "text/strings.hpp"

namespace paddock::shell {
namespace {

using agent::Kind;

/// Claude Code's command line loads a snapshot of the shell that it has chosen in this same order.
std::string users_shell() {
  for (const char* variable : {"CLAUDE_CODE_SHELL", "SHELL"}) {
    const std::filesystem::path file = os::variable(variable).value_or("");
    if ((file.filename() == "bash" || file.filename() == "zsh") && os::is_executable(file)) return file;
  }
  for (const char* name : {"bash", "zsh"}) {
    if (const auto found = os::find_program(name)) return *found;
  }
  return os::is_executable("/bin/bash") ? "/bin/bash" : "/bin/sh";
}

/// Claude Code puts the model's command into `… && eval 'COMMAND' < /dev/null && pwd -P >| FILE`.
std::string label_for(std::string_view line) {
  constexpr std::string_view opening = " && eval ";
  const std::size_t from = line.find(opening);
  const std::size_t to = line.rfind(" && pwd -P");
  if (from == std::string_view::npos || to == std::string_view::npos || to <= from) return std::string(line);
  line = line.substr(0, to).substr(std::min(from + opening.size(), to));
  if (line.ends_with("< /dev/null")) line = line.substr(0, line.rfind(' ', line.rfind('<')));
  if (line.size() > 1 && line.front() == '\'' && line.back() == '\'') line = line.substr(1, line.size() - 2);
  return text::replace_all(line, R"('"'"')", "'");
}

/// A running agent, and its chat if it names one.
struct Caller {
  os::ProcessEntry process;
  std::optional<Kind> kind{};
  std::optional<std::string> chat{};
};

/// One agent inherits the variables of another that started it, or that started the tmux server in which it
/// runs. So a pid in a variable counts only for an ancestor, and the nearest one wins.
std::optional<Caller> named_ancestor() {
  const auto claude = text::to_number<os::Pid>(os::variable("CLAUDE_PID").value_or(""));
  const auto opencode = text::to_number<os::Pid>(os::variable("OPENCODE_PID").value_or(""));
  if (!claude && !opencode) return std::nullopt;
  const auto found = os::find_ancestor([&](const os::ProcessEntry& ancestor, int /*distance*/) {
    return ancestor.id.pid == claude || ancestor.id.pid == opencode;
  });
  if (!found) return std::nullopt;
  if (found->id.pid == claude) return Caller{*found, Kind::claude, os::variable("CLAUDE_CODE_SESSION_ID")};
  return Caller{*found, Kind::opencode, os::variable("OPENCODE_SESSION_ID")};
}

/// Codex names no pid. It is our parent, if that has given us a chat that it does not have itself.
std::optional<Caller> codex_as_parent() {
  const auto parent = os::own_parent();
  if (!parent) return std::nullopt;
  const agent::Variables parents(parent->id.pid);
  const agent::Variables own(os::own_pid());
  if (agent::role_of(Kind::codex, own, parents) != agent::Role::command) return std::nullopt;
  // The settings that led here have taken the place of its own values, which it passes on unless it has been
  // told to leave variables out. Ours would lead here again.
  for (const char* name : {"BASH_ENV", "ZDOTDIR"}) {
    const std::string value(parents[name]);
    if (!value.empty() && !value.ends_with("/paddock") && !value.ends_with("/paddock/bash_env") &&
        own.extends(parents))
      ::setenv(name, value.c_str(), 0);
  }
  return Caller{*parent, Kind::codex, agent::codex_chat()};
}

bool is_option(const std::string& word) { return word.starts_with('-') && !text::contains(word, " "); }

Invocation command_of(const std::optional<Caller>& caller, std::vector<std::string> argv,
                      std::string_view line) {
  Invocation invocation{.argv = std::move(argv),
                        .treatment = Invocation::Treatment::command,
                        .label = label_for(line),
                        .owner = "paddock-shell"};
  if (!caller) return invocation;
  invocation.host = caller->process.id;
  invocation.agent = caller->kind;
  invocation.owner =
      caller->chat.value_or(caller->process.name + "-" + std::to_string(caller->process.id.pid));
  return invocation;
}

}  // namespace

Invocation Invocation::from(const std::vector<std::string>& arguments) {
  if (arguments.size() == 2) {
    if (auto prefixed = as_hook_or_server(arguments[1])) return std::move(*prefixed);
  }
  std::vector<std::string> argv = arguments;
  argv.resize(std::max<std::size_t>(argv.size(), 1));
  argv[0] = users_shell();
  const auto found = std::find_if_not(argv.begin() + 1, argv.end(), is_option);
  // Without a command line, a host has opened a terminal for the person.
  if (found == argv.end()) return {.argv = std::move(argv)};
  const std::string line = *found;  // NOLINT(performance-unnecessary-copy-initialization): `argv` is moved.
  if (found == argv.begin() + 1) argv.insert(found, {"-c", "--"});
  auto caller = named_ancestor();
  if (const auto parent = caller ? std::nullopt : os::own_parent()) caller = Caller{*parent};
  return command_of(caller, std::move(argv), line);
}

// Claude Code names itself only to its commands, and not to the shell in which it reads the person's start-up
// files. No agent is in sight from a sandbox that has its own pids, and nothing outlives a command there.
Invocation Invocation::under(Kind agent, std::vector<std::string> argv) {
  const auto caller = agent == Kind::codex ? codex_as_parent() : named_ancestor();
  const auto found = std::find_if_not(argv.begin() + 1, argv.end(), is_option);
  if (!caller || found == argv.end()) return {.argv = std::move(argv)};
  const std::string line = *found;  // NOLINT(performance-unnecessary-copy-initialization): `argv` is moved.
  return command_of(caller, std::move(argv), line);
}

}  // namespace paddock::shell
