#pragma once

#include <paddock/status.hpp>
#include <vector>

#include "containment/belonging.hpp"

namespace paddock::containment {

/// A spared program. Its descendants go with it.
struct SparedProgram {
  os::ProcessId id{};
  std::string command{};
  bool operator==(const SparedProgram&) const = default;
};

/// Adds a name that the person has given, or for `none` takes away what is spared unasked.
void spare_also(Sparing& rules, std::string_view name);
/// With the names in `PADDOCK_SPARE`. Empty where nothing can be spared.
Sparing with_persons_names(Sparing rules);

/// Without a container engine's monitors and helpers, and all below them.
os::ProcessTable without_engines(os::ProcessTable members);

/// Those in one range that its end must leave alone.
class Spared {
 public:
  Spared() = default;
  /// `users` is the environment that the range began with.
  Spared(Sparing rules, os::Pid leader, agent::Variables users)
      : rules_(std::move(rules)), leader_(leader), users_(std::move(users)) {}

  /// Once that folder exists, the range has started containers. Without a daemon their monitors are in the
  /// range, and are the engine's to stop.
  void spare_engines_if_there_is(std::filesystem::path folder) { sign_of_engine_ = std::move(folder); }
  [[nodiscard]] bool has_rules() const { return rules_.any() || uses_engine(); }
  /// Removes the spared from a snapshot of the range, and answers with those that were not known before.
  os::ProcessTable take_from(os::ProcessTable& members);
  /// The command is being stopped. What the last snapshot showed below it is not spared for outliving it.
  void condemn_command() { condemned_ = commands_own_; }
  /// The killing begins, and must not be slowed by looks that can find no more.
  void close() {
    if (!any()) *this = {};
  }
  /// Whether the last snapshot had any. No signal may then go to a whole group, which one of them may be in.
  [[nodiscard]] bool any() const { return !known_.empty(); }
  /// Those that still live.
  [[nodiscard]] std::vector<SparedProgram> programs() const;

 private:
  [[nodiscard]] bool uses_engine() const;
  std::vector<Program> read_programs(const os::ProcessTable& members);
  /// Those that are spared in their own right.
  std::vector<SparedProgram> choose(const os::ProcessTable& members);
  /// Whether it is an agent's updater, or the work of a person's hook.
  [[nodiscard]] bool is_errand(const Program& program, const os::ProcessTable& members) const;
  /// The roots, and all that may descend from them.
  [[nodiscard]] os::ProcessTable with_offspring(const os::ProcessTable& members,
                                                std::vector<os::ProcessId> roots) const;

  Sparing rules_;
  std::filesystem::path sign_of_engine_;
  os::Pid leader_ = 0;
  agent::Variables users_;
  std::vector<os::ProcessId> known_;
  std::vector<os::ProcessId> engines_;  ///< Those of them that are an engine's, and go unnamed.
  std::vector<SparedProgram> programs_;
  std::vector<os::ProcessId> commands_own_;  ///< What had not left the command's tree at the last snapshot.
  std::vector<os::ProcessId> condemned_;
  /// The oldest service that an agent's windows share. It is seen too late to be marked, so whatever was born
  /// after it may be another window's work.
  std::optional<os::ProcessEntry> service_;
  bool has_met_stuck_process_ = false;
};

}  // namespace paddock::containment
