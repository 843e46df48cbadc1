#pragma once

#include <chrono>

#include "containment/tracker.hpp"

namespace paddock::containment {

/// The keeper adopts every orphan, so each process in the range has a chain of parents that leads to it.
/// "No child" from the kernel is therefore proof that there is nobody at all.
class SubreaperTracker : public Tracker {
 public:
  /// Makes this process a subreaper, or no longer one.
  static Result<void> enable(bool enabled);

  void adopt(Leader leader) override;
  std::optional<LeaderEvent> collect() override;
  void ask(bool hang_up) override;
  void note_asked(const Asked::Filter& is_asked, Duration good_for) override;
  void signal_leader(os::Signal signal) override;
  void kill() override;
  bool prove_empty() override;
  [[nodiscard]] std::vector<SparedProgram> spared() const override { return spared_.programs(); }
  [[nodiscard]] bool spares_any() const override { return spared_.any(); }
  Wakeup wakeup() override;
  Usage usage() override;

 protected:
  virtual os::ProcessTable members();
  /// Takes those that have just been spared out of reach of `kill`.
  virtual void let_out(const os::ProcessTable& /*spared*/) {}
  /// The members, without the spared.
  os::ProcessTable targets();

 private:
  /// A request to end that has so far gone to the leader's group alone.
  struct Request {
    os::Pid group = 0;
    os::ProcessId newest{};  ///< Whoever has both a later start and a higher pid was born after it.
    std::chrono::steady_clock::time_point rest_due{};
  };

  bool leader_is_about_to_die();
  void ask_the_rest(const Request& request);
  void ask_each(os::ProcessTable processes, os::Pid group, std::initializer_list<os::Signal> signals);
  /// With no group, not even 0, each gets its own, and nobody who is not listed gets any.
  static void signal_all(const os::ProcessTable& processes, std::optional<os::Pid> group,
                         std::initializer_list<os::Signal> signals);
  [[nodiscard]] os::Pid leaders_group() const { return leader_.leads_group ? leader_.pid : 0; }

  Leader leader_;  ///< Its pid is 0 once it is reaped.
  Spared spared_;
  Asked asked_;
  std::optional<Request> request_;
  std::optional<std::chrono::steady_clock::time_point> leader_dying_since_;
  bool childless_ = false;
  std::chrono::microseconds cpu_before_{};
};

}  // namespace paddock::containment
