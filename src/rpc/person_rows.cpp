#include "rpc/person_rows.hpp"

#include <algorithm>

#include "os/process/process.hpp"
#include "text/path.hpp"

namespace paddock::rpc {
namespace {

using json::Json;

Json with_origin(Json row, const std::string& owner, const std::filesystem::path& folder,
                 const Status& status) {
  const auto age = std::chrono::system_clock::now() - status.started_at;
  row["owner"] = owner;
  row["age_ms"] = std::max(std::chrono::duration_cast<Duration>(age), Duration(0)).count();
  if (!folder.empty()) row["cwd"] = text::from_path(folder);
  return row;
}

}  // namespace

Json row(const JobInfo& job) { return with_origin(json::describe(job), job.owner, job.cwd, job.status); }

Json row(const TerminalInfo& terminal) {
  // A shell moves about.
  const auto present = terminal.range.pid ? os::folder_of(*terminal.range.pid) : "";
  return with_origin(json::describe(terminal), terminal.owner, present.empty() ? terminal.cwd : present,
                     terminal.range);
}

Json tree(const std::vector<Process>& processes) {
  Json list = Json::array();
  for (const Process& process : processes) {
    list.push_back({{"pid", process.pid},
                    {"parent", process.parent},
                    {"command", process.command},
                    {"memory_bytes", process.memory_bytes},
                    {"cpu_ms", process.cpu.count()}});
  }
  return list;
}

}  // namespace paddock::rpc
