#include "cli/self_test_roles.hpp"

#include <algorithm>
#include <array>
#include <paddock/runtime.hpp>
#include <stdexcept>
#include <thread>

#include "containment/probe.hpp"
#include "os/file/file.hpp"
#include "os/host/host.hpp"
#include "text/path.hpp"

namespace paddock::cli::self_test {
namespace {

namespace fs = std::filesystem;

constexpr Duration longest_life = std::chrono::seconds(30);
constexpr const char* stay_file = "stay";
constexpr const char* leader_role = "leader";
constexpr const char* escapee_role = "escapee";
constexpr std::array watched_roles{leader_role, escapee_role};

fs::path ready_file(const fs::path& folder, const std::string& role) { return folder / (role + "-ready"); }

bool is_there(const fs::path& file) {
  std::error_code unknown;
  return fs::exists(file, unknown);
}

/// An escapee keeps nothing by which it could be told, so files are looked at by the clock.
bool await_file(const fs::path& file, bool wanted, os::Clock::time_point deadline) {
  while (is_there(file) != wanted) {
    if (os::Clock::now() >= deadline) return false;
    std::this_thread::sleep_for(Duration(10));
  }
  return true;
}

void stay(const fs::path& folder) { await_file(folder / stay_file, false, os::from_now(longest_life)); }

int stay_witnessed(const fs::path& folder, const std::string& role) {
  const os::Handle lock = os::open_locked(folder / role, std::chrono::seconds(1));
  if (!lock || !os::create_file(ready_file(folder, role))) return 1;
  stay(folder);
  return 0;
}

std::vector<std::string> command_for(const char* role, const fs::path& folder,
                                     std::vector<std::string> details) {
  details.insert(details.begin(), {text::from_path(os::own_program()), "doctor", "--self-test-role", role,
                                   text::from_path(folder)});
  return details;
}

int play_host(const fs::path& folder, const std::string& escape, const std::string& containment) {
  for (const Containment kind : containment::preference()) {
    if (name(kind) != containment) continue;
    Runtime runtime({.grace = Duration(100), .containment = kind});
    const auto range = runtime.start({.argv = leader_command(folder, escape)});
    if (range) stay(folder);
    return range ? 0 : 1;
  }
  return 1;
}

}  // namespace

Witness::Witness()
    : folder_(fs::absolute(fs::temp_directory_path()) / ("paddock-self-test-" + os::random_token())) {
  if (!os::make_folders(folder_) || !os::create_file(folder_ / stay_file))
    throw std::runtime_error("cannot write in " + text::from_path(folder_));
}

Witness::~Witness() {
  std::error_code ignored;
  fs::remove(folder_ / stay_file, ignored);
  std::ignore = await_all_gone(os::from_now(Duration(500)));
  fs::remove_all(folder_, ignored);
}

bool Witness::await_escape(os::Clock::time_point deadline) const {
  return std::ranges::all_of(
      watched_roles, [&](const char* role) { return await_file(ready_file(folder_, role), true, deadline); });
}

bool Witness::await_all_gone(os::Clock::time_point deadline) const {
  return std::ranges::all_of(watched_roles, [&](const char* role) {
    return static_cast<bool>(os::open_locked(folder_ / role, os::until(deadline)));
  });
}

std::vector<std::string> leader_command(const fs::path& folder, std::string_view escape) {
  return command_for(leader_role, folder, {std::string(escape)});
}

std::vector<std::string> host_command(const fs::path& folder, std::string_view escape,
                                      Containment containment) {
  return command_for("host", folder, {std::string(escape), std::string(name(containment))});
}

std::vector<std::string> relay_command(const fs::path& folder) { return command_for("relay", folder, {}); }
std::vector<std::string> escapee_command(const fs::path& folder) {
  return command_for(escapee_role, folder, {});
}

int play(const std::vector<std::string>& role) {
  const fs::path folder = text::to_path(role.at(1));
  if (!is_there(folder / stay_file)) return 1;
  if (role[0] == "host") return play_host(folder, role.at(2), role.at(3));
  if (role[0] == "relay") {
    start_escapee(folder, escapes().front().name);
    return 0;
  }
  if (role[0] != leader_role) return stay_witnessed(folder, escapee_role);
  if (const os::Handle terminal = open_own_terminal())
    os::write_all(terminal.native(), std::string(greeting) + "\n");
  start_escapee(folder, role.at(2));
  return stay_witnessed(folder, leader_role);
}

}  // namespace paddock::cli::self_test
