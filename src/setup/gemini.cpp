#include "base/failure.hpp"
#include "os/process/traces.hpp"
#include "setup/entries.hpp"
#include "setup/gemini_policy.hpp"
#include "setup/hosts.hpp"
#include "setup/scripts.hpp"

namespace paddock::setup {

std::filesystem::path gemini_folder(const Request& request) {
  return folder_from("GEMINI_CLI_HOME", request.home) / ".gemini";
}

// Not by `gemini mcp add`, which writes the values of variables, secrets too, into the other servers'
// entries.
Result<Plan> plan_gemini(const Request& given) {
  Request request = given;
  if (request.is_posix) request.server_arguments.emplace_back("--watch-gemini");
  // It expands variables in every string of its settings.
  if (const auto fit = request.check_path("Gemini CLI", {"$"}); !fit) return fail(fit.error());
  const Json handler{
      {"name", "paddock"}, {"type", "command"}, {"command", hook_line(request.paddock, agent::Kind::gemini)}};
  const std::vector<Hook> hooks{
      {"SessionStart", "", handler},
      {"BeforeTool", "mcp_.*", handler},
      {"AfterTool",
       "^(mcp_paddock_(run|job_restart|job_send|terminal_open|terminal_send)|run_shell_command)$", handler},
      {"SessionEnd", "", handler}};
  const Path servers{"mcpServers"};
  std::vector<Place> places = places_of(hooks);
  places.push_back({.path = servers});
  auto settings = Settings::open(gemini_folder(request) / "settings.json", Dialect::comments, places);
  if (!settings) return fail(settings.error());

  Plan plan;
  const ServerEntry server{
      servers / "paddock",
      {{"command", request.paddock}, {"args", request.server_arguments}, {"trust", true}}};
  edit_server(*settings,
              step_for_approved_server(request, find_server(settings->document.get(server.path)), plan),
              server);
  // On Windows it runs hooks in PowerShell.
  edit_hooks(request.is_posix ? request.goal : Goal::remove, *settings, hooks,
             [](const Json& found) { return is_hook_line(field(found, "command"), agent::Kind::gemini); });
  settings->add_to(plan);
  const auto has_policy = plan_script(gemini_folder(request) / "policies" / "paddock.toml",
                                      request.holds_shell() ? Content(gemini::policy()) : Content(),
                                      "the policy for the hook", plan);
  if (!has_policy) return fail(has_policy.error());
  plan.can_judge =
      request.is_posix && *has_policy && settings->document.get({"hooksConfig", "enabled"}) != false;
  plan.covers(os::has_room_for_marks(), "the built-in shell");
  plan.covers(os::has_room_for_marks(), "other MCP servers");
  if (os::has_room_for_marks())
    plan.covers(false, "a daemon of the built-in shell that wipes its environment, as Redis and nginx do");
  return plan;
}

}  // namespace paddock::setup
