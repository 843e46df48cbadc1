#pragma once

#include "containment/tracker.hpp"

namespace paddock::containment {

/// Holds the leader's process group and session, and the descendants that snapshots have shown.
/// The leader stays unreaped until the end, so that the group's id cannot pass to a stranger.
class ProcessGroupTracker final : public Tracker {
 public:
  void adopt(Leader leader) override;
  std::optional<LeaderEvent> collect() override;
  void ask(bool hang_up) override;
  void signal_leader(os::Signal signal) override;
  void kill() override;
  bool prove_empty() override;
  Wakeup wakeup() override;
  [[nodiscard]] std::vector<os::ProcessId> remembered() const override { return seen_; }
  [[nodiscard]] std::vector<SparedProgram> spared() const override { return spared_.programs(); }
  Usage usage() override { return usage_; }

 private:
  /// Without the spared.
  os::ProcessTable snapshot();
  void signal_all(std::initializer_list<os::Signal> signals);

  os::Pid leader_ = 0;
  os::Signal stop_signal_ = os::Signal::terminate;
  Spared spared_;
  bool leader_exited_ = false;
  std::vector<os::ProcessId> seen_;
  os::Handle watched_;
  Usage usage_;
};

}  // namespace paddock::containment
