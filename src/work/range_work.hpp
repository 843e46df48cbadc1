#pragma once

#include "range/live_range.hpp"
#include "work/work.hpp"

namespace paddock::work {

/// Work that runs in a range of this runtime's. Unless a subclass takes its output, that goes into the log.
class RangeWork : public Work {
 public:
  RangeWork(range::Context& its_context, Kind its_kind, std::string its_owner, std::string_view description);

  [[nodiscard]] range::LiveRange& range() const { return *range_; }
  /// Throws as `LiveRange::launch` does.
  void launch(range::Request request);

  [[nodiscard]] const Lifecycle& lifecycle() const override { return range_->lifecycle(); }
  [[nodiscard]] Status status() const override { return range_->status(); }
  [[nodiscard]] range::Scan members() const override { return range_->members(); }
  [[nodiscard]] std::optional<Error> start_error() const override { return range_->start_error(); }
  [[nodiscard]] bool claims(const os::ProcessEntry& orphan) const override { return range_->claims(orphan); }
  [[nodiscard]] bool has_exited() const override { return range_->has_exited(); }
  [[nodiscard]] bool lingering() const override { return range_->lingering(); }

  void note_persons_stop(PersonsStop extent) override { range_->note_persons_stop(extent); }
  Result<void> signal_command(int signal) override { return range_->signal(signal); }
  Result<range::Input*> input() override { return &range_->input(); }
  Result<void> hand_over() override;
  void shut_down() override { range_->stop(StopCause::shutdown); }
  void abandon() override { range_->abandon(); }

 protected:
  void request_stop(const wire::Stopping& stop) override {
    range_->stop(stop.cause, stop.reason, stop.grace);
  }
  virtual void on_output(Stream /*stream*/, std::string_view bytes) { append(bytes); }
  /// Comes before `changed` tells of it.
  virtual void on_range_changed();
  void hold_output(bool held) override { range_->pause_output(held); }

 private:
  void on_id() override { range_->publish(name()); }
  [[nodiscard]] wire::Name name() const;

  std::shared_ptr<range::LiveRange> range_;
};

/// The start has succeeded or failed, or cannot be called off.
ConditionPtr launched(const std::shared_ptr<RangeWork>& work);

}  // namespace paddock::work
