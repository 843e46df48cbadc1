// `sysctl` and libproc, answered from /proc.
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "darwin/darwin.hpp"
#include "darwin/proc.hpp"
#include "os/process/libproc_macos.hpp"

namespace {

using darwin::refuses;
using darwin::Stat;

constexpr std::uint64_t ticks_per_second = 100;

int failure(int cause, int result) {
  errno = cause;
  return result;
}

template <class Record>
std::string bytes_of(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

template <class Record>
int deliver(const Record& record, void* to, int room) {
  if (room < static_cast<int>(sizeof record)) return failure(ENOMEM, 0);
  std::memcpy(to, &record, sizeof record);
  return sizeof record;
}

vnode_info_path vnode_at(const std::string& path) {
  vnode_info_path vnode{};
  path.copy(vnode.vip_path.data(), vnode.vip_path.size() - 1);
  return vnode;
}

kinfo_proc describe(int pid, const Stat& stat) {
  kinfo_proc facts{};
  facts.kp_proc.p_starttime = {static_cast<time_t>(stat.field(22) / ticks_per_second),
                               static_cast<suseconds_t>(stat.field(22) % ticks_per_second * 10'000)};
  facts.kp_proc.p_pid = pid;
  facts.kp_proc.p_stat = stat.state == 'T' ? SSTOP : SRUN;
  if (stat.is_zombie()) facts.kp_proc.p_stat = SZOMB;
  stat.name.copy(facts.kp_proc.p_comm, sizeof facts.kp_proc.p_comm - 1);
  facts.kp_proc.p_sigignore = static_cast<std::uint32_t>(stat.field(33));
  facts.kp_proc.p_sigcatch = static_cast<std::uint32_t>(stat.field(34));
  facts.kp_eproc = {static_cast<pid_t>(stat.field(4)), static_cast<pid_t>(stat.field(5)),
                    static_cast<pid_t>(stat.field(8))};
  return facts;
}

std::optional<std::string> list_processes(int selector, int wanted) {
  if (selector == KERN_PROC_PID) {
    const auto stat = Stat::read(wanted);
    return stat ? bytes_of(describe(wanted, *stat)) : "";
  }
  if (refuses(selector == KERN_PROC_ALL ? "table" : "groups")) return std::nullopt;
  const bool only_session = selector == KERN_PROC_ALL && refuses("others");
  std::string records;
  for (const auto& folder : std::filesystem::directory_iterator("/proc")) {
    const auto pid = static_cast<int>(std::strtol(folder.path().filename().c_str(), nullptr, 10));
    const auto stat = pid > 0 ? Stat::read(pid) : std::nullopt;
    if (!stat || (selector == KERN_PROC_PGRP && static_cast<int>(stat->field(5)) != wanted)) continue;
    if (!only_session || static_cast<pid_t>(stat->field(6)) == getsid(0))
      records += bytes_of(describe(pid, *stat));
  }
  return records;
}

/// Darwin gives all of one program's strings or none. Linux sets the start of the stack before it has them
/// all, and the start of the code after.
std::optional<std::string> exec_strings(int pid) {
  const auto before = Stat::read(pid);
  const std::string arguments = darwin::proc_file(pid, "cmdline");
  const std::string environment = refuses("environment") ? "" : darwin::proc_file(pid, "environ");
  const auto after = Stat::read(pid);
  if (arguments.empty() || !before || !after || before->field(26) == 0 || after->field(26) == 0 ||
      before->field(28) != after->field(28)) {
    return std::nullopt;
  }
  return bytes_of(static_cast<int>(std::ranges::count(arguments, '\0'))) + darwin::proc_link(pid, "exe") +
         std::string(3, '\0') + arguments + environment;
}

std::uint64_t serial_of(int pid, const Stat& stat) {
  return stat.field(22) << 22 | static_cast<std::uint64_t>(pid);
}

}  // namespace

int sysctl(int* name, u_int length, void* answer, size_t* size, void* /*new_value*/, size_t /*new_size*/) {
  const auto bytes =
      name[1] == KERN_PROCARGS2 ? exec_strings(name[2]) : list_processes(name[2], length > 3 ? name[3] : 0);
  if (!bytes) return failure(EPERM, -1);
  if (answer != nullptr) {
    if (bytes->size() > *size) return failure(ENOMEM, -1);
    bytes->copy(static_cast<char*>(answer), bytes->size());
  }
  *size = bytes->size();
  return 0;
}

int proc_pidinfo(int pid, int flavor, std::uint64_t /*argument*/, void* record, int size) {
  using paddock::os::CoalitionRecord;
  using paddock::os::IdentifierRecord;
  const auto stat = Stat::read(pid);
  if (!stat || (stat->is_zombie() && flavor != IdentifierRecord::flavor)) return failure(ESRCH, 0);
  switch (flavor) {
    case PROC_PIDTASKINFO:
      return deliver(proc_taskinfo{stat->field(24) * getpagesize(), stat->field(14), stat->field(15), 0},
                     record, size);
    case PROC_PIDREGIONINFO: return deliver(proc_regioninfo{stat->field(26)}, record, size);
    case PROC_PIDVNODEPATHINFO:
      return deliver(proc_vnodepathinfo{vnode_at(darwin::proc_link(pid, "cwd"))}, record, size);
    // Linux forgets an orphan's first parent, so this tells of none.
    case IdentifierRecord::flavor:
      return deliver(IdentifierRecord{{}, serial_of(pid, *stat), 0, 0, 0, {}}, record, size);
    // Niceness is inherited as a coalition is, and a test can change it.
    case CoalitionRecord::flavor: return deliver(CoalitionRecord{stat->field(19), {}}, record, size);
    default: return failure(EINVAL, 0);
  }
}

int proc_pidfdinfo(int pid, int descriptor, int flavor, void* record, int size) {
  constexpr std::string_view pipe_prefix = "pipe:[";
  const std::string target = darwin::proc_link(pid, "fd/" + std::to_string(descriptor));
  if (flavor == PROC_PIDFDVNODEPATHINFO && target.starts_with('/'))
    return deliver(vnode_fdinfowithpath{vnode_at(target)}, record, size);
  if (flavor != PROC_PIDFDPIPEINFO || !target.starts_with(pipe_prefix)) return failure(EBADF, 0);
  // Each end has a handle of its own.
  const std::uint64_t reader = 2 * std::stoull(target.substr(pipe_prefix.size()));
  const bool writes =
      darwin::proc_file(pid, "fdinfo/" + std::to_string(descriptor)).find("1\nmnt_id") != std::string::npos;
  return deliver(writes ? pipe_fdinfo{{reader + 1, reader}} : pipe_fdinfo{{reader, reader + 1}}, record,
                 size);
}

int proc_pidpath(int pid, void* path, std::uint32_t size) {
  const std::size_t length = darwin::proc_link(pid, "exe").copy(static_cast<char*>(path), size - 1);
  static_cast<char*>(path)[length] = '\0';
  return static_cast<int>(length);
}

int mach_timebase_info(mach_timebase_info_data_t* scale) {
  *scale = {1'000'000'000 / ticks_per_second, 1};
  return 0;
}
