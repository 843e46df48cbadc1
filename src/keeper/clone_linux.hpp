#pragma once

#include <linux/sched.h>
#include <sys/types.h>

#include "keeper/posix.hpp"

namespace paddock::keeper {

// The build chooses the bodies by the processor.

/// `clone3`, whose child runs the task. The pid, or a negative number.
pid_t clone_and_run(clone_args arguments, ChildTask& task);
/// The same for kernels and filters that have no `clone3`. The pid, or -1 with `errno`.
pid_t fork_and_run(ChildTask& task);

}  // namespace paddock::keeper
