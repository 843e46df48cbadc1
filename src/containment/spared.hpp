#pragma once

#include <paddock/status.hpp>
#include <vector>

#include "agent/role.hpp"
#include "os/process/process.hpp"

namespace paddock::containment {

/// A spared program. Its descendants go with it.
struct SparedProgram {
  os::ProcessId id{};
  std::string command{};
  bool operator==(const SparedProgram&) const = default;
};

/// Those in one range that its end must leave alone.
class Spared {
 public:
  Spared() = default;
  Spared(Sparing rules, os::Pid leader) : rules_(std::move(rules)), leader_(leader) {}

  [[nodiscard]] bool has_rules() const { return rules_.any(); }
  /// Removes the spared from a snapshot of the range, and answers with those that were not known before.
  os::ProcessTable take_from(os::ProcessTable& members);
  /// Whether the last snapshot had any. No signal may then go to a whole group, which one of them may be in.
  [[nodiscard]] bool any() const { return !known_.empty(); }
  /// Those that still live.
  [[nodiscard]] std::vector<SparedProgram> programs() const;

 private:
  /// Whether it is an agent's updater, or the work of a person's hook.
  bool is_errand(const os::ProcessEntry& entry, const std::string& line, const os::ProcessTable& members);
  /// The roots, and all that may descend from them.
  [[nodiscard]] os::ProcessTable with_offspring(const os::ProcessTable& members,
                                                std::vector<os::ProcessId> roots) const;

  Sparing rules_;
  os::Pid leader_ = 0;
  std::vector<os::ProcessId> known_;
  std::vector<SparedProgram> programs_;
  /// The oldest service that an agent's windows share. It is seen too late to be marked, so whatever was born
  /// after it may be another window's work.
  std::optional<os::ProcessEntry> service_;
  std::optional<agent::Variables> before_;  ///< Our own, which the range began with.
};

}  // namespace paddock::containment
