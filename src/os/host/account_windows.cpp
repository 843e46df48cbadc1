#include "os/host/account.hpp"
#include "os/host/host.hpp"

namespace paddock::os {

std::string home_folder() { return variable("USERPROFILE").value_or(""); }

std::optional<std::string> login_shell() { return std::nullopt; }

bool leave_sudo(const std::filesystem::path& /*home*/) { return true; }

}  // namespace paddock::os
