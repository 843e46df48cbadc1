#pragma once

#include <array>
#include <csignal>
#include <functional>
#include <set>
#include <string_view>

#include "os/process/process.hpp"

namespace paddock::os {

/// False if it shows another pid namespace, or is missing.
bool proc_is_ours();
std::string proc_path(Pid pid, std::string_view file);
/// Our pid for a number that /proc shows, or 0 if that process is outside our namespace.
Pid pid_of_listed(std::string_view number);

/// As `inspect`, for a pid that the kernel has just listed as a range's. If it lives, it counts, even if
/// /proc hides it.
std::optional<ProcessEntry> inspect_listed(Pid pid, const ProcessId& parent = {});

/// Empty where the kernel does not list them.
ProcessTable children(const ProcessId& parent);

/// False where `descendants` must read the whole table, and that is long.
bool are_descendants_cheap();

std::set<std::uint64_t> socket_inodes(const ProcessId& process);

/// A chain in which each process forks and exits is always one step ahead of a reading of the table. Looking
/// at a pid is far quicker than a fork, though, so those given out since the reading began can be caught up
/// with. They are taken in order: once a link is seen dead, the next is sure to be there to see.
///
/// A reader that is starved of time falls behind instead, and must give up: a keeper neither kills nor reaps
/// while it reads.
void chase_newborn(Pid newest_before, const std::function<void(Pid)>& look_at);
/// Now, in the units of `ProcessId::start`.
std::uint64_t ticks_since_boot();

/// /proc/PID/stat.
struct ProcStat {
  static std::optional<ProcStat> read(Pid pid);

  /// Threads have numbers here too, and no signal to send at their exit.
  [[nodiscard]] bool is_thread() const { return fields[38] != SIGCHLD; }

  std::string name{};
  char state = '?';
  /// Numbered from 1, as in proc(5). Negative values read as 0.
  std::array<std::uint64_t, 52> fields{};
};
/// Whether it is on its way out, and needs only the time of a processor.
bool is_dying(Pid pid);

}  // namespace paddock::os
