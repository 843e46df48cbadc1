#pragma once

// The one rule for what a command leaves running. The order gives its terms, and the keeper carries it out.

#include <optional>

#include "containment/range_view.hpp"
#include "os/process/traces.hpp"
#include "wire/wire.hpp"

namespace paddock::keeper {

/// Tells when those that have outlived the command count as leftovers.
class LeftoverClock {
 public:
  LeftoverClock() = default;
  explicit LeftoverClock(wire::LeftoverRule rule) : rule_(rule) {}

  [[nodiscard]] wire::LeftoverRule::Fate fate() const { return rule_.fate; }
  void on_exit();
  /// One that has been held up by a slow reader gets its time anew, within a bound.
  void on_output_held(bool held);
  [[nodiscard]] std::optional<Duration> due_in() const;
  /// True once, when the time has come.
  bool strikes();
  /// Has it strike again shortly. False if the time for finishing the output is over.
  bool put_off();

 private:
  wire::LeftoverRule rule_;
  std::optional<os::Clock::time_point> due_at_;
  os::Clock::time_point latest_;
  os::Clock::time_point exited_at_;
};

/// Tells a process that is finishing the command's output, like the `tee` in `> >(tee log)`, from a daemon.
class Finishers {
 public:
  Finishers() = default;
  /// `input` names the command's own standard input, as `os::stream_name` does.
  Finishers(os::Pid leader, std::string input) : leader_(leader), input_(std::move(input)) {}

  bool are_among(const os::ProcessTable& members);
  /// Those that have caught up with a daemon, and may hold output back until it has closed their pipe.
  [[nodiscard]] std::vector<os::ProcessId> filters_among(const os::ProcessTable& members) const;

 private:
  /// Nothing for a process that cannot be finishing anything by its input.
  [[nodiscard]] std::optional<os::PipeState> input_of(const os::ProcessEntry& process) const;
  [[nodiscard]] bool is_in_session(const os::ProcessEntry& process) const;
  [[nodiscard]] bool is_finishing(const os::ProcessEntry& process, const os::ProcessTable& members) const;

  os::Pid leader_ = 0;
  std::string input_;
  std::vector<os::ProcessId> at_end_of_input_;  ///< One may close its input before it has written all.
};

/// With their command lines, unless reading those takes long.
std::vector<Process> name_leftovers(const os::ProcessTable& members);

}  // namespace paddock::keeper
