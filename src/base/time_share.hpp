#pragma once

#include <algorithm>
#include <chrono>

namespace paddock {

/// Keeps work that can be done without to a fifth of the time, after a first burst of 100 ms.
class TimeShare {
 public:
  /// Does nothing, and returns false, if the share is used up.
  template <class Work>
  bool spend_on(const Work& work) {
    const auto start = Clock::now();
    paid_until_ = std::max(paid_until_, start - share * burst);
    if (paid_until_ > start) return false;
    work();
    paid_until_ += share * (Clock::now() - start);
    return true;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr int share = 5;
  static constexpr std::chrono::milliseconds burst{100};

  Clock::time_point paid_until_;
};

}  // namespace paddock
