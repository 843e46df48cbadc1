#include <dlfcn.h>
#include <libproc.h>
#include <mach/mach_time.h>
#include <sys/event.h>
#include <sys/proc.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "os/process/libproc_macos.hpp"
#include "os/process/signal_posix.hpp"
#include "os/process/traces.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"

namespace paddock::os {
namespace {

/// Empty if it cannot be read.
template <class T>
std::vector<T> ask_kernel(std::vector<int> name) {
  const auto ask = [&](void* answer, std::size_t& size) {
    return ::sysctl(name.data(), static_cast<u_int>(name.size()), answer, &size, nullptr, 0) == 0;
  };
  // The answer can outgrow the size that was given for it a moment ago.
  for (std::size_t size = 0; ask(nullptr, size);) {
    std::vector<T> items(size / sizeof(T) + 16);
    size = items.size() * sizeof(T);
    if (ask(items.data(), size)) {
      items.resize(size / sizeof(T));
      return items;
    }
    if (errno != ENOMEM) break;
  }
  return {};
}

/// What `exec` was given. Apple's own programs hide their environment.
struct ExecStrings {
  explicit ExecStrings(Pid pid) {
    // The count of arguments, the program's path, padding, the arguments, and then the environment.
    const auto block = ask_kernel<char>({CTL_KERN, KERN_PROCARGS2, static_cast<int>(pid)});
    int count = 0;
    if (block.size() < sizeof count) return;
    std::memcpy(&count, block.data(), sizeof count);
    std::string_view strings(block.data() + sizeof count, block.size() - sizeof count);
    strings.remove_prefix(std::min(strings.find_first_not_of('\0', strings.find('\0')), strings.size()));
    std::size_t size = 0;
    while (count > 0 && size < strings.size()) count -= strings[size++] == '\0' ? 1 : 0;
    arguments = strings.substr(0, size);
    environment = strings.substr(size);
  }

