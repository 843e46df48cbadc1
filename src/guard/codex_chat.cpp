#include "agent/codex.hpp"
#include "base/failure.hpp"
#include "guard/codex.hpp"
#include "os/host/account.hpp"
#include "os/host/host.hpp"
#include "os/process/traces.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::guard {
namespace {

using json::Json;
using json::member;

std::filesystem::path path_in_url(std::string_view url) {
  if (url.starts_with("file://")) url.remove_prefix(std::string_view("file://").size());
  std::string path;
  for (std::size_t at = 0; at < url.size(); ++at) {
    const auto byte =
        url[at] == '%' ? text::to_number<std::uint8_t>(url.substr(at + 1, 2), 16) : std::nullopt;
    path += byte ? static_cast<char>(*byte) : url[at];
    if (byte) at += 2;
  }
  // A drive's letter follows a slash.
  const std::filesystem::path after_slash = text::to_path(path.substr(path.empty() ? 0 : 1));
  return after_slash.has_root_name() ? after_slash : text::to_path(path);
}

/// Codex strips its servers' environment, also of `CODEX_HOME`.
void take_environment(os::Pid host, Command& command) {
  const std::string entries = os::first_environment(host).value_or("");
  for (const std::string_view entry : text::split(entries, '\0')) {
    const std::size_t equals = entry.find('=');
    if (equals != 0 && equals != std::string_view::npos)
      command.env.emplace(entry.substr(0, equals), entry.substr(equals + 1));
  }
}

Json hook_event_for(const Json& meta, const std::filesystem::path& folder) {
  const Json turn = member(meta, "x-codex-turn-metadata");
  return {{"session_id", member(meta, "threadId")},
          {"turn_id", member(turn, "turn_id")},
          {"transcript_path", nullptr},
          {"cwd", text::from_path(folder)},
          {"hook_event_name", "PreToolUse"},
          {"model", member(turn, "model")},
          {"permission_mode", "default"},
          {"tool_name", "Bash"},
          {"tool_use_id", member(meta, "callId")}};
}

/// The call's `cwd` and `env` take effect inside. Outside, they would steer the program that builds the
/// sandbox.
std::vector<std::string> words_inside(const Command& command, const std::string& shell) {
  std::vector<std::string> words{"/usr/bin/env"};
  for (const auto& [name, value] : command.env) {
    if (!value) words.insert(words.end(), {"-u", name});
  }
  words.emplace_back("--");
  for (const auto& [name, value] : command.env) {
    if (value) words.push_back(name + "=" + *value);
  }
  const std::string folder =
      command.cwd.empty() ? "." : text::from_path(os::expand_home(command.cwd).value_or(command.cwd));
  words.insert(words.end(), {"/bin/sh", "-c", R"(CDPATH= cd -- "$1" && shift && exec "$@")", "sh", folder});
  if (!command.script.empty()) words.insert(words.end(), {shell, "-c", "--", command.script});
  words.insert(words.end(), command.argv.begin(), command.argv.end());
  return words;
}

}  // namespace

Result<CodexChat> CodexChat::of(const Json& meta) {
  CodexChat chat{.codex = {.argv = {"codex"}}, .sandbox = member(meta, codex_sandbox_key)};
  const Json folder = member(chat.sandbox, "sandboxCwd");
  if (!folder.is_string()) return fail(ErrorCode::refused, "Codex did not say which sandbox applies");
  chat.codex.cwd = path_in_url(folder.get<std::string>());
  chat.hook_event = hook_event_for(meta, chat.codex.cwd);

  const auto host = agent::codex_above();
  if (!host) return fail(ErrorCode::refused, "Codex did not start this server itself");
  // One in PATH could be a file that a command has written.
  const std::filesystem::path program = os::program_of(host->id.pid);
  if (!os::is_executable(program))
    return fail(ErrorCode::refused,
                "Codex has been upgraded or removed since it started, and needs a restart");
  chat.codex.argv = {text::from_path(program)};
  chat.arguments = os::arguments_of(host->id.pid);
  take_environment(host->id.pid, chat.codex);
  return chat;
}

Result<rpc::Confinement> CodexChat::confinement(const std::string& shell) const {
  const Json kind = member(member(sandbox, "permissionProfile"), "type");
  // An external one is around Codex itself, and so around us.
  if (kind == "disabled" || kind == "external") return rpc::Confinement();
  if (!os::has_signals()) return fail(ErrorCode::refused, "Paddock cannot enter Codex's sandbox on Windows");
  return [*this, shell](Command& command) {
    std::vector<std::string> argv{codex.argv.front(), "sandbox", "--sandbox-state-json", json::dump(sandbox),
                                  "--"};
    std::ranges::move(words_inside(command, shell), std::back_inserter(argv));
    command.argv = std::move(argv);
    command.script.clear();
    command.cwd = codex.cwd;
    command.env.clear();
    if (const auto home = codex.env.find("CODEX_HOME"); home != codex.env.end()) command.env.insert(*home);
  };
}

}  // namespace paddock::guard
