#include "cli/survey.hpp"

#include <map>

#include "base/failure.hpp"
#include "cli/rows.hpp"
#include "cli/spared.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::cli {
namespace {

using json::Json;

/// Adds the process tree, and what it uses now. A command without an id comes with its tree.
void measure(control::Client& server, Json& work) {
  if (rows::is_gone(work)) return;
  if (rows::has_id(work)) {
    const auto reply = server.ask("processes", {{"id", rows::id(work)}});
    if (!reply || reply->at("processes").empty()) return;
    work["processes"] = reply->at("processes");
  }
  add_up_processes(work);
}

}  // namespace

void add_up_processes(Json& row) {
  if (!row.contains("processes")) return;
  std::uint64_t memory = 0;
  std::uint64_t cpu = 0;
  for (Json& process : row["processes"]) {
    if (const auto share = os::own_share_of_memory(process["pid"])) process["memory_bytes"] = *share;
    memory += process["memory_bytes"].get<std::uint64_t>();
    cpu += process["cpu_ms"].get<std::uint64_t>();
  }
  row.update({{"memory_bytes", memory}, {"cpu_ms", cpu}});
}

Survey::Survey(Depth depth) {
  if (depth == Depth::none) return;
  std::map<std::int64_t, std::vector<std::pair<std::string, Json>>> by_server;
  const auto unanswered = control::Client::for_each([&](control::Client& server) {
    const auto listed = server.ask("list", {});
    if (!listed && !server.has_ended()) failures.push_back(listed.error());
    if (!listed) return;
    for (const char* kind : {"jobs", "commands", "terminals"}) {
      for (Json work : listed->at(kind)) {
        work["server"] = server.pid();
        if (depth == Depth::with_processes) measure(server, work);
        by_server[server.pid()].emplace_back(kind, std::move(work));
      }
    }
  });
  failures.insert(failures.end(), unanswered.begin(), unanswered.end());
  for (auto& [server, found] : by_server) {
    for (auto& [kind, work] : found) all[kind].push_back(std::move(work));
  }
  for (Json& spared : list_spared()) {
    if (depth == Depth::with_processes) add_up_processes(spared);
    all["spared"].push_back(std::move(spared));
  }
}

std::vector<Json> Survey::rows() const {
  std::vector<Json> found;
  for (const Json& kind : all) found.insert(found.end(), kind.begin(), kind.end());
  return found;
}

Result<Json> Survey::row_called(const Target& target) const {
  const auto port =
      target.id.starts_with(':') ? text::to_number<std::uint16_t>(target.id.substr(1)) : std::nullopt;
  std::vector<Json> found = rows();
  std::erase_if(found, [&](const Json& row) {
    const auto ports = row.value("ports", std::vector<std::uint16_t>());
    const bool fits =
        port ? std::ranges::count(ports, *port) != 0 : row.value("label", "") == text::one_line(target.id);
    return !fits || rows::is_gone(row) ||
           (target.server && row.value("server", std::int64_t{0}) != *target.server);
  });
  // The agent that is around it has the port too.
  if (port && found.size() > 1)
    std::erase_if(found, [](const Json& row) { return rows::id(row).starts_with("wrap-"); });
  if (found.size() == 1 && !(port && rows::id(found[0]).starts_with("wrap-"))) return found.front();
  std::vector<std::string> ids;
  ids.reserve(found.size());
  for (const Json& row : found) ids.push_back(rows::id(row));
  const std::string word = "'" + text::one_line(target.id) + "'";
  if (found.size() == 1)
    return fail(ErrorCode::refused,
                word + " is a process within " + ids[0] + ". 'paddock ps --tree' shows its pid");
  if (!found.empty())
    return fail(ErrorCode::refused, word + " could mean " + text::join(ids, " or ") + ". Give the id");
  return fail(ErrorCode::unknown_id, "nothing of Paddock's listens on port " +
                                         std::to_string(port.value_or(0)) +
                                         ". 'paddock ps --orphans' shows what agents have left without it");
}

Result<control::Client> find_work(Target& target, control::Wanted wanted) {
  auto holder = control::Client::find_holder(target.id, target.server, wanted);
  if (holder || holder.error().code != ErrorCode::unknown_id || target.id.empty()) return holder;
  const auto row = Survey(Survey::Depth::rows).row_called(target);
  if (!row && (row.error().code != ErrorCode::unknown_id || target.id.starts_with(':')))
    return fail(row.error());
  if (!row || !rows::has_id(*row)) return holder;
  target = {rows::id(*row), row->at("server").get<std::int64_t>()};
  return control::Client::find_holder(target.id, target.server, wanted);
}

}  // namespace paddock::cli
