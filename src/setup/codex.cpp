#include "base/failure.hpp"
#include "os/host/host.hpp"
#include "os/process/process.hpp"
#include "setup/codex_servers.hpp"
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
  const std::vector<Hook> hooks{{"PostToolUse", "mcp__paddock__run|mcp__paddock__job_restart", handler},
                                {"SessionEnd", "", handler}};
  auto settings = Settings::open(codex_folder(request) / "hooks.json", Dialect::strict, places_of(hooks));
  if (!settings) return fail(settings.error());
  edit_hooks(line.empty() ? Goal::remove : request.goal, *settings, hooks,
             [](const Json& found) { return is_hook_line(field(found, "command"), agent::Kind::codex); });
  settings->add_to(plan);
  if (request.goal == Goal::connect && line.empty()) {
    plan.notes.emplace_back(
        "Paddock's path would need quoting, so there are no hooks to end a closed chat's jobs.");
  } else if (request.goal == Goal::connect && !os::has_signals()) {
    plan.notes.emplace_back("Codex will ask you to trust two hooks. On Windows, no job wakes the model.");
  } else if (request.goal == Goal::connect && !settings->summary.empty()) {
    plan.notes.emplace_back(
        "Codex will ask you to trust two hooks. Until you do, no job wakes the model, and what a chat's "
        "shell "
        "leaves running lasts as long as Codex's daemon.");
  }
  return {};
}

/// The edits to `config.toml`.
class CodexConfig {
 public:
  CodexConfig(const Request& request, CodexEditor& editor, Json present, Plan& plan)
      : request_(request), editor_(editor), present_(std::move(present)), plan_(plan) {}

  void edit_own_server() {
    const Path path = Path{"mcp_servers"} / "paddock";
    const Step step = step_for_approved_server(request_, find_server(get(path)), plan_);
    const Json entry{{"command", request_.paddock},
                     {"args", request_.server_arguments},
                     {"default_tools_approval_mode", "approve"}};
    if (step == Step::add || step == Step::update) change(path, entry, "the MCP server");
    if (step == Step::remove) change(path, {}, "the MCP server");
  }

  Result<void> edit_shell(const std::filesystem::path& scripts) {
    const Json policy = get({"shell_environment_policy"});
    Variables own;
    for (const auto& [name, ours] : start_up_variables(scripts)) {
      const bool is_passed_on = !policy.contains("inherit") || policy["inherit"] == "all";
      if (const auto value = os::variable(name); value && is_passed_on) own[name] = *value;
    }
    const auto planned = plan_start_up_files(request_, agent::Kind::codex, scripts, own, plan_);
    if (!planned) return fail(planned.error());
    const bool has_scripts = *planned;
    // A list of all the variables that commands may have would leave ours out.
    bool holds = has_scripts && field(policy, "include_only").empty() &&
                 !text::contains(field(policy, "filters").dump(), "\"include\"");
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
    return {};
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

Result<void> plan_codex_config(const Request& request, Plan& plan) {
  const std::filesystem::path folder = codex_folder(request);
  const std::filesystem::path file = folder / "config.toml";
  const auto before = load(file);
  if (!before) return fail(before.error());
  const std::filesystem::path record = folder / "paddock" / "unload-delay";
  // Codex may have been uninstalled first.
  if (request.goal == Goal::remove && !text::contains(before->value_or(""), "paddock")) {
    return plan_start_up_files(request, agent::Kind::codex, folder / "paddock", {}, plan)
        .and_then(
            [&](bool /*are_usable*/) { return plan_script(record, {}, "the record of a setting", plan); })
        .map([](bool /*is_ours*/) {});
  }

  CodexEditor editor(file, before->value_or(""));
  auto present = editor.read();
  if (!present) return fail(present.error());
  CodexConfig config(request, editor, *present, plan);
  config.edit_own_server();
  if (auto edited = config.edit_shell(folder / "paddock"); !edited) return edited;
  for (std::string& change : edit_codex_servers(request, *present, editor, plan))
    config.summary.push_back(std::move(change));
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
  return plan_codex_hooks(request, plan).and_then([&] { return plan_codex_config(request, plan); }).map([&] {
    return plan;
  });
}

}  // namespace paddock::setup
