#include "base/failure.hpp"
#include "setup/entries.hpp"
#include "setup/hosts.hpp"

namespace paddock::setup {

// Not by `gemini mcp add`, which writes the values of variables, secrets too, into the other servers'
// entries.
Result<Plan> plan_gemini(const Request& request) {
  // It expands variables in every string of its settings.
  if (const auto fit = request.check_path("Gemini CLI", {"$"}); !fit) return fail(fit.error());
  const Path servers{"mcpServers"};
  auto settings = Settings::open(folder_from("GEMINI_CLI_HOME", request.home) / ".gemini" / "settings.json",
                                 Dialect::comments, {{.path = servers}});
  if (!settings) return fail(settings.error());

  Plan plan;
  const ServerEntry server{.path = servers / "paddock",
                           .program = servers / "paddock" / "command",
                           .value = {{"command", request.paddock}, {"args", request.server_arguments}}};
  const Step step = step_for_server(request, find_server(settings->document.get(server.path)), plan);
  edit_server(request, *settings, step, server);
  settings->add_to(plan);
  return plan;
}

}  // namespace paddock::setup
