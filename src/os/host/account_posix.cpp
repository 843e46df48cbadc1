#include <pwd.h>
#include <unistd.h>

#include <array>

#include "os/host/account.hpp"
#include "os/host/host.hpp"

namespace paddock::os {
namespace {

std::string from_user_database(char* passwd::* field) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> buffer{};
  ::getpwuid_r(::geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr && found->*field != nullptr ? found->*field : "";
}

}  // namespace

std::string home_folder() {
  const auto home = variable("HOME");
  return home ? *home : from_user_database(&passwd::pw_dir);
}

std::optional<std::string> login_shell() {
  if (auto shell = variable("SHELL")) return shell;
  const std::string listed = from_user_database(&passwd::pw_shell);
  return listed.empty() ? "/bin/sh" : listed;
}

}  // namespace paddock::os
