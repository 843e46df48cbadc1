#include "shell/invocation.hpp"

#include <algorithm>
#include <array>

#include "os/host/host.hpp"
#include "text/strings.hpp"

namespace paddock::shell {
namespace {

/// The variables by which a host names itself and its chat to a command.
struct HostVariables {
  const char* pid;
  const char* chat;
};
constexpr std::array known_hosts{HostVariables{"CLAUDE_PID", "CLAUDE_CODE_SESSION_ID"},
                                 HostVariables{"OPENCODE_PID", "OPENCODE_SESSION_ID"}};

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

struct Host {
  std::optional<os::ProcessEntry> process;
  const HostVariables* named_by = nullptr;
};

/// One agent may have started another, which then inherits the first one's variables. The later of the two is
/// ours. A variable can also outlive its host.
Host find_host() {
  Host host;
  for (const HostVariables& variables : known_hosts) {
    const auto pid = text::to_number<os::Pid>(os::variable(variables.pid).value_or(""));
    const auto named = pid ? os::inspect(*pid) : std::nullopt;
    if (!named || named->zombie || *pid == os::own_pid()) continue;
    if (!host.process || named->id.start > host.process->id.start) host = {named, &variables};
  }
  if (!host.process) host.process = os::own_parent();
  return host;
}

}  // namespace

Invocation Invocation::from(const std::vector<std::string>& arguments) {
  Invocation invocation{.argv = arguments};
  auto& argv = invocation.argv;
  argv.resize(std::max<std::size_t>(argv.size(), 1));
  argv[0] = users_shell();
  const auto is_option = [](const std::string& word) {
    return word.starts_with('-') && !text::contains(word, " ");
  };
  auto line = std::find_if_not(argv.begin() + 1, argv.end(), is_option);
  invocation.interactive = line == argv.end();
  if (invocation.interactive) return invocation;
  invocation.label = label_for(*line);
  if (line == argv.begin() + 1) argv.insert(line, {"-c", "--"});

  const Host host = find_host();
  std::string& owner = invocation.owner;
  owner = "paddock-shell";
  if (host.process) {
    invocation.host = host.process->id;
    owner = host.process->name + "-" + std::to_string(host.process->id.pid);
  }
  // Claude Code gives its MCP servers the id of its first chat, which they outlast, but not its pid.
  if (host.named_by != nullptr) owner = os::variable(host.named_by->chat).value_or(owner);
  invocation.leftovers_owner = owner;
  for (const HostVariables& variables : known_hosts) {
    if (const auto chat = os::variable(variables.chat); chat && host.named_by == nullptr)
      invocation.leftovers_owner = *chat;
  }
  return invocation;
}

}  // namespace paddock::shell
