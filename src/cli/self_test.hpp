#pragma once

#include "cli/commands.hpp"

namespace paddock::cli::self_test {

/// Tries each escape, a host's death and a terminal under each containment, and prints what survived.
/// Answers with 1 if a guarantee is broken.
int run(const Doctor& options);

}  // namespace paddock::cli::self_test
