#pragma once

#include <map>
#include <memory>

#include "range/live_range.hpp"

namespace paddock::range {

/// All the ranges of one runtime. Each lives here until it is finished, whoever else lets go of it.
class Ranges {
 public:
  explicit Ranges(Context& context);

  /// The launch goes on afterwards: see `LiveRange::starting` and `start_error`.
  Result<std::shared_ptr<LiveRange>> start(Result<Request> request, LiveRange::Handlers handlers);

  /// Refuses new ranges, and stops all with at most this much grace.
  void close(Duration grace);
  [[nodiscard]] bool closed() const { return closed_; }
  /// Whether every range is finished and every keeper reaped.
  [[nodiscard]] bool all_gone() const { return live_.empty() && context_.keepers.empty(); }
  void abandon_all();
  /// Tells when `all_gone` may have changed.
  Notifier shrunk;

 private:
  [[nodiscard]] std::vector<std::shared_ptr<LiveRange>> snapshot() const;

  Context& context_;
  std::map<std::shared_ptr<LiveRange>, Notifier::Subscription> live_;
  Notifier::Subscription keeper_gone_;
  bool closed_ = false;
};

}  // namespace paddock::range
