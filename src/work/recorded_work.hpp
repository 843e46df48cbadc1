#pragma once

#include "ledger/record.hpp"
#include "ledger/spool.hpp"
#include "work/work.hpp"

namespace paddock::work {

/// Work that another program holds, such as what a chat's built-in shell has left. Its state comes from its
/// record, its output from its spool if it has one, and a stop goes to its keeper. Nothing announces a change
/// in those files, so they are read when the work is looked up, and polled only while a call waits on it.
class RecordedWork final : public Work {
 public:
  /// Who finds it. A server leaves it out of what it shows a person, who would otherwise see it twice.
  enum class ShownTo { its_owner, all };
  RecordedWork(range::Context& its_context, ledger::RecordFile file, ShownTo shown_to);

  [[nodiscard]] const ledger::Record& record() const { return record_; }
  [[nodiscard]] const Lifecycle& lifecycle() const override { return lifecycle_; }
  [[nodiscard]] Status status() const override;
  [[nodiscard]] range::Scan members() const override;
  [[nodiscard]] bool has_exited() const override { return record_.exit.has_value(); }
  void refresh() override;

  void note_persons_stop(PersonsStop extent) override { file_.tell_keeper(wire::Intervened{extent}); }
  Result<void> signal_command(int /*signal*/) override { return not_ours(); }
  Result<range::Input*> input() override { return not_ours(); }
  Result<void> hand_over() override;
  void shut_down() override {}  // It does not end with this runtime.
  void abandon() override;

 private:
  void request_stop(const wire::Stopping& stop) override;
  void poll();
  void take_output();
  /// `keeper_lives` was found before the record was read.
  void judge(bool keeper_lives);
  void settle(Lifecycle::Event event, Lifecycle::Details details);
  [[nodiscard]] tl::unexpected<Error> not_ours() const;

  ShownTo shown_to_;
  ledger::RecordFile file_;
  const ledger::Record& record_ = file_.read();
  ledger::SpoolReader spool_;
  Lifecycle lifecycle_;
  os::Timer next_look_;
  os::Clock::time_point stirred_at_ = os::Clock::now();  ///< The last wait, stop or output began then.
  std::optional<os::Clock::time_point> stop_asked_at_;
  std::optional<os::Clock::time_point> keeper_lost_at_;
};

}  // namespace paddock::work
