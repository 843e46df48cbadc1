#pragma once

#include "containment/subreaper.hpp"

namespace paddock::containment {

/// A cgroup on top of the subreaper. It kills at one stroke, even what we may not signal, and enforces caps.
/// Proof needs both, since a process can move itself to another cgroup.
class CgroupHold final : public SubreaperHold {
 public:
  static Result<std::unique_ptr<Hold>> make(const Plan& plan);
  explicit CgroupHold(Plan plan) : plan_(std::move(plan)) {}
  ~CgroupHold() override;

  [[nodiscard]] os::Native birthplace() const override { return folder_.native(); }
  [[nodiscard]] std::string place() const override { return plan_.place; }
  void kill() override;
  bool prove_empty() override;
  Wakeup wakeup() override;
  bool out_of_memory() override;
  Usage usage() override;
  [[nodiscard]] bool fits(const Plan& plan) const override;

 private:
  Result<void> create();
  Result<void> apply_caps();
  os::ProcessTable members() override;

  Plan plan_;
  os::Handle folder_;  ///< Locked for as long as the keeper lives, which keeps sweepers away.
  os::Handle events_;
  bool killed_ = false;
  int looks_while_childless_ = 0;
};

}  // namespace paddock::containment
