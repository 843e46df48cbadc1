#include <algorithm>

#include "base/failure.hpp"
#include "setup/codex_editor.hpp"
#include "setup/host_command.hpp"
#include "setup/hosts.hpp"
#include "setup/scripts.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::setup {
namespace {

/// Empty where Codex's shell is not known to read POSIX quotes, and the path would need some.
std::string codex_hook_line(const Request& request) {
  if (request.is_posix) return hook_line(request.paddock, agent::Kind::codex);
  const std::u8string slashed = text::to_path(request.paddock).generic_u8string();
  const std::string word = shell_line({std::string(slashed.begin(), slashed.end())});
  return word.starts_with('\'') ? "" : word + " hook codex";
}

Result<void> plan_codex_hooks(const Request& request, Plan& plan) {
  const std::string line = codex_hook_line(request);
  const Json handler{{"type", "command"}, {"command", line}};
  const std::vector<Hook> hooks{{"PostToolUse", "mcp__paddock__run", handler}, {"SessionEnd", "", handler}};
  auto settings = Settings::open(codex_folder(request) / "hooks.json", Dialect::strict, places_of(hooks));
  if (!settings) return fail(settings.error());
  edit_hooks(line.empty() ? Goal::remove : request.goal, *settings, hooks,
             [](const Json& found) { return is_hook_line(field(found, "command"), agent::Kind::codex); });
  settings->add_to(plan);
  if (request.goal == Goal::connect && line.empty()) {
    plan.notes.emplace_back("Paddock's path would need quoting, so there are no hooks to wake the model.");
  } else if (request.goal == Goal::connect && !settings->summary.empty()) {
    plan.notes.emplace_back(
        "Codex will ask you to trust two hooks. Until you do, no job wakes the model, and what a chat's "
        "shell "
        "leaves running lasts as long as Codex's daemon.");
  }
  return {};
}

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

/// The edits to `config.toml`.
class CodexConfig {
 public:
  CodexConfig(const Request& request, CodexEditor& editor, Json present, Plan& plan)
      : request_(request), editor_(editor), present_(std::move(present)), plan_(plan) {}

  void edit_own_server() {
    const Path path = Path{"mcp_servers"} / "paddock";
    const Step step = step_for_server(request_, find_server(get(path)), plan_);
    const Json entry{{"command", request_.paddock}, {"args", request_.server_arguments}};
    if (step == Step::add || step == Step::update) change(path, entry, "the MCP server");
    if (step == Step::remove) change(path, {}, "the MCP server");
  }

  /// Codex gives its servers no variable by which their daemons could be known, and all its chats one parent.
  void edit_other_servers() {
    const Json servers = get({"mcp_servers"});
    std::optional<bool> is_allowed;
    for (const auto& [name, server] : servers.items()) {
      if (name == "paddock" || !field(server, "command").is_string() ||
          !server.value("args", Json::array()).is_array())
        continue;
      if (request_.holds_shell() && !is_allowed) is_allowed = allows_any_server(request_);
      const bool wraps = is_allowed == true && can_be_wrapped(server);
      if (!wraps) plan_.covers(false, "the MCP server " + name);
      Json words = own_command(server);
      if (wraps) words.insert(words.begin(), {"/bin/sh", "-c", server_script, request_.paddock});
      const Json arguments(words.begin() + 1, words.end());
      if (words[0] == server["command"] && arguments == server.value("args", Json::array())) continue;
      editor_.set({"mcp_servers", name, "command"}, words[0]);
      editor_.set({"mcp_servers", name, "args"}, arguments.empty() ? Json() : arguments);
      summary.push_back(
          (wraps ? "put the MCP server " + name + " under Paddock" : "restore the MCP server " + name));
    }
    if (request_.is_posix) plan_.covers(true, "the MCP servers that are in config.toml now");
    plan_.covers(false,
                 "the MCP servers of projects and plugins, and any that you add before you run setup again");
  }

