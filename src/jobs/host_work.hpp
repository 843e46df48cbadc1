#pragma once

#include "jobs/entry.hpp"
#include "os/loop/loop.hpp"

namespace paddock::jobs {

/// Work that the host runs itself. All that is known of it is the host's word.
class HostWork final : public Work {
 public:
  /// A stop that the host has not answered within `patience` is reported as unconfirmed.
  HostWork(os::Loop& loop, Entry& entry, Duration patience,
           std::function<void(std::string, std::string)> on_stop);

  /// The entry's work, or null if it has settled or is not the host's.
  static HostWork* of(const Entry& entry) { return dynamic_cast<HostWork*>(entry.work()); }

  [[nodiscard]] const Status& facts() const override { return status_; }
  [[nodiscard]] Status status() const override;
  void stop(const std::string& reason) override;
  /// Destroys this.
  void settle(State state, const std::string& reason, const std::string& detail);

 private:
  Entry& entry_;
  Duration patience_;
  std::function<void(std::string, std::string)> on_stop_;
  Status status_{.started_at = std::chrono::system_clock::now()};
  os::Clock::time_point started_at_ = os::Clock::now();
  os::Timer overdue_;
};

}  // namespace paddock::jobs
