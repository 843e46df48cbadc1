#pragma once

// The command line that `ps` and `pkill -f` see. On Windows these do nothing.

#include <string_view>

namespace paddock::os {

/// Notes where the kernel has put the arguments of `main`.
void locate_title(int argc, char** argv);
/// Overwrites them all, with as much of `title` as fits.
void set_title(std::string_view title);

}  // namespace paddock::os
