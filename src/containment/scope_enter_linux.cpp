#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "containment/cgroup_tree.hpp"
#include "containment/scope_linux.hpp"
#include "containment/systemd_linux.hpp"
#include "os/file/file.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"

namespace paddock::containment::scope {
namespace {

constexpr std::chrono::seconds time_for_manager{3};

/// Its verdict is one write: a byte that is 0 or else 1 plus the error's code, and then the message.
[[noreturn]] void ask_and_tell(const Plan& plan, os::Pid keeper, const os::Handle& verdict) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  const auto started = systemd::start_scope(plan.manager, plan.scope, keeper);
  const auto code = static_cast<char>(started ? 0 : 1 + static_cast<int>(started.error().code));
  os::write_all(verdict.native(), code + (started ? "" : started.error().message));
  ::_exit(0);
}

/// A child does the talking. A hang then costs one kill, and libsystemd takes no room in the keeper.
Result<void> request(const Plan& plan) {
  auto pipe = os::make_pipe();
  if (!pipe) return fail(pipe.error());
  const os::Pid keeper = os::own_pid();
  const pid_t child = ::fork();
  if (child < 0) return os::cannot("start a process");
  if (child == 0) ask_and_tell(plan, keeper, (*pipe)[1]);
  (*pipe)[1].close();

  const auto deadline = std::chrono::steady_clock::now() + time_for_manager;
  pollfd answer{(*pipe)[0].fd(), POLLIN, 0};
  const bool answered = os::retry([&] {
                          const auto left =
                              std::chrono::ceil<Duration>(deadline - std::chrono::steady_clock::now());
                          return ::poll(&answer, 1, static_cast<int>(std::max(left, Duration(0)).count()));
                        }) > 0;
  std::array<char, 1024> buffer;
  const std::string_view verdict = answered ? os::read_some(answer.fd, buffer) : "";
  ::kill(child, SIGKILL);
  os::retry([&] { return ::waitpid(child, nullptr, 0); });

  if (verdict.empty()) {
    return fail(ErrorCode::containment_unavailable,
                "the user manager has not answered in " + std::to_string(time_for_manager.count()) + " s");
  }
  if (verdict[0] == 0) return {};
  return fail(static_cast<ErrorCode>(verdict[0] - 1), std::string(verdict.substr(1)));
}

std::optional<std::string> folder_if_inside(const std::string& scope) {
  const std::string own = cgroup::of(os::own_pid()).value_or("");
  for (const std::string& folder : {own, cgroup::parent(own)}) {
    if (cgroup::name(folder) == scope) return folder;
  }
  return std::nullopt;
}

/// Only a cgroup without processes can hand controllers down, so the keeper steps aside first.
Result<void> enable_controllers(const Plan& plan, const std::string& folder) {
  if (auto usable = cgroup::check_controllers(plan, folder, "cgroup.controllers"); !usable) return usable;
  const std::string aside = folder + "/keeper";
  const std::string wanted = "+" + text::join(cgroup::controllers_for(plan), " +");
  if ((::mkdir(aside.c_str(), 0755) != 0 && errno != EEXIST) ||
      !os::write_file(aside + "/cgroup.procs", "0") ||
      !os::write_file(folder + "/cgroup.subtree_control", wanted)) {
    return os::cannot("turn on controllers in " + folder, os::last_error(), ErrorCode::cap_unenforceable);
  }
  return {};
}

}  // namespace

Result<Plan> enter(Plan plan) {
  auto folder = folder_if_inside(plan.scope);
  if (!folder) {
    if (auto started = request(plan); !started) return fail(started.error());
    folder = folder_if_inside(plan.scope);
  }
  if (!folder) return systemd::untrusted("it reported success, but the keeper is not in " + plan.scope);
  if (auto enabled = plan.capped() ? enable_controllers(plan, *folder) : Result<void>(); !enabled) {
    return fail(enabled.error());
  }
  plan.path = *folder + "/" + plan.scope.substr(0, plan.scope.rfind('-'));
  return plan;
}

}  // namespace paddock::containment::scope
