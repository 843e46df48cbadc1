#pragma once

#include "range/live_range.hpp"
#include "work/entry.hpp"
#include "work/listening.hpp"

namespace paddock::work {

/// Work that runs in a range.
class RangeEntry : public Entry {
 public:
  RangeEntry(range::Context& context, Kind its_kind, std::string its_owner, std::string_view description);

  [[nodiscard]] range::LiveRange& range() const { return *range_; }

  [[nodiscard]] const Lifecycle& lifecycle() const override { return range_->lifecycle(); }
  [[nodiscard]] Deferred<Status> status() const override;
  [[nodiscard]] Deferred<std::vector<Process>> processes() const override { return range_->processes(); }
  [[nodiscard]] std::optional<Error> start_error() const override { return range_->start_error(); }
  [[nodiscard]] bool claims(const os::ProcessEntry& orphan) const override { return range_->claims(orphan); }
  [[nodiscard]] bool has_exited() const override { return range_->has_exited(); }

  ConditionPtr listens_on(std::uint16_t port) override {
    port_awaited_ = true;
    return listening(range_->context(), [range = range_] { return range->members(); }, port);
  }

  void stop(StopCause cause, const std::string& reason) override { range_->stop(cause, reason); }
  void note_persons_stop(PersonsStop extent) override { range_->note_persons_stop(extent); }
  void shut_down(Duration grace) override { range_->stop(StopCause::shutdown, {}, grace); }
  void abandon() override { range_->abandon(); }

 protected:
  virtual void on_output(Stream stream, std::string_view bytes) = 0;
  /// Comes before `changed` tells of it.
  virtual void on_range_changed() {}
  virtual void on_suspend(int /*signal*/) {}
  void hold_output(bool held) override { range_->pause_output(held); }

 private:
  void on_id() override { publish(); }
  void publish();

  std::shared_ptr<range::LiveRange> range_;
  os::Clock::time_point made_at_ = os::Clock::now();
  bool port_awaited_ = false;
};

/// The start has succeeded or failed, or cannot be called off.
ConditionPtr launched(const std::shared_ptr<RangeEntry>& entry);

/// An owner's command, with its output cleaned for a model.
class CommandEntry final : public RangeEntry {
 public:
  CommandEntry(range::Context& context, std::string its_owner, std::string_view description);

  [[nodiscard]] bool lingering() const override;

 private:
  void on_output(Stream /*stream*/, std::string_view bytes) override { append(bytes); }
  void on_range_changed() override;

  os::Timer after_exit_;
  bool exit_seen_ = false;
};

}  // namespace paddock::work
