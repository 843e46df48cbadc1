#pragma once

#include <linux/sched.h>
#include <sys/types.h>

#include <functional>

namespace paddock::keeper {

/// `clone3`, whose child runs `child`, which must not return. It may share our memory until then. The pid, or
/// a negative number. The build chooses a body by the processor.
pid_t clone_and_run(clone_args arguments, const std::function<void()>& child);

}  // namespace paddock::keeper
