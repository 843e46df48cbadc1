#include "os/process/process.hpp"

namespace paddock::os {

ProcessTable descendants(const ProcessId& root) {
  auto found = with_descendants(process_table(), [&](const ProcessEntry& entry) { return entry.id == root; });
  if (!found.empty()) found.erase(found.begin());
  return found;
}

// A start time is by the calendar, and there are no namespaces.
std::string pid_space() { return "all"; }

std::optional<std::uint64_t> own_share_of_memory(Pid /*pid*/) { return std::nullopt; }

bool is_this_users(Pid pid) { return !out_of_reach(pid); }

bool counts_pids_as_we_do(Pid /*pid*/) { return true; }

bool orphans_are_reaped() { return true; }

// Nothing here tells who it is.
Pid tracer_of(Pid /*pid*/) { return 0; }

}  // namespace paddock::os
