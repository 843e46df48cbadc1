#pragma once

// All that depends on whether shared code can be loaded into this process, which is not safe in a static
// program. Such a program links loaded_static_linux.cpp, which then stands in for the library's
// loaded_posix.cpp.

#include <optional>
#include <string>
#include <vector>

namespace paddock::os {

/// For `dlsym`, or null. It is never unloaded. POSIX only.
void* load_library(const char* name);

/// What a keeper is started with. It gets the libraries in `LD_PRELOAD` only if we did, since one such as
/// libfaketime would give the two of us different clocks.
std::vector<std::string> keepers_environment();

struct UserEntry {
  std::string home;
  std::string shell;
};

/// The effective user's, in the user database. POSIX only.
std::optional<UserEntry> look_up_user();

}  // namespace paddock::os