  std::string arguments;
  std::string environment;
};

/// A tick is a nanosecond only on Intel processors.
Duration from_ticks(std::uint64_t ticks) {
  mach_timebase_info_data_t scale{};
  ::mach_timebase_info(&scale);
  return Duration(ticks * scale.numer / scale.denom / 1'000'000);
}

/// `sysctl` shows zombies and other users' processes, which libproc does not.
ProcessEntry to_entry(const kinfo_proc& facts) {
  const extern_proc& process = facts.kp_proc;
  proc_taskinfo task{};
  ::proc_pidinfo(process.p_pid, PROC_PIDTASKINFO, 0, &task, sizeof task);
  const auto numbers = read_record<IdentifierRecord>(process.p_pid).value_or(IdentifierRecord{});
  const timeval start = process.p_starttime;
  return {
      .id = {process.p_pid, static_cast<std::uint64_t>(start.tv_sec * 1'000'000 + start.tv_usec)},
      .parent = facts.kp_eproc.e_ppid,
      .group = facts.kp_eproc.e_pgid,
      .session = process.p_pid > 0 ? std::max(::getsid(process.p_pid), 0) : 0,  // To `getsid`, 0 means us.
      .zombie = process.p_stat == SZOMB,
      .stopped = process.p_stat == SSTOP,
      .name = process.p_comm,
      .memory_bytes = task.pti_resident_size,
      .cpu = from_ticks(task.pti_total_user + task.pti_total_system),
      .birth = {numbers.serial, numbers.parent_serial, numbers.version, numbers.parent_version},
      .ignored = process.p_sigignore,
      .caught = process.p_sigcatch,
      .foreground = facts.kp_eproc.e_tpgid,
      .busy = task.pti_numrunning > 0,
  };
}

ProcessTable list_processes(std::vector<int> name) {
  ProcessTable table;
  for (const auto& facts : ask_kernel<kinfo_proc>(std::move(name))) table.push_back(to_entry(facts));
  return table;
}

/// Since macOS 14.2 the kernel can check, as it signals, that the pid has not changed hands.
bool signal_this_version(const ProcessEntry& entry, int signal) {
  using AuditToken = std::array<std::uint32_t, 8>;
  static const auto call =
      reinterpret_cast<int (*)(AuditToken*, int)>(::dlsym(RTLD_DEFAULT, "proc_signal_with_audittoken"));
  AuditToken token{0, 0, 0, 0, 0, static_cast<std::uint32_t>(entry.id.pid), 0, entry.birth.version};
  return call != nullptr && entry.birth.version != 0 && call(&token, signal) == 0;
}

bool shows(const ProcessTable& table, Pid pid) {
  return std::ranges::any_of(table, [&](const ProcessEntry& entry) { return entry.id.pid == pid; });
}

}  // namespace

std::optional<ProcessEntry> inspect(Pid pid) {
  if (pid <= 0) return std::nullopt;
  const auto found = ask_kernel<kinfo_proc>({CTL_KERN, KERN_PROC, KERN_PROC_PID, static_cast<int>(pid)});
  return found.empty() ? std::nullopt : std::optional(to_entry(found.front()));
}

ProcessTable process_table() { return list_processes({CTL_KERN, KERN_PROC, KERN_PROC_ALL}); }

// A sandbox such as Codex's answers for one process or one group, and refuses the whole table.
Snapshot take_snapshot(Pid group) {
  constexpr Pid launchd = 1;
  ProcessTable table = process_table();
  if (shows(table, own_pid()) && shows(table, launchd)) return {std::move(table), Coverage::whole};
  ProcessTable of_group = list_processes({CTL_KERN, KERN_PROC, KERN_PROC_PGRP, static_cast<int>(group)});
  const Coverage coverage = shows(of_group, group) ? Coverage::one_group : Coverage::partial;
  for (ProcessEntry& entry : of_group) {
    if (!shows(table, entry.id.pid)) table.push_back(std::move(entry));
  }
  return {std::move(table), coverage};
}

std::filesystem::path folder_of(Pid pid) {
  proc_vnodepathinfo folders{};
  if (::proc_pidinfo(static_cast<int>(pid), PROC_PIDVNODEPATHINFO, 0, &folders, sizeof folders) <= 0)
    return {};
  return std::data(folders.pvi_cdir.vip_path);
}

std::filesystem::path program_of(Pid pid) {
  std::array<char, PROC_PIDPATHINFO_MAXSIZE> path{};
  return ::proc_pidpath(static_cast<int>(pid), path.data(), path.size()) > 0 ? path.data() : "";
}

std::string argument_block(Pid pid, std::size_t most_bytes) {
  return ExecStrings(pid).arguments.substr(0, most_bytes);
}

std::optional<std::string> first_environment(Pid pid) {
  ExecStrings strings(pid);
  return strings.arguments.empty() ? std::nullopt : std::optional(std::move(strings.environment));
}

std::string image_of(Pid pid) {
  // Its lowest mapping is its code, which every exec puts at a new random address.
  proc_regioninfo lowest{};
  const std::string program = program_of(pid);
  if (::proc_pidinfo(static_cast<int>(pid), PROC_PIDREGIONINFO, 0, &lowest, sizeof lowest) <= 0 ||
      program.empty()) {
    return {};
  }
  return std::to_string(lowest.pri_address) + " " + program;
}

Handle open_pid(Pid pid) {
  Handle queue(::kqueue());
  struct kevent exit{};
  EV_SET(&exit, static_cast<std::uintptr_t>(pid), EVFILT_PROC, EV_ADD, NOTE_EXIT, 0, nullptr);
  const bool watching = queue && ::fcntl(queue.fd(), F_SETFD, FD_CLOEXEC) == 0 &&
                        ::kevent(queue.fd(), &exit, 1, nullptr, 0, nullptr) == 0;
  return watching ? std::move(queue) : Handle();
}

// A signal does not tell. A key's signal reaches us only in a pipeline, though, and there stops the range.
bool came_from_terminal(const siginfo_t& /*origin*/) { return false; }

void send(const ProcessId& process, std::initializer_list<Signal> signals) {
  for (const Signal signal : signals) {
    const auto entry = inspect(process.pid);
    if (!entry || entry->id != process || signal_this_version(*entry, signal_number(signal))) continue;
    // It has just become another program, or the system is older. An instant remains between check and
    // signal.
    if (exists(process)) ::kill(static_cast<pid_t>(process.pid), signal_number(signal));
  }
}

}  // namespace paddock::os
