#pragma once

// The two things for which glibc loads shared code into the process, which is not safe in a static program.
// Such a program links loaded_static_linux.cpp, which then stands in for the library's loaded_posix.cpp.

#include <optional>
#include <string>

namespace paddock::os {

/// For `dlsym`, or null. It is never unloaded.
void* load_library(const char* name);

struct UserEntry {
  std::string home;
  std::string shell;
};

/// The effective user's, in the user database.
std::optional<UserEntry> look_up_user();

}  // namespace paddock::os
