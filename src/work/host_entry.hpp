#pragma once

#include "work/entry.hpp"

namespace paddock::work {

/// Work that the host runs itself. All that is known of it is the host's word.
class HostEntry final : public Entry {
 public:
  /// A stop that the host has not answered within `patience` is reported as unconfirmed.
  HostEntry(os::Loop& loop, std::string its_owner, std::string_view description, Duration patience,
            std::function<void(std::string, std::string)> on_stop);

  [[nodiscard]] const Lifecycle& lifecycle() const override { return lifecycle_; }
  [[nodiscard]] Deferred<Status> status() const override;
  void stop(StopCause cause, const std::string& reason) override;
  void note_persons_stop(PersonsStop extent) override { persons_stop_ = extent; }
  void shut_down(Duration grace) override;

  void add_output(std::string_view bytes);
  void settle(State state, const std::string& reason, const std::string& detail);

 private:
  void on_id() override { ask_host(); }
  /// A request names the job, so it waits for the id.
  void ask_host();

  Lifecycle lifecycle_;
  Duration patience_;
  std::function<void(std::string, std::string)> on_stop_;
  std::chrono::system_clock::time_point started_at_ = std::chrono::system_clock::now();
  os::Clock::time_point began_ = os::Clock::now();
  Duration wall_{};
  os::Timer overdue_;
  PersonsStop persons_stop_ = PersonsStop::none;
};

}  // namespace paddock::work
