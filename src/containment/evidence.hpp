#pragma once

#include <string>
#include <vector>

#include "os/process/traces.hpp"

namespace paddock::containment {

/// Random, and never 0.
std::uint64_t make_token();
/// Adds a range's token to the environment of its command. The tokens of the ranges around it stay.
std::vector<std::string> with_token(std::vector<std::string> environment, std::uint64_t token);
/// Those that `os::first_environment` holds, the outermost first.
std::vector<std::uint64_t> tokens_in(std::string_view environment);

/// Finds the members of a `process-group` range, those too that have left its group and lost their parent.
/// Nobody is taken on suspicion: a name, a folder or a time of birth is no evidence. POSIX only.
class Evidence {
 public:
  Evidence(const os::ProcessId& keeper, std::uint64_t token);

  /// A descriptor of ours for the range's output pipe or terminal. It must stay open, which also keeps its
  /// name from a stranger's.
  void add_output(os::Native descriptor) { outputs_.push_back(descriptor); }

  /// The members now, zombies too: the group and session `group`, those `seen` before, those that the
  /// evidence points to, and all below these.
  os::Snapshot find_members(os::Pid group, const std::vector<os::ProcessId>& seen) {
    return members_in(os::take_snapshot(group), group, seen);
  }
  os::Snapshot members_in(os::Snapshot snapshot, os::Pid group, const std::vector<os::ProcessId>& seen);
  /// The last search met an orphan in the middle of an exec, which may yet show the token.
  [[nodiscard]] bool is_incomplete() const { return incomplete_; }

 private:
  bool implicates(const os::ProcessEntry& entry);
  bool has_traces(os::Pid pid);
  [[nodiscard]] bool was_born_of_a_member(const os::Birth& birth) const;
  [[nodiscard]] bool writes_to_our_output(os::Pid pid) const;

  os::ProcessEntry keeper_;
  std::uint64_t token_;
  std::vector<os::Native> outputs_;
  /// The members in the last two whole snapshots. A child that was born as one was read shows in the next.
  std::vector<os::Birth> recent_;
  std::vector<os::Birth> earlier_;
  bool incomplete_ = false;
};

}  // namespace paddock::containment
