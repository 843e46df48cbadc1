#include "containment/process_group.hpp"

namespace paddock::containment {

Result<std::unique_ptr<Hold>> make_hold(const Plan& /*plan*/) { return std::make_unique<ProcessGroupHold>(); }

}  // namespace paddock::containment
