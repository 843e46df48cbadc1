#include "cli/commands.hpp"
#include "cli/rows.hpp"
#include "control/client.hpp"
#include "os/host/console.hpp"
#include "text/strings.hpp"

namespace paddock::cli {

namespace {

int stop_process(std::int64_t pid, std::optional<std::int64_t> only_server) {
  auto found = control::Client::find();
  if (!found) return give_up(found.error());
  for (control::Client& server : found->servers) {
    if (only_server.value_or(server.pid()) != server.pid()) continue;
    const auto reply = server.ask("stop_process", {{"pid", pid}}, std::nullopt);
    if (!reply) found->failures.push_back(reply.error());
    if (!reply || reply->at("has") != true) continue;
    for (const auto& process : reply->at("gone"))
      os::console::write("stopped " + rows::process(process) + "\n");
    for (const auto& process : reply->at("remaining"))
      say("could not confirm the end of " + rows::process(process));
    return reply->at("remaining").empty() ? 0 : request_failed;
  }
  say("no range of yours has a process " + std::to_string(pid) + ", so nothing was stopped. " +
      (found->failures.empty() ? "'paddock ps' shows what there is" : "But " + found->failures[0].message));
  return request_failed;
}

}  // namespace

int execute(const Stop& options) {
  if (const auto pid = text::to_number<std::uint32_t>(options.target.id))
    return stop_process(*pid, options.target.server);
  const auto stopped = control::Client::find_holder(options.target.id, options.target.server)
                           .and_then([&](control::Client&& server) {
                             return server.ask("stop", {{"id", options.target.id}}, std::nullopt);
                           });
  if (!stopped) return give_up(stopped.error());
  os::console::write(rows::outcome(*stopped) + "\n");
  return rows::is_gone(*stopped) ? 0 : request_failed;
}

}  // namespace paddock::cli
