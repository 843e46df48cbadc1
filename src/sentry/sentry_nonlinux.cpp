#include "sentry/sentry.hpp"

namespace paddock::sentry {

Result<void> post(const Agent& /*agent*/) { return {}; }
Result<void> stop_leftovers(const Agent& /*agent*/) { return {}; }

}  // namespace paddock::sentry
