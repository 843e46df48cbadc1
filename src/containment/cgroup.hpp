#pragma once

#include "containment/subreaper.hpp"

namespace paddock::containment {

/// A cgroup on top of the subreaper. It kills at one stroke, even what we may not signal, and enforces caps.
/// Proof needs both, since a process can move itself to another cgroup.
class CgroupTracker final : public SubreaperTracker {
 public:
  static Result<std::unique_ptr<Tracker>> make(const Plan& plan);
  explicit CgroupTracker(Plan plan) : plan_(std::move(plan)) {}
  ~CgroupTracker() override;

  [[nodiscard]] os::Native boundary() const override { return folder_.native(); }
  [[nodiscard]] std::string path() const override { return plan_.path; }
  void kill() override;
  bool prove_empty() override;
  Wakeup wakeup() override;
  bool out_of_memory() override;
  Usage usage() override;
  bool fits(const Plan& plan) override;

 private:
  Result<void> create();
  Result<void> apply_caps();
  os::ProcessTable members() override;
  void let_out(const os::ProcessTable& spared) override;
  /// A line of `cgroup.events`. A failed read leaves its cause in `errno`.
  [[nodiscard]] std::optional<std::uint64_t> event(std::string_view key) const;

  Plan plan_;
  os::Handle folder_;  ///< Locked for as long as the keeper lives, which keeps sweepers away.
  os::Handle events_;
  std::optional<bool> has_controllers_;
  bool killed_ = false;
  int looks_while_childless_ = 0;
};

}  // namespace paddock::containment
