#pragma once

#include "ledger/record_file.hpp"
#include "range/context.hpp"
#include "work/entry.hpp"

namespace paddock::work {

/// A job of another program's, which its owner uses here as any other: what a chat's built-in shell has left.
/// Its state and its stop go through its record. Whoever has borrowed it brings its output, and its end.
class BorrowedEntry final : public Entry {
 public:
  BorrowedEntry(range::Context& context, ledger::RecordFile file);

  [[nodiscard]] const Lifecycle& lifecycle() const override { return lifecycle_; }
  [[nodiscard]] Deferred<Status> status() const override;
  [[nodiscard]] Deferred<std::vector<Process>> processes() const override;
  [[nodiscard]] bool has_exited() const override { return record_.exit.has_value(); }
  ConditionPtr listens_on(std::uint16_t port) override;

  void stop(StopCause cause, const std::string& reason) override;
  void note_persons_stop(PersonsStop extent) override { persons_stop_ = extent; }
  void shut_down(Duration /*it does not end with this runtime*/) override {}

  using Entry::append;
  /// There is no more output. `reason` is that of a stop which its own host has ordered.
  void conclude(const std::string& reason);

 private:
  [[nodiscard]] Deferred<os::ProcessTable> members() const;

  range::Context& context_;
  ledger::RecordFile file_;
  const ledger::Record& record_ = file_.read();
  Lifecycle lifecycle_;
  PersonsStop persons_stop_ = PersonsStop::none;
};

}  // namespace paddock::work
