#include "os/host/account.hpp"
#include "os/host/host.hpp"
#include "os/host/loaded.hpp"

namespace paddock::os {

std::string home_folder() {
  const auto home = variable("HOME");
  return home ? *home : look_up_user().value_or(UserEntry()).home;
}

std::optional<std::string> login_shell() {
  if (auto shell = variable("SHELL")) return shell;
  const std::string listed = look_up_user().value_or(UserEntry()).shell;
  return listed.empty() ? "/bin/sh" : listed;
}

}  // namespace paddock::os
