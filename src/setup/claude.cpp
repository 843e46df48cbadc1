#include <algorithm>

#include "agent/role.hpp"
#include "base/failure.hpp"
#include "os/host/host.hpp"
#include "os/process/traces.hpp"
#include "setup/entries.hpp"
#include "setup/hosts.hpp"
#include "setup/scripts.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::setup {
namespace {

/// Unlike the prefix that version 1 used, it reaches no hook, and is ignored if its file is missing.
constexpr const char* shell_variable = "CLAUDE_CODE_SHELL";
constexpr std::array launcher_names{"zsh", "bash"};

Json claude_hook_arguments() { return Json::array({"hook", "claude"}); }

std::vector<Hook> claude_hooks(const Request& request) {
  // With `args` a hook is started directly, and not through any prefix of the person's.
  Json handler{{"type", "command"}, {"command", request.paddock}, {"args", claude_hook_arguments()}};
  if (request.is_posix)
    handler.update({{"command", "/bin/sh"},
                    {"args", Json::array({"-c", hook_line(request.paddock, agent::Kind::claude)})}});
  Json waking = handler;
  waking["asyncRewake"] = true;
  waking["timeout"] = 7 * 24 * 60 * 60;  // It lasts as long as the job.
  return {{"SessionStart", "", handler},
          {"PreToolUse", "mcp__.*", handler},
          {"PostToolUse", "mcp__paddock__run|mcp__paddock__job_restart", waking},
          {"SessionEnd", "", handler}};
}

bool is_claude_hook(const Json& handler) {
  const Json command = field(handler, "command");
  const Json arguments = field(handler, "args");
  if (command == "/bin/sh")
    return arguments.is_array() && arguments.size() == 2 && is_hook_line(arguments[1], agent::Kind::claude);
  return names_program(command, "paddock") && arguments == claude_hook_arguments();
}

bool is_launcher(const Json& value) {
  return std::ranges::any_of(launcher_names, [&](const char* name) { return names_program(value, name); }) &&
         text::to_path(value.get<std::string>()).parent_path().filename() == "paddock";
}

/// Claude Code tells the two apart by looking for these words in the path.
const char* family_of(const std::string& shell) {
  const auto* const name =
      std::ranges::find_if(launcher_names, [&](const char* word) { return text::contains(shell, word); });
  return name == launcher_names.end() ? nullptr : *name;
}

/// The one that Claude Code would choose by itself.
std::optional<std::string> claudes_shell() {
  for (const char* variable : {shell_variable, "SHELL"}) {
    const std::string named = os::variable(variable).value_or("");
    const auto file =
        os::is_executable(text::to_path(named)) ? text::to_path(named) : os::find_program(named);
    if (file && family_of(named) != nullptr && !is_launcher(named)) return text::from_path(*file);
  }
  for (const char* name : launcher_names) {
    if (const auto found = os::find_program(name)) return text::from_path(*found);
  }
  return std::nullopt;
}

/// The sandbox runs the launcher too, and may have been told to hide the home folder.
void let_sandbox_read(Settings& settings, const std::optional<std::string>& launcher) {
  const Path list = {"sandbox", "filesystem", "allowRead"};
  const Json present = settings.document.get(list);
  bool is_there = false;
  for (std::size_t index = present.size(); index-- > 0;) {
    if (!is_launcher(present[index])) continue;
    if (present[index] == launcher.value_or("") && !std::exchange(is_there, true)) continue;
    settings.document.erase(list / std::to_string(index));
    settings.summary.emplace_back("remove the sandbox's leave to read " + present[index].get<std::string>());
  }
  if (!launcher || is_there) return;
  settings.document.append(list, *launcher);
  settings.summary.emplace_back("let the sandbox read " + *launcher);
}

/// A running Claude Code keeps to the shell that it began with. Its MCP servers show which that is.
bool is_in_use(const std::filesystem::path& launcher) {
  return std::ranges::any_of(os::process_table(),
                             [path = text::from_path(launcher)](const os::ProcessEntry& entry) {
                               return agent::Variables(entry.id.pid)[shell_variable] == path;
                             });
}

Result<void> remove_launchers(const std::filesystem::path& folder, Plan& plan) {
  for (const char* name : launcher_names) {
    const std::filesystem::path file = folder / name;
    if (os::is_executable(file) && is_in_use(file)) {
      plan.notes.push_back(text::from_path(file) +
                           " stays, because an open Claude Code runs its commands by it. "
                           "Run this again once that has ended.");
    } else if (const auto gone = plan_script(file, {}, "the launcher", plan); !gone) {
      return fail(gone.error());
    }
  }
  return {};
}

/// The launcher is written before the settings name it, and removed after they have ceased to.
Result<void> plan_claude_shell(const Request& request, const std::filesystem::path& folder,
                               Settings& settings, Plan& plan) {
  const Path path = Path{"env"} / shell_variable;
  const Json present = settings.document.get(path);
  const bool is_theirs = settings.document.has(path) && !is_launcher(present);
  if (is_theirs && request.holds_shell()) {
    plan.notes.push_back(
        "Your own " + path.back() + ", " + present.dump() + " in " + text::from_path(settings.file) +
        ", is left as it is. To contain the built-in shell, export it from your profile instead, "
        "and run setup again.");
  }
  std::optional<std::string> launcher;
  if (const auto shell = request.holds_shell() && !is_theirs ? claudes_shell() : std::nullopt) {
    const std::filesystem::path file = folder / family_of(*shell);
    const auto usable =
        std::string_view(family_of(text::from_path(file))) == family_of(*shell)
            ? plan_script(file, launcher_for(request, *shell), "the launcher for " + *shell, plan)
            : Result<bool>(false);
    if (!usable) return fail(usable.error());
    if (*usable) launcher = text::from_path(file);
  }
  plan.covers(launcher.has_value(), "the built-in shell");

  if (launcher && present != *launcher) {
    settings.document.set(path, *launcher);
    settings.summary.push_back((present.is_null() ? "add the setting " : "update the setting ") +
                               path.back());
  } else if (!launcher && is_launcher(present)) {
    settings.document.erase(path);
    settings.summary.push_back("remove the setting " + path.back());
  }
  remove_first_shell(settings, Path{"env"} / "CLAUDE_CODE_SHELL_PREFIX");
  let_sandbox_read(settings, launcher);
  settings.add_to(plan);
  // One for another shell stays until then, since an open window may be using it.
  return launcher ? Result<void>() : remove_launchers(folder, plan);
}

/// The servers are in a file that every running Claude Code rewrites under a lock, so only it may edit that.
Result<void> plan_claude_server(const Request& request, Plan& plan) {
  const auto state =
      Settings::open(folder_from("CLAUDE_CONFIG_DIR", request.home) / ".claude.json", Dialect::strict, {});
  if (!state) return fail(state.error());
  const Step step =
      step_for_server(request, find_server(state->document.get({"mcpServers", "paddock"})), plan);
  if (step == Step::remove || step == Step::update) {
    plan.commands.push_back({.argv = {"claude", "mcp", "remove", "--scope", "user", "paddock"}});
  }
  if (step == Step::add || step == Step::update) {
    plan.commands.push_back(
        {.argv = request.with_server({"claude", "mcp", "add", "--scope", "user", "paddock", "--"})});
  }
  return {};
}

}  // namespace

