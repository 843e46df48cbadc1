#pragma once

#include <chrono>

#include "containment/hold.hpp"

namespace paddock::containment {

/// The keeper adopts every orphan, so each process in the range has a chain of parents that leads to it.
/// "No child" from the kernel is therefore proof that there is nobody at all.
class SubreaperHold : public Hold {
 public:
  /// Makes this process a subreaper, or no longer one.
  static Result<void> enable(bool enabled);

  void adopt(Leader leader) override;
  std::optional<LeaderEvent> collect() override;
  void ask(bool hang_up) override;
  void kill() override;
  bool prove_empty() override { return childless_; }
  Usage usage() override;

 protected:
  virtual os::ProcessTable members();

 private:
  void signal_all(std::initializer_list<os::Signal> signals);

  Leader leader_;  ///< Its pid is 0 once it is reaped.
  bool childless_ = false;
  std::chrono::microseconds cpu_before_{};
};

}  // namespace paddock::containment
