#pragma once

#include "containment/evidence.hpp"
#include "containment/tracker.hpp"
#include "os/system/clock.hpp"

namespace paddock::containment {

/// Holds the leader's process group and session, and those that snapshots or other evidence tie to them.
/// The leader stays unreaped until the end, so that the group's id cannot pass to a stranger.
class ProcessGroupTracker final : public Tracker {
 public:
  explicit ProcessGroupTracker(const Plan& plan);

  void adopt(Leader leader) override;
  std::optional<LeaderEvent> collect() override;
  void ask(bool hang_up) override;
  void note_asked(const Asked::Filter& is_asked, Duration good_for) override;
  void signal_leader(os::Signal signal) override;
  void kill() override;
  bool prove_empty() override;
  [[nodiscard]] BlindSpot blind_spot() const override;
  Wakeup wakeup() override;
  [[nodiscard]] std::vector<os::ProcessId> remembered() const override { return seen_; }
  [[nodiscard]] std::vector<SparedProgram> spared() const override { return spared_.programs(); }
  Usage usage() override { return usage_; }

 private:
  /// The living members, without the spared.
  os::ProcessTable snapshot();
  bool awaits_evidence();
  void watch_for_forks(const std::vector<os::ProcessId>& known_before);
  /// `whole_group` also reaches those born since the snapshot.
  void signal_all(const os::ProcessTable& members, bool whole_group,
                  std::initializer_list<os::Signal> signals) const;

  Evidence evidence_;
  os::Pid leader_ = 0;
  os::Handle terminal_;
  os::Signal stop_signal_ = os::Signal::terminate;
  Spared spared_;
  Asked asked_;
  bool leader_exited_ = false;
  std::vector<os::ProcessId> seen_;
  os::Coverage coverage_ = os::Coverage::whole;  ///< Of the last snapshot.
  /// Since when snapshots have shown nobody, but have not been whole.
  std::optional<os::Clock::time_point> blind_since_;
  std::optional<os::Clock::time_point> evidence_due_;
  os::Handle watched_;
  Usage usage_;

  /// What the fork watch has been told of.
  enum class Watching {
    everyone,
    newcomers,  ///< Some only since the last snapshot, so they may have forked unheard.
    not_all,
  };
  std::unique_ptr<os::ForkWatch> forks_ = os::ForkWatch::open();
  Watching watching_ = Watching::newcomers;
  os::Clock::time_point rested_at_{};  ///< No fork leads to a snapshot before this.
};

}  // namespace paddock::containment
