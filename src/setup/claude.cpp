#include "base/failure.hpp"
#include "os/host/host.hpp"
#include "setup/entries.hpp"
#include "setup/hosts.hpp"

namespace paddock::setup {
namespace {

constexpr const char* prefix_variable = "CLAUDE_CODE_SHELL_PREFIX";

Json claude_hook_arguments() { return Json::array({"hook", "claude"}); }

std::vector<Hook> claude_hooks(const Request& request) {
  // With `args` a hook is started directly: it needs no quoting, and does not go through the prefix.
  const Json handler{{"type", "command"}, {"command", request.paddock}, {"args", claude_hook_arguments()}};
  Json waking = handler;
  waking["asyncRewake"] = true;
  waking["timeout"] = 7 * 24 * 60 * 60;  // It lasts as long as the job.
  Json ending = handler;
  ending["timeout"] = 10;  // More than a stop's grace period.
  return {{"PreToolUse", "mcp__paddock__.*", handler},
          {"PostToolUse", "mcp__paddock__run", waking},
          {"SessionEnd", "", ending}};
}

bool is_claude_hook(const Json& handler) {
  return names_program(field(handler, "command"), "paddock") &&
         field(handler, "args") == claude_hook_arguments();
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

Result<Plan> plan_claude(const Request& request) {
  // It expands the first in a server's command, and takes the second for the start of the prefix's options.
  if (const auto fit = request.check_path("Claude Code", {"${", " -"}); !fit) return fail(fit.error());
  const std::vector<Hook> hooks = claude_hooks(request);
  std::vector<Place> places = places_of(hooks);
  places.push_back({.path = {"env"}});
  const std::filesystem::path folder = folder_from("CLAUDE_CONFIG_DIR", request.home / ".claude");
  auto settings = Settings::open(folder / "settings.json", Dialect::strict, places);
  if (!settings) return fail(settings.error());

  Plan plan;
  const Path prefix = Path{"env"} / prefix_variable;
  const auto inherited = os::variable(prefix_variable);
  if (request.goal == Goal::connect && inherited && !names_program(*inherited, "paddock-shell") &&
      !settings->document.has(prefix)) {
    plan.notes.push_back("Your own " + std::string(prefix_variable) + ", " + *inherited +
                         " in the environment, is left in force. To contain the built-in shell, unset it and "
                         "run setup again.");
  } else {
    edit_shell(request, *settings, prefix, plan);
  }
  edit_hooks(request.goal, *settings, hooks, is_claude_hook);
  settings->add_to(plan);
  return plan_claude_server(request, plan).map([&] { return plan; });
}

}  // namespace paddock::setup
