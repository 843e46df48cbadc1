#include "cli/commands.hpp"
#include "cli/rows.hpp"
#include "control/client.hpp"
#include "os/host/console.hpp"

namespace paddock::cli {

int execute(const Stop& options) {
  const auto stopped = control::Client::find_holder(options.target.id, options.target.server)
                           .and_then([&](control::Client&& server) {
                             return server.ask("stop", {{"id", options.target.id}}, std::nullopt);
                           });
  if (!stopped) return give_up(stopped.error());
  os::console::write(rows::outcome(*stopped) + "\n");
  return rows::is_gone(*stopped) ? 0 : request_failed;
}

}  // namespace paddock::cli
