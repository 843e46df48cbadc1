#include "os/host/account.hpp"
#include "os/host/host.hpp"

namespace paddock::os {

std::string home_folder() { return variable("USERPROFILE").value_or(""); }

std::optional<std::string> login_shell() { return std::nullopt; }

}  // namespace paddock::os
