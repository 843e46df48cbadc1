#pragma once

#include <string>

namespace paddock::os {

/// From the environment or, since hosts often strip that, from the user database. Empty if it is not known.
std::string home_folder();

}  // namespace paddock::os
