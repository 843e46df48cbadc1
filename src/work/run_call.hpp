#pragma once

#include "base/call.hpp"
#include "work/job_read.hpp"
#include "work/registry.hpp"

namespace paddock::work {

/// Holds once the start is over, or has had its time. A start that fails within this is an error, and no job;
/// one that stalls holds up no caller for longer.
ConditionPtr start_had_its_time(const std::shared_ptr<RangeWork>& work, Duration wait);

/// Starts a command for an owner, waits, and decides whether it becomes a job.
class RunCall final : public Call<Result<JobReply>> {
 public:
  /// A `predecessor` is stopped first.
  RunCall(Registry& registry, std::shared_ptr<RangeWork> work, Result<range::Request> request,
          const RunOptions& options, Duration longest_wait, WorkPtr predecessor);

  Draft<Result<JobReply>> take() override;
  void abandon() override;

 private:
  void start() override;
  void succeed_predecessor();
  void launch();
  /// For a foreground command that should now be a job, while no slot is free.
  void run_on_without_slot();
  /// False if it needs a slot, and none is free.
  bool become_job_if_needed();
  void answer();

  Registry& registry_;
  std::shared_ptr<RangeWork> work_;
  Result<range::Request> request_;
  WorkPtr predecessor_;
  bool background_;
  bool awaits_early_failure_;
  JobRead read_;
  bool had_no_slot_ = false;
  os::Clock::time_point last_chance_;
  Result<void> started_;
  Result<void> slot_;
  Wait wait_;
  WaitEnd why_ = WaitEnd::finished;
};

}  // namespace paddock::work
