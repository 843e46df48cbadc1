#include "os/process/process.hpp"

#include <algorithm>
#include <map>

#include "text/strings.hpp"

namespace paddock::os {

// Start times on macOS are by the wall clock, which can be set back.
bool is_older(const ProcessEntry& one, const ProcessEntry& other) {
  if (one.birth.serial != 0 && other.birth.serial != 0) return one.birth.serial < other.birth.serial;
  return one.id.start < other.id.start;
}

ProcessTable with_descendants(const ProcessTable& table,
                              const std::function<bool(const ProcessEntry&)>& is_root) {
  ProcessTable found;
  std::multimap<Pid, const ProcessEntry*> unclaimed;
  for (const auto& entry : table) {
    if (is_root(entry)) {
      found.push_back(entry);
    } else {
      unclaimed.emplace(entry.parent, &entry);
    }
  }
  for (std::size_t next = 0; next < found.size(); ++next) {
    const auto [first, last] = unclaimed.equal_range(found[next].id.pid);
    for (auto child = first; child != last; ++child) {
      // One that is older than its "parent" belongs to an earlier holder of that pid.
      if (!is_older(*child->second, found[next])) found.push_back(*child->second);
    }
    unclaimed.erase(first, last);
  }
  return found;
}

std::optional<ProcessEntry> find_ancestor(const std::function<bool(const ProcessEntry&, int)>& is_wanted) {
  constexpr int farthest = 256;  // Reused pids could make a loop.
  auto child = inspect(own_pid());
  for (int distance = 1; child && distance <= farthest; ++distance) {
    auto parent = inspect(child->parent);
    if (!parent || is_older(*child, *parent)) break;
    if (is_wanted(*parent, distance)) return parent;
    child = std::move(parent);
  }
  return std::nullopt;
}

std::optional<ProcessEntry> own_parent() {
  return find_ancestor([](const ProcessEntry& /*ancestor*/, int /*distance*/) { return true; });
}

std::vector<std::string> arguments_of(Pid pid, std::size_t most_bytes) {
  const std::string block = argument_block(pid, most_bytes);
  const auto words = text::split(block, '\0');
  return {words.begin(), words.end()};
}

std::string command_line(Pid pid, std::size_t most_bytes) {
  std::string line = argument_block(pid, most_bytes);
  std::ranges::replace(line, '\0', ' ');
  return std::string(text::trim(line));
}

bool is_alive(const ProcessId& process) {
  const auto entry = inspect(process.pid);
  return entry && entry->id == process && !entry->zombie;
}

bool exists(const ProcessId& process) {
  const auto entry = inspect(process.pid);
  return entry && entry->id == process;
}

}  // namespace paddock::os
