#include <cstdint>
#include <map>

#include "cli/commands.hpp"
#include "cli/rows.hpp"
#include "cli/spared.hpp"
#include "control/client.hpp"
#include "os/host/console.hpp"
#include "text/strings.hpp"

namespace paddock::cli {

namespace {

int tell(const json::Json& gone, const json::Json& remaining) {
  for (const auto& process : gone) os::console::write("stopped " + rows::process(process) + "\n");
  for (const auto& process : remaining) say("could not confirm the end of " + rows::process(process));
  return remaining.empty() ? 0 : request_failed;
}

/// Ranges nest, and the process belongs to the innermost, whose owner must learn of the stop. That one is the
/// smallest.
int stop_process(std::int64_t pid, std::optional<std::int64_t> only_server) {
  std::multimap<std::size_t, control::Client> holders;
  std::vector<Error> failures = control::Client::for_each([&](control::Client& server) {
    if (only_server.value_or(server.pid()) != server.pid()) return;
    const auto reply = server.ask("find_process", {{"pid", pid}});
    const std::size_t size = reply ? reply->at("range_size").get<std::size_t>() : SIZE_MAX;
    if (size != 0) holders.emplace(size, std::move(server));
  });
  bool cut_off = false;
  for (auto& [size, server] : holders) {
    const auto reply = server.ask("stop_process", {{"pid", pid}}, std::nullopt);
    cut_off = cut_off || (!reply && server.has_ended());
    if (!reply) failures.push_back(reply.error());
    if (!reply || reply->at("has") != true) continue;
    return tell(reply->at("gone"), reply->at("remaining"));
  }
  if (const auto stopped = only_server ? std::nullopt : stop_spared(pid))
    return tell(json::describe(stopped->gone), json::describe(stopped->remaining));
  if (cut_off) {
    say("a server ended before it answered, so what became of process " + std::to_string(pid) +
        " is not known");
    return request_failed;
  }
  say("no range of yours has a process " + std::to_string(pid) + ", so nothing was stopped. " +
      (failures.empty() ? "'paddock ps' shows what there is" : "But " + failures[0].message));
  return request_failed;
}

Result<json::Json> stop_work(const Target& target) {
  return control::Client::find_holder(target.id, target.server).and_then([&](control::Client&& server) {
    return server.ask("stop", {{"id", target.id}}, std::nullopt);
  });
}

}  // namespace

int execute(const Stop& options) {
  if (const auto pid = text::to_number<std::uint32_t>(options.target.id))
    return stop_process(*pid, options.target.server);
  const auto stopped = stop_work(options.target);
  if (!stopped) return give_up(stopped.error());
  os::console::write(rows::outcome(*stopped) + "\n");
  return rows::is_gone(*stopped) ? 0 : request_failed;
}

}  // namespace paddock::cli
