#pragma once

#include "runtime/core.hpp"

namespace paddock::detail {

/// What a `Range` refers to.
class RangeState {
 public:
  std::shared_ptr<Core> core;
  std::shared_ptr<work::RangeEntry> entry;
};

}  // namespace paddock::detail
