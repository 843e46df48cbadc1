#pragma once

#include "work/work.hpp"

namespace paddock::work {

/// Work that the host runs itself. All that is known of it is the host's word.
class HostWork final : public Work {
 public:
  /// A stop that the host has not answered within `patience` is reported as unconfirmed.
  HostWork(range::Context& its_context, std::string its_owner, std::string_view description,
           Duration patience, std::function<void(std::string, std::string)> on_stop);

  [[nodiscard]] const Lifecycle& lifecycle() const override { return lifecycle_; }
  [[nodiscard]] Status status() const override;
  void note_persons_stop(PersonsStop extent) override { persons_stop_ = extent; }
  Result<void> signal_command(int /*signal*/) override { return no_process(); }
  Result<range::Input*> input() override { return no_process(); }
  void shut_down() override;

  using Work::append;
  void settle(State state, const std::string& reason, const std::string& detail);

 private:
  void request_stop(const wire::Stopping& stop) override;
  void on_id() override { ask_host(); }
  /// A request names the job, so it waits for the id.
  void ask_host();
  [[nodiscard]] tl::unexpected<Error> no_process() const;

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
