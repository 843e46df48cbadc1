#include "contract/contract_linux.hpp"

#include <sys/wait.h>

#include <algorithm>

namespace paddock::test {

std::vector<Containment> all_containments() {
  return {Containment::systemd_scope, Containment::cgroup, Containment::subreaper,
          Containment::process_group};
}

bool has_marks() { return true; }

std::string why_untestable(Containment containment) {
  if (containment == Containment::systemd_scope && environment_variable("PADDOCK_TEST_MANAGER").empty()) {
    return "needs a systemd user manager of its own";
  }
  if (containment != Containment::cgroup || !own_cgroup().empty()) return "";
  return "needs a cgroup of its own, which takes root and a writable cgroup v2 mount";
}

std::filesystem::path own_cgroup() { return environment_variable("PADDOCK_TEST_CGROUP"); }

Arguments cgroups_made() {
  Arguments found;
  if (own_cgroup().empty()) return found;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(own_cgroup())) {
    if (entry.is_directory()) found.push_back(entry.path());
  }
  return found;
}

Arguments open_descriptors() {
  Arguments targets;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    targets.push_back(std::filesystem::read_symlink(entry));
  }
  std::ranges::sort(targets);
  return targets;
}

bool has_children() {
  siginfo_t child{};
  return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

}  // namespace paddock::test
