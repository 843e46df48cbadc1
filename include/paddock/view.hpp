#pragma once

#include <memory>
#include <paddock/callback.hpp>
#include <paddock/status.hpp>
#include <utility>
#include <vector>

namespace paddock::work {
class Work;
}

namespace paddock::detail {

class Core;

/// What `Range`, `Job` and `Terminal` have in common. Each refers to one piece of work, is thread-safe, and
/// is safe to use after its runtime is gone.
class WorkView {
 public:
  WorkView(std::shared_ptr<Core> core, std::shared_ptr<work::Work> work)
      : core_(std::move(core)), work_(std::move(work)) {}

  /// One snapshot of all that is in its range now.
  [[nodiscard]] std::vector<Process> processes() const;
  Pending processes(Callback<std::vector<Process>> done) const;

 protected:
  std::shared_ptr<Core> core_;
  std::shared_ptr<work::Work> work_;
};

}  // namespace paddock::detail
