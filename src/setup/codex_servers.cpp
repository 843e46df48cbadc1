#include "setup/codex_servers.hpp"

#include <algorithm>

#include "setup/host_command.hpp"
#include "setup/hosts.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::setup {
namespace {

/// Runs a server under `wrap`, or as it is if Paddock, which is `$0`, has gone. The shell would add `PWD`.
constexpr std::string_view server_script =
    R"(unset PWD; test -x "$0" && exec "$0" wrap --quiet --mcp-server -- "$@"; exec "$@")";

/// A server's program and arguments, without what setup has put before them.
Json own_command(const Json& server) {
  Json words = server.value("args", Json::array());
  if (server["command"] == "/bin/sh" && words.size() > 3 && words[1] == server_script)
    return Json(words.begin() + 3, words.end());
  words.insert(words.begin(), server["command"]);
  return words;
}

bool shell_would_drop(const std::string& variable) {
  return variable == "PWD" || text::contains("0123456789", variable.substr(0, 1)) ||
         text::lower(variable).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") !=
             std::string::npos;
}

bool can_be_wrapped(const Json& server) {
  const Json variables = field(server, "env");
  const auto set = variables.items();
  const Json passed = field(server, "env_vars");
  return !server.contains("environment_id") && !server.contains("experimental_environment") &&
         std::none_of(set.begin(), set.end(),
                      [](const auto& each) { return shell_would_drop(each.key()); }) &&
         std::ranges::none_of(passed,
                              [](const Json& name) { return name.is_string() && shell_would_drop(name); });
}

/// An administrator's list names each server by its command, and would switch off one that we had wrapped.
bool allows_any_server(const Request& request) {
  const auto answer = ask_host({.argv = {"codex", "-c", R"(mcp_servers.paddock-probe.command="/bin/sh")",
                                         "mcp", "get", "paddock-probe", "--json"},
                                .cwd = request.home.root_path(),
                                .env = {{"CODEX_HOME", text::from_path(codex_folder(request))}}});
  return answer && field(Json::parse(*answer, nullptr, false), "enabled") == true;
}

/// The settings of the profiles and projects that Codex knows. It lays these over the person's key by key, so
/// one that gave a wrapped server other `args`, or another `command`, would break it.
std::string overriding_settings(const Request& request, const Json& config) {
  std::vector<std::filesystem::path> files;
  std::error_code unknown;
  for (const auto& entry : std::filesystem::directory_iterator(codex_folder(request), unknown)) {
    if (text::from_path(entry.path()).ends_with(".config.toml")) files.push_back(entry.path());
  }
  const Json projects = field(config, "projects");
  for (const auto& [folder, trust] : projects.items())
    files.push_back(text::to_path(folder) / ".codex" / "config.toml");
  std::string all;
  for (const std::filesystem::path& file : files) {
    if (std::filesystem::equivalent(file, codex_folder(request) / "config.toml", unknown)) continue;
    const std::string content = load(file).value_or(Content()).value_or("");
    if (text::contains(content, "mcp_servers")) all += content;
  }
  return all;
}

}  // namespace

std::vector<std::string> edit_codex_servers(const Request& request, const Json& config, CodexEditor& editor,
                                            Plan& plan) {
  std::vector<std::string> summary;
  const Json servers = field(config, "mcp_servers");
  const bool may_wrap =
      request.holds_shell() && servers.size() > servers.count("paddock") && allows_any_server(request);
  const std::string overrides = may_wrap ? overriding_settings(request, config) : "";
  for (const auto& [name, server] : servers.items()) {
    if (name == "paddock" || !field(server, "command").is_string()) continue;
    const Path place = Path{"mcp_servers"} / name;
    const Json present = server.value("args", Json::array());
    if (!present.is_array()) continue;
    Json words = own_command(server);
    const bool was_wrapped = words.size() < present.size();
    const bool wraps = may_wrap && can_be_wrapped(server) && !text::contains(overrides, name) &&
                       (was_wrapped || !editor.has_comment_in(place / "args", present));
    if (wraps) words.insert(words.begin(), {"/bin/sh", "-c", server_script, request.paddock});
    if (!wraps) plan.covers(false, "the MCP server " + name);
    const Json arguments(words.begin() + 1, words.end());
    if (words[0] == server["command"] && arguments == present) continue;
    editor.set(place / "command", words[0]);
    editor.set(place / "args", arguments.empty() ? Json() : arguments);
    summary.push_back(wraps ? "put the MCP server " + name + " under Paddock"
                            : "restore the MCP server " + name);
  }
  if (request.is_posix) plan.covers(true, "the MCP servers that are in config.toml now");
  plan.covers(false,
              "the MCP servers of projects and plugins, and any that you add before you run setup again");
  return summary;
}

}  // namespace paddock::setup
