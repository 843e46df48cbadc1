#include "cli/spared.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "containment/lineage.hpp"
#include "ledger/record.hpp"
#include "os/process/ports.hpp"
#include "range/branch.hpp"

namespace paddock::cli {

json::Json row_for_program(os::Pid pid, const std::string& command, const os::ProcessTable& processes) {
  json::Json row{{"pid", pid},
                 {"label", command},
                 {"command", command},
                 {"processes", json::describe_tree(containment::describe(processes))}};
  if (const auto ports = os::listening_ports(processes); !ports.empty()) row["ports"] = ports;
  return row;
}

json::Json list_spared() {
  json::Json rows = json::Json::array();
  for (const auto& [record, members] : ledger::read_spared()) {
    const auto& [id, command] = record.spared.front();
    rows.push_back(row_for_program(id.pid, command, members));
    rows.back().update({{"state", "spared"},
                        {"owner", record.name.owner},
                        {"cwd", record.name.folder},
                        {"age_ms", os::since(record.held.since).count()}});
  }
  return rows;
}

std::optional<StoppedProcesses> stop_spared(std::int64_t pid) {
  for (const auto& [record, members] : ledger::read_spared()) {
    const auto named = std::ranges::find(members, pid, [](const auto& member) { return member.id.pid; });
    if (named == members.end()) continue;
    const bool is_whole = named->id == record.spared.front().id;
    return range::stop_branches(is_whole ? containment::ids(members) : std::vector{named->id},
                                os::process_table, agents_grace);
  }
  return std::nullopt;
}

}  // namespace paddock::cli
