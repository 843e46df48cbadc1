#include "containment/cgroup.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "containment/cgroup_tree.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"

namespace paddock::containment {

Result<std::unique_ptr<Tracker>> CgroupTracker::make(const Plan& plan) {
  auto tracker = std::make_unique<CgroupTracker>(plan);
  if (auto made = tracker->create().and_then([&] { return tracker->apply_caps(); }); !made)
    return fail(made.error());
  return tracker;
}

CgroupTracker::~CgroupTracker() { cgroup::remove(plan_.path); }

Result<void> CgroupTracker::create() {
  // Until it is locked, a new cgroup looks abandoned, and another Paddock's sweep may remove it.
  for (int attempt = 0; attempt < 8; ++attempt) {
    if (::mkdir(plan_.path.c_str(), 0755) != 0) break;
    folder_ = os::open_file(plan_.path, O_RDONLY | O_DIRECTORY);
    if (folder_ && os::retry([&] { return ::flock(folder_.fd(), LOCK_EX); }) == 0) {
      events_ = os::open_file("cgroup.events", O_RDONLY, folder_.fd());
      if (events_) return {};
    }
    if (errno != ENOENT && errno != ENODEV) break;
  }
  return os::cannot("make the cgroup " + plan_.path, os::last_error(), ErrorCode::containment_unavailable);
}

Result<void> CgroupTracker::apply_caps() {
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

os::ProcessTable CgroupTracker::members() {
  os::ProcessTable table = SubreaperTracker::members();
  cgroup::add_members(plan_.path, table);  // Someone outside may have put a process in.
  return table;
}

void CgroupTracker::let_out(const os::ProcessTable& spared) {
  const auto keepers = spared.empty() ? std::string() : cgroup::of(os::own_pid()).value_or("");
  if (keepers.empty()) return;
  for (const auto& entry : spared) {
    // One that has been given a cgroup elsewhere, as a container has, stays there.
    if ((cgroup::of(entry.id.pid).value_or(plan_.path) + "/").starts_with(plan_.path + "/"))
      os::write_file(keepers + "/cgroup.procs", std::to_string(entry.id.pid));
  }
}

void CgroupTracker::kill() {
  if (spares_any()) targets();  // One may have forked just before it was moved.
  killed_ = true;
  cgroup::kill(plan_.path);
  SubreaperTracker::kill();
}

bool CgroupTracker::prove_empty() {
  if (!SubreaperTracker::prove_empty()) {
    looks_while_childless_ = 0;
    return false;
  }
  ++looks_while_childless_;
  const auto populated = event("populated");
  return populated ? *populated == 0 : errno == ENODEV;
}

std::optional<std::uint64_t> CgroupTracker::event(std::string_view key) const {
  std::array<char, 128> events{};
  errno = 0;
  if (::pread(events_.fd(), events.data(), events.size() - 1, 0) < 0) return std::nullopt;
  return cgroup::value(events.data(), key);
}

Wakeup CgroupTracker::wakeup() {
  if (looks_while_childless_ == 0) return SubreaperTracker::wakeup();
  // The last process may leave its cgroup just after it is reaped, and the notice can come 10 ms late.
  if (looks_while_childless_ < 10) return {.after = Duration(1)};
  return {.handle = events_.native(), .urgent_only = true};
}

bool CgroupTracker::out_of_memory() {
  if (plan_.memory_bytes == 0) return false;
  const std::string events = os::read_file("memory.events", folder_.fd()).value_or("");
  // A kill without `oom` was for the whole machine's want of memory, not for this cap.
  return cgroup::value(events, "oom") > 0U && cgroup::value(events, "oom_kill") > 0U;
}

Usage CgroupTracker::usage() {
  Usage used = SubreaperTracker::usage();
  if (plan_.memory_bytes != 0) {
    const std::string peak = os::read_file("memory.peak", folder_.fd()).value_or("");
    used.peak_memory_bytes = text::to_number<std::uint64_t>(text::trim(peak)).value_or(0);
  }
  return used;
}

bool CgroupTracker::fits(const Plan& plan) {
  // Some kernels kill a process that is cloned into a cgroup that was killed before.
  if (plan.kind != plan_.kind || plan.path != plan_.path || plan.capped() || killed_) return false;
  // The last command could write to its cgroup. It may have frozen it, made cgroups inside (which count as
  // links), or set the limits of a controller.
  if (!has_controllers_) {
    has_controllers_ = !text::trim(os::read_file("cgroup.controllers", folder_.fd()).value_or("?")).empty();
  }
  struct stat facts{};
  return !*has_controllers_ && event("frozen").value_or(0) == 0 && ::stat(plan_.path.c_str(), &facts) == 0 &&
         facts.st_nlink == 2;
}

}  // namespace paddock::containment