  void edit_shell(const std::filesystem::path& scripts, bool has_scripts) {
    bool holds = has_scripts;
    for (const auto& [name, ours] : start_up_variables(scripts)) {
      const Path path{"shell_environment_policy", "set", name};
      const Json value = get(path);
      const std::filesystem::path named = text::to_path(value.is_string() ? value.get<std::string>() : "");
      const bool is_ours = named.filename() == text::to_path(ours).filename() &&
                           (name == "ZDOTDIR" || named.parent_path().filename() == "paddock");
      if (value.is_null() || is_ours) {
        change(path, has_scripts ? Json(ours) : Json(), "the variable " + name + " for commands");
      } else if (has_scripts) {
        holds = false;
        plan_.notes.push_back("Your own " + name + " in shell_environment_policy.set is left as it is.");
      }
    }
    plan_.covers(holds, "the built-in shell");
  }

  /// By default a chat lingers for a minute after its window has gone. A 0 of the person's looks like ours,
  /// so a file says that this one is setup's to take out.
  Result<void> edit_unload_delay(const std::filesystem::path& record) {
    const Path path{"thread_unload_delay_secs"};
    const auto recorded = load(record);
    if (!recorded) return fail(recorded.error());
    const bool is_ours = get(path).is_null() || (*recorded && get(path) == 0);
    const bool sets = is_ours && request_.goal == Goal::connect;
    if (is_ours) change(path, sets ? Json(0) : Json(), "the setting that ends a chat with its window");
    const Content content =
        sets ? Content("# Written by `paddock setup`, which has set " + path[0] + ".\n") : Content();
    return plan_script(record, content, "the record of that setting", plan_).map([](bool /*is_ours*/) {});
  }

  std::vector<std::string> summary;

 private:
  static Json::json_pointer pointer_to(const Path& path) {
    Json::json_pointer pointer;
    for (const std::string& key : path) pointer /= key;
    return pointer;
  }

  [[nodiscard]] Json get(const Path& path) const {
    return present_.contains(pointer_to(path)) ? present_[pointer_to(path)] : Json();
  }

  /// A removal takes the tables with it that it leaves empty.
  void change(Path path, const Json& value, const std::string& subject) {
    if (get(path) == value) return;
    summary.push_back((value.is_null() ? "remove " : (get(path).is_null() ? "add " : "update ")) + subject);
    while (value.is_null() && path.size() > 1 && get({path.begin(), path.end() - 1}).size() == 1)
      path.pop_back();
    editor_.set(path, value);
    if (value.is_null()) present_[pointer_to(path).parent_pointer()].erase(path.back());
  }

  const Request& request_;
  CodexEditor& editor_;
  Json present_;
  Plan& plan_;
};

Result<void> plan_codex_config(const Request& request, bool has_scripts, Plan& plan) {
  const std::filesystem::path folder = codex_folder(request);
  const std::filesystem::path file = folder / "config.toml";
  const auto before = load(file);
  if (!before) return fail(before.error());
  const std::filesystem::path record = folder / "paddock" / "unload-delay";
  // Codex may have been uninstalled first.
  if (request.goal == Goal::remove && !text::contains(before->value_or(""), "paddock"))
    return plan_script(record, {}, "the record of a setting", plan).map([](bool /*is_ours*/) {});

  CodexEditor editor(file, before->value_or(""));
  auto present = editor.read();
  if (!present) return fail(present.error());
  CodexConfig config(request, editor, std::move(*present), plan);
  config.edit_own_server();
  config.edit_shell(folder / "paddock", has_scripts);
  config.edit_other_servers();
  if (auto edited = config.edit_unload_delay(record); !edited) return edited;
  return editor.finish().map([&](const std::string& after) {
    std::error_code absent;
    const bool goes = text::trim(after).empty() && !std::filesystem::is_symlink(file, absent);
    if (!config.summary.empty())
      plan.files.push_back({file, *before, goes ? Content() : after, config.summary});
  });
}

}  // namespace

std::filesystem::path codex_folder(const Request& request) {
  return folder_from("CODEX_HOME", request.home / ".codex");
}

Result<Plan> plan_codex(const Request& request) {
  Plan plan;
  return plan_codex_hooks(request, plan)
      .and_then([&] {
        return plan_start_up_files(request, agent::Kind::codex, codex_folder(request) / "paddock", plan);
      })
      .and_then([&](bool has_scripts) { return plan_codex_config(request, has_scripts, plan); })
      .map([&] { return plan; });
}

}  // namespace paddock::setup