std::filesystem::path claude_folder(const Request& request) {
  return folder_from("CLAUDE_CONFIG_DIR", request.home / ".claude");
}

Result<Plan> plan_claude(const Request& request) {
  // It expands this in a server's command and a hook's arguments.
  if (const auto fit = request.check_path("Claude Code", {"${"}); !fit) return fail(fit.error());
  const std::vector<Hook> hooks = claude_hooks(request);
  std::vector<Place> places = places_of(hooks);
  places.insert(places.end(), {{.path = {"env"}},
                               {.path = {"sandbox"}},
                               {.path = Path{"sandbox"} / "filesystem"},
                               {{"sandbox", "filesystem", "allowRead"}, Json::value_t::array}});
  const std::filesystem::path folder = claude_folder(request);
  auto settings = Settings::open(folder / "settings.json", Dialect::strict, places);
  if (!settings) return fail(settings.error());

  Plan plan;
  edit_hooks(request.goal, *settings, hooks, is_claude_hook);
  if (auto shell = plan_claude_shell(request, folder / "paddock", *settings, plan); !shell)
    return fail(shell.error());
  const auto has_mod =
      plan_scripts(request.goal, claude_mod(request, folder / "skills" / "paddock"), "the mod", plan);
  if (!has_mod) return fail(has_mod.error());
  plan.can_judge = *has_mod && settings->document.get({"disableAllHooks"}) != true;
  plan.covers(os::has_room_for_marks() && settings->document.get({"disableAllHooks"}) != true,
              "other MCP servers");
  return plan_claude_server(request, plan).map([&] { return plan; });
}

}  // namespace paddock::setup
