#include <map>

#include "base/failure.hpp"
#include "cli/commands.hpp"
#include "cli/rows.hpp"
#include "cli/unattended.hpp"
#include "os/host/console.hpp"
#include "os/process/process.hpp"
#include "text/strings.hpp"

namespace paddock::cli {

namespace {

/// Ranges nest, and the process belongs to the innermost, whose owner must learn of the stop. The server of
/// that one is the youngest.
int stop_process(std::int64_t pid, std::optional<std::int64_t> only_server) {
  std::multimap<std::uint64_t, control::Client, std::greater<>> holders;
  std::vector<Error> failures = control::Client::for_each([&](control::Client& server) {
    if (only_server.value_or(server.pid()) != server.pid()) return;
    if (const auto reply = server.ask("has_process", {{"pid", pid}}); reply && reply->at("has") != true)
      return;
    const std::uint64_t start = os::inspect(server.pid()).value_or(os::ProcessEntry()).id.start;
    holders.emplace(start, std::move(server));
  });
  bool cut_off = false;
  for (auto& [start, server] : holders) {
    const auto reply = server.ask("stop_process", {{"pid", pid}}, std::nullopt);
    cut_off = cut_off || (!reply && server.has_ended());
    if (!reply) failures.push_back(reply.error());
    if (!reply || reply->at("has") != true) continue;
    for (const auto& process : reply->at("gone"))
      os::console::write("stopped " + rows::process(process) + "\n");
    for (const auto& process : reply->at("remaining"))
      say("could not confirm the end of " + rows::process(process));
    return reply->at("remaining").empty() ? 0 : request_failed;
  }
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
  const auto is_meant = [&](std::int64_t server) { return target.server.value_or(server) == server; };
  bool is_attended = false;
  auto unattended = Unattended::beside(
      [&](control::Client& server) { is_attended = is_attended || is_meant(server.pid()); }, target.id);
  std::erase_if(unattended.records, [&](const auto& record) { return !is_meant(record.held.host.pid); });
  if (!target.id.empty() && !unattended.records.empty()) {
    if (is_attended || unattended.records.size() > 1) {
      return fail(ErrorCode::refused, "several servers have a " + target.id +
                                          ". Choose with --server one that 'paddock ps --json' shows");
    }
    if (const auto ends = unattended.stop(StopCause::request); !ends.empty()) return ends.front();
  }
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
