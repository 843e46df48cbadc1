#include <algorithm>

#include "keeper/script_signal.hpp"
#include "os/process/signal_posix.hpp"

namespace paddock::keeper {
namespace {

bool is_in(std::uint32_t signals, int signal) {
  return signal >= 1 && signal <= 31 && ((signals >> (signal - 1)) & 1U) != 0;
}

/// Of a pipeline, the first. A shell has what it starts in the background ignore the two keys.
const os::ProcessEntry* foreground_child(const os::ProcessTable& table, os::Pid shell) {
  const os::ProcessEntry* first = nullptr;
  for (const os::ProcessEntry& entry : table) {
    if (entry.parent != shell || entry.zombie ||
        (is_in(entry.ignored, SIGINT) && is_in(entry.ignored, SIGQUIT)))
      continue;
    if (first == nullptr ||
        std::pair(entry.id.start, entry.id.pid) < std::pair(first->id.start, first->id.pid))
      first = &entry;
  }
  return first;
}

}  // namespace

SignalRoute route_through_shell(os::Pid leader, const std::filesystem::path& shell, os::Signal signal) {
  const int number = os::signal_number(signal);
  const auto first = os::inspect(leader);
  if (!first) return {};
  const os::ProcessTable below = os::descendants(first->id);
  std::vector<os::ProcessId> chain{first->id};
  for (const os::ProcessEntry* last = &*first;;) {
    std::error_code unknown;
    if (!std::filesystem::equivalent(os::program_of(last->id.pid), shell, unknown)) break;
    // A script's own trap comes first. But every shell catches INT, and waits to see what its child does of
    // it.
    if (number != SIGINT && (is_in(last->caught, number) || is_in(last->ignored, number))) break;
    last = foreground_child(below, last->id.pid);
    if (last == nullptr) break;
    chain.push_back(last->id);
  }
  const bool ends_script = number == SIGINT || number == SIGTERM || number == SIGKILL;
  if (ends_script || chain.size() == 1) return {.others = {chain.begin() + 1, chain.end()}};
  return {.to_leader = false, .others = {chain.back()}};
}

}  // namespace paddock::keeper
