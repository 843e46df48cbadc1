#include "containment/evidence.hpp"

#include <algorithm>

#include "containment/lineage.hpp"
#include "os/host/host.hpp"
#include "text/strings.hpp"

namespace paddock::containment {
namespace {

constexpr std::string_view tokens_entry = "PADDOCK_RANGES=";
constexpr os::Pid init = 1;

}  // namespace

std::vector<std::uint64_t> tokens_in(std::string_view environment) {
  std::vector<std::uint64_t> tokens;
  for (const std::string_view entry : text::split(environment, '\0')) {
    if (!entry.starts_with(tokens_entry)) continue;
    for (const std::string_view word : text::split(entry.substr(tokens_entry.size()), ':'))
      tokens.push_back(text::to_number<std::uint64_t>(word).value_or(0));
    break;
  }
  return tokens;
}

std::uint64_t make_token() { return std::max(std::stoull(os::random_token(), nullptr, 16), 1ULL); }

std::vector<std::string> with_token(std::vector<std::string> environment, std::uint64_t token) {
  const auto outer = std::ranges::find_if(
      environment, [](const std::string& entry) { return entry.starts_with(tokens_entry); });
  if (outer == environment.end()) {
    environment.push_back(std::string(tokens_entry) + std::to_string(token));
  } else {
    *outer += ":" + std::to_string(token);
  }
  return environment;
}

Evidence::Evidence(const os::ProcessId& keeper, std::uint64_t token) : keeper_{.id = keeper}, token_(token) {
  if (auto entry = os::inspect(keeper.pid); entry && entry->id == keeper) keeper_ = std::move(*entry);
}

os::Snapshot Evidence::members_in(os::Snapshot snapshot, os::Pid group,
                                  const std::vector<os::ProcessId>& seen) {
  os::ProcessTable& table = snapshot.table;
  const bool whole = snapshot.coverage == os::Coverage::whole;
  if (!whole) {
    for (const os::ProcessId& known : seen) {
      if (std::ranges::find(table, known, &os::ProcessEntry::id) != table.end()) continue;
      if (auto entry = os::inspect(known.pid); entry && entry->id == known)
        table.push_back(std::move(*entry));
    }
  }
  incomplete_ = false;
  std::vector<os::ProcessId> roots = ids(lineage(table, group, seen));
  for (const os::ProcessEntry& entry : table) {
    if (std::ranges::find(roots, entry.id) == roots.end() && implicates(entry)) roots.push_back(entry.id);
  }
  table = lineage(table, 0, roots);
  if (whole) {
    earlier_ = std::exchange(recent_, {});
    for (const os::ProcessEntry& member : table) recent_.push_back(member.birth);
  }
  return snapshot;
}

bool Evidence::implicates(const os::ProcessEntry& entry) {
  if (entry.zombie || entry.id == keeper_.id || os::is_older(entry, keeper_)) return false;
  if (was_born_of_a_member(entry.birth)) return true;
  const os::Pid pid = entry.id.pid;
  const os::Descent descent = os::descent_of(pid, {keeper_.id.pid, token_});
  // A service that is handed work may be handed the environment and the streams with it. But it stays the
  // parent of what it starts, so these two count only for an orphan.
  const bool is_traced = descent == os::Descent::possible && entry.parent == init && has_traces(pid);
  // Checked last: if the pid still means that process, the traces were its own.
  return (descent == os::Descent::proven || is_traced) && os::exists(entry.id);
}

bool Evidence::has_traces(os::Pid pid) {
  const auto environment = os::first_environment(pid);
  if (std::ranges::count(tokens_in(environment.value_or("")), token_) != 0 || writes_to_our_output(pid))
    return true;
  incomplete_ = incomplete_ || !environment;
  return false;
}

bool Evidence::was_born_of_a_member(const os::Birth& birth) const {
  const auto is_parent = [&](const os::Birth& member) {
    return (birth.parent_serial != 0 && birth.parent_serial == member.serial) ||
           (birth.parent_version != 0 && birth.parent_version == member.version);
  };
  return std::ranges::any_of(recent_, is_parent) || std::ranges::any_of(earlier_, is_parent);
}

// Only as a standard stream: a child of the host's can hold any of the host's descriptors by accident.
bool Evidence::writes_to_our_output(os::Pid pid) const {
  return std::ranges::any_of(outputs_, [&](os::Native output) {
    const std::string ours = os::stream_name(os::own_pid(), static_cast<int>(output));
    return !ours.empty() && (os::stream_name(pid, 1) == ours || os::stream_name(pid, 2) == ours);
  });
}

}  // namespace paddock::containment
