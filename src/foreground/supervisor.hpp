#pragma once

#include "base/notifier.hpp"
#include "foreground/group_witness.hpp"
#include "foreground/job_control.hpp"
#include "foreground/main_loop.hpp"
#include "range/live_range.hpp"

namespace paddock::foreground {

/// What `paddock run`, `paddock wrap` and `paddock-shell` have in common: one command on this process's own
/// streams and terminal, whose signals, suspension and end look to the caller like the command's own.
///
/// It needs no runtime and no second thread. Other programs find the range through the ledger.
class Supervisor {
 public:
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  virtual ~Supervisor() = default;

 protected:
  Supervisor(MainLoop::Role role, Duration grace, std::optional<Containment> containment);

  struct Terms {
    wire::Name name{};  ///< Its folder is filled in.
    wire::Grouping grouping = wire::Grouping::shared;
    wire::LeftoverRule leftovers{};
    /// How long the command runs before a `GroupWitness` is worth its cost.
    Duration time_unwitnessed{200};
  };
  /// Returns once the range is at rest, or with the reason that the command has not run.
  Result<Status> supervise(const Command& command, Terms terms);

  /// The range exists, and the command may still be starting.
  virtual void on_launch() {}
  virtual void on_start() {}
  /// Anything has changed in a range that has started.
  virtual void on_change() {}
  virtual void on_output(std::string_view /*bytes*/) {}
  /// TERM, HUP, or INT from a process.
  virtual void on_leave(int signal) = 0;
  virtual void on_typed_interrupt(int /*signal*/) {}

  /// Makes the range a job, with an id of that kind.
  void give_id(const std::string& kind);
  /// Stops the range when that process has ended, and the delay has passed.
  void tie_to(const os::ProcessId& process, const std::string& reason, Duration delay);
  void untie();
  void pass_on(int signal);
  /// Whether the command has got this signal too, as a member of our group. A stop then does not repeat it.
  /// Ask once for each that has come.
  bool has_reached_command(int signal);

  [[nodiscard]] range::LiveRange& range() { return *range_; }
  [[nodiscard]] os::Loop& loop() { return main_; }
  [[nodiscard]] const JobControl& job_control() const { return job_; }
  /// Why the containment is a weaker one. Empty if it is not.
  [[nodiscard]] const std::string& note() const { return note_; }
  /// Whether the person may have typed the signal that the command got.
  [[nodiscard]] bool may_have_typed() const { return may_have_typed_; }

 private:
  void on_range_changed();
  void on_started();
  void on_notice(Notice notice);
  void quit_if_done();
  Status give_up_on_range();

  MainLoop main_;
  JobControl job_;
  range::Defaults defaults_;
  range::Context context_;
  std::shared_ptr<range::LiveRange> range_;
  Notifier::Subscription keeper_gone_;
  Terms terms_;
  std::unique_ptr<os::Watch> tie_;
  os::Timer tie_due_;
  std::optional<GroupWitness> witness_;
  os::Timer witness_due_;
  os::Timer keeper_overdue_;
  std::string note_;
  /// Until the start is over: those that need the command's pid.
  std::optional<std::vector<Notice>> early_notices_{std::in_place};
  bool exit_seen_ = false;
  bool may_have_typed_ = false;
};

}  // namespace paddock::foreground
