#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/host/account.hpp"
#include "os/host/host.hpp"
#include "os/host/loaded.hpp"
#include "text/strings.hpp"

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

bool leave_sudo(const std::filesystem::path& home) {
  const auto user = text::to_number<uid_t>(variable("SUDO_UID").value_or(""));
  struct stat facts{};
  if (::geteuid() != 0 || user == 0U || ::stat(home.c_str(), &facts) != 0 || user != facts.st_uid)
    return true;
  const gid_t group = text::to_number<gid_t>(variable("SUDO_GID").value_or("")).value_or(facts.st_gid);
  return ::setgroups(1, &group) == 0 && ::setgid(group) == 0 && ::setuid(*user) == 0;
}

}  // namespace paddock::os
