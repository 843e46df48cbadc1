#include "os/host/host.hpp"
#include "os/host/loaded.hpp"

namespace paddock::os {

std::vector<std::string> keepers_environment() { return environment(); }

}  // namespace paddock::os
