#pragma once

#include "jobs/entry.hpp"
#include "range/ranges.hpp"

namespace paddock::jobs {

/// A command in a range, as a job's work.
class CommandWork final : public Work {
 public:
  /// Attaches the work to `entry`.
  static Result<void> start(os::Loop& loop, range::Ranges& ranges, Result<range::Request> request,
                            Entry& entry);
  CommandWork(os::Loop& loop, std::shared_ptr<range::LiveRange> range, Entry& entry);

  [[nodiscard]] const Status& facts() const override { return range_->facts(); }
  [[nodiscard]] Status status() const override { return range_->status(); }
  void stop(const std::string& reason) override { range_->stop(reason); }
  [[nodiscard]] bool starting() const override { return range_->starting(); }
  [[nodiscard]] std::optional<Error> start_error() const override { return range_->start_error(); }
  [[nodiscard]] bool lingering() const override { return lingering_ && facts().state == State::running; }
  [[nodiscard]] std::vector<Process> processes() const override { return range_->processes(); }

 private:
  void on_range_changed();

  std::shared_ptr<range::LiveRange> range_;
  Entry& entry_;
  Notifier::Subscription subscription_;
  os::Timer after_exit_;
  bool lingering_ = false;
};

}  // namespace paddock::jobs
