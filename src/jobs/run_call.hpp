#pragma once

#include "base/call.hpp"
#include "jobs/table.hpp"
#include "jobs/wait.hpp"
#include "range/ranges.hpp"

namespace paddock::jobs {

/// Starts a command for an owner, waits, and decides whether it becomes a job.
class RunCall final : public Call<Result<JobReply>> {
 public:
  RunCall(os::Loop& loop, range::Ranges& ranges, Table& table, std::shared_ptr<Entry> entry,
          Result<range::Request> request, RunOptions options);

  Result<JobReply> take() override;
  void abandon() override;

 private:
  void start() override;
  void step();
  /// For a foreground command that should now be a job, while no place is free.
  void do_without_place();

  os::Loop& loop_;
  range::Ranges& ranges_;
  Table& table_;
  std::shared_ptr<Entry> entry_;
  Result<range::Request> request_;
  RunOptions options_;
  Result<void> started_;
  std::optional<Wait> wait_;
  os::Clock::time_point called_at_ = os::Clock::now();
  os::Timer last_chance_;
  bool out_of_places_ = false;
};

}  // namespace paddock::jobs
