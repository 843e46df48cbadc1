#pragma once

#include "shell/invocation.hpp"

namespace paddock::shell {

/// Runs the shell, and returns its exit status, or dies of its signal. What it leaves running becomes a job.
int run(const Invocation& invocation);

}  // namespace paddock::shell
