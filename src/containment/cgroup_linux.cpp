#include "containment/cgroup.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "containment/cgroup_tree.hpp"
#include "os/error.hpp"
#include "os/posix.hpp"
#include "text/strings.hpp"

namespace paddock::containment {

Result<std::unique_ptr<Hold>> CgroupHold::make(const Plan& plan) {
  auto hold = std::make_unique<CgroupHold>(plan);
  if (auto made = hold->create().and_then([&] { return hold->apply_caps(); }); !made)
    return fail(made.error());
  return hold;
}

CgroupHold::~CgroupHold() { cgroup::remove(plan_.place); }

Result<void> CgroupHold::create() {
  // Until it is locked, a new cgroup looks abandoned, and another Paddock's sweep may remove it.
  for (int attempt = 0; attempt < 8; ++attempt) {
    if (::mkdir(plan_.place.c_str(), 0755) != 0) break;
    folder_ = os::open_file(plan_.place, O_RDONLY | O_DIRECTORY);
    if (folder_ && os::retry([&] { return ::flock(folder_.fd(), LOCK_EX); }) == 0) {
      events_ = os::open_file("cgroup.events", O_RDONLY, folder_.fd());
      if (events_) return {};
    }
    if (errno != ENOENT && errno != ENODEV) break;
  }
  return os::cannot("make the cgroup " + plan_.place, os::last_error(), ErrorCode::containment_unavailable);
}

Result<void> CgroupHold::apply_caps() {
  const auto set = [&](const char* file, std::uint64_t value) {
    return os::write_file(file, std::to_string(value), folder_.fd());
  };
  if (plan_.memory_bytes != 0) {
    // Without the limit on swap, a command over its cap would only get slow. ENOENT: the kernel counts no
    // swap.
    if (!set("memory.max", plan_.memory_bytes) || !set("memory.oom.group", 1) ||
        (!set("memory.swap.max", 0) && errno != ENOENT)) {
      return os::cannot("set the memory cap", os::last_error(), ErrorCode::cap_unenforceable);
    }
  }
  if (plan_.max_processes != 0 && !set("pids.max", plan_.max_processes)) {
    return os::cannot("set the process cap", os::last_error(), ErrorCode::cap_unenforceable);
  }
  return {};
}

os::ProcessTable CgroupHold::members() {
  os::ProcessTable table = SubreaperHold::members();
  cgroup::add_members(plan_.place, table);  // Someone outside may have put a process in.
  return table;
}

void CgroupHold::kill() {
  killed_ = true;
  cgroup::kill(plan_.place);
  SubreaperHold::kill();
}

bool CgroupHold::prove_empty() {
  if (!SubreaperHold::prove_empty()) {
    looks_while_childless_ = 0;
    return false;
  }
  ++looks_while_childless_;
  std::array<char, 128> events{};
  if (::pread(events_.fd(), events.data(), events.size() - 1, 0) < 0) return errno == ENODEV;
  return cgroup::value(events.data(), "populated") == 0;
}

Wakeup CgroupHold::wakeup() {
  if (looks_while_childless_ == 0) return SubreaperHold::wakeup();
  // The last process may leave its cgroup just after it is reaped, and the notice can come 10 ms late.
  if (looks_while_childless_ < 10) return {.after = Duration(1)};
  return {.handle = events_.native(), .urgent_only = true};
}

bool CgroupHold::out_of_memory() {
  if (plan_.memory_bytes == 0) return false;
  const std::string events = os::read_file("memory.events", folder_.fd()).value_or("");
  // A kill without `oom` was for the whole machine's want of memory, not for this cap.
  return cgroup::value(events, "oom") > 0U && cgroup::value(events, "oom_kill") > 0U;
}

Usage CgroupHold::usage() {
  Usage used = SubreaperHold::usage();
  if (plan_.memory_bytes != 0) {
    const std::string peak = os::read_file("memory.peak", folder_.fd()).value_or("");
    used.peak_memory_bytes = text::to_number<std::uint64_t>(text::trim(peak)).value_or(0);
  }
  return used;
}

bool CgroupHold::fits(const Plan& plan) const {
  // Some kernels kill a process that is cloned into a cgroup that was killed before. Two links mean that
  // the last command made no cgroups inside.
  struct stat facts{};
  return plan.kind == plan_.kind && plan.place == plan_.place && !killed_ && !plan.capped() &&
         !plan_.capped() && ::stat(plan_.place.c_str(), &facts) == 0 && facts.st_nlink == 2;
}

}  // namespace paddock::containment
