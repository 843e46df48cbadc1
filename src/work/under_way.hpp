#pragma once

#include "work/work.hpp"

namespace paddock::work {

/// Holds once a script has got as far as it quickly can: all its processes wait for something, or a moment
/// has passed. One that fails at once, as for a mistyped name, has ended by then.
ConditionPtr under_way(const WorkPtr& work);

}  // namespace paddock::work
