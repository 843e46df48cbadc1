#include <elf.h>
#include <sys/personality.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <set>

#include "base/immortal.hpp"
#include "os/file/file.hpp"
#include "os/process/proc_linux.hpp"
#include "os/process/signal_posix.hpp"
#include "os/process/traces.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"

namespace paddock::os {
namespace {

std::uint64_t ticks_per_second() {
  static const auto ticks = static_cast<std::uint64_t>(::sysconf(_SC_CLK_TCK));
  return ticks;
}

/// Reads the start of a file with one call.
std::string read_start(const std::string& path) {
  const Handle file = open_file(path, O_RDONLY);
  std::array<char, 1024> buffer;
  const auto count = file ? retry([&] { return ::read(file.fd(), buffer.data(), buffer.size()); }) : 0;
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

/// False under a debugger or `setarch -R`, whose choice our children inherit.
bool addresses_are_random() {
  static const bool random = (::personality(0xffffffff) & ADDR_NO_RANDOMIZE) == 0 &&
                             !read_start("/proc/sys/kernel/randomize_va_space").starts_with('0');
  return random;
}

/// The random bytes that the kernel gives each new program. Empty if we may not look.
std::string seed_of(Pid pid) {
  const std::string vector = read_start(proc_path(pid, "auxv"));
  struct {
    std::uintptr_t type, value;
  } entry{};
  for (std::size_t at = 0; entry.type != AT_RANDOM; at += sizeof entry) {
    if (at + sizeof entry > vector.size()) return {};
    std::memcpy(&entry, &vector[at], sizeof entry);
  }
  const Handle memory = open_file(proc_path(pid, "mem"), O_RDONLY);
  std::string seed(16, '\0');
  const bool read =
      memory && ::pread(memory.fd(), seed.data(), seed.size(), static_cast<off_t>(entry.value)) > 0;
  return read ? seed : "";
}

ProcessEntry to_entry(Pid pid, const ProcStat& stat) {
  static const auto page_size = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  const auto& field = stat.fields;
  return ProcessEntry{
      .id = {pid, field[22]},
      .parent = static_cast<Pid>(field[4]),
      .group = static_cast<Pid>(field[5]),
      .session = static_cast<Pid>(field[6]),
      // A process whose first thread has ended shows as a zombie while its others run.
      .zombie = (stat.state == 'Z' || stat.state == 'X') && field[20] <= 1,
      .stopped = stat.state == 'T',
      .name = stat.name,
      .memory_bytes = field[24] * page_size,
      .cpu = Duration((field[14] + field[15]) * 1000 / ticks_per_second()),
      .ignored = static_cast<std::uint32_t>(field[33]),
      .caught = static_cast<std::uint32_t>(field[34]),
      .foreground = static_cast<Pid>(field[8]),
      .busy = stat.state == 'R' || stat.state == 'D',
      .threads = static_cast<std::uint32_t>(field[20]),
  };
}

bool kernel_lists_children() {
  static const bool lists = ::access("/proc/thread-self/children", R_OK) == 0;
  return lists;
}

std::vector<ThreadNumber> threads_of(const ProcessEntry& process) {
  // Most have only their first, which needs no listing.
  if (process.threads == 1 && proc_is_ours()) return {static_cast<ThreadNumber>(process.id.pid)};
  std::vector<ThreadNumber> threads;
  for (const std::string& name : list_folder(proc_path(process.id.pid, "task")))
    threads.push_back(ThreadNumber{text::to_number<std::uint32_t>(name).value_or(0)});
  return threads;
}

/// Needs CONFIG_PROC_CHILDREN, and costs nothing for processes outside the tree.
void add_children(ProcessId parent, const std::vector<ThreadNumber>& threads, ProcessTable& found) {
  for (const ThreadNumber thread : threads) {
    for (const Pid pid : children_of_thread(parent.pid, thread)) {
      auto child = inspect_listed(pid, parent);
      const auto is_parent = [&](const ProcessEntry& entry) { return entry.id.pid == child->parent; };
      // It may have been handed to an ancestor meanwhile, or its pid to a stranger.
      if (child && (child->parent == parent.pid || std::ranges::any_of(found, is_parent))) {
        found.push_back(std::move(*child));
      }
    }
  }
}

void add_newborn(Pid newest_before, ProcessTable& table) {
  std::set<Pid> known;
  for (const auto& entry : table) known.insert(entry.id.pid);
  chase_newborn(newest_before, [&](Pid pid) {
    const auto stat = known.contains(pid) ? std::nullopt : ProcStat::read(pid);
    if (!stat || stat->is_thread()) return;
    table.push_back(to_entry(pid, *stat));
    known.insert(pid);
  });
}

/// Whether /proc is mounted so that it leaves out some processes without a trace.
bool proc_hides_from_us() {
  struct stat init{};
  if (::stat("/proc/1", &init) == 0 && (::geteuid() == 0 || init.st_uid != ::geteuid())) return false;
  const std::string mounts = read_file("/proc/self/mounts").value_or("");
  const std::size_t topmost = mounts.rfind(" /proc proc ");
  return topmost != std::string::npos &&
         text::contains(std::string_view(mounts).substr(topmost, mounts.find('\n', topmost) - topmost),
                        "hidepid=");
}

/// Its coverage takes no account of those that are not even listed.
Snapshot read_listed_processes() {
  const Pid newest_before = newest_pid();
  Snapshot snapshot{.coverage = Coverage::whole};
  for (const auto& name : list_folder("/proc")) {
    const Pid pid = pid_of_listed(name);
    if (auto entry = inspect(pid)) {
      snapshot.table.push_back(std::move(*entry));
    } else if (pid > 0 && (::getpgid(static_cast<pid_t>(pid)) >= 0 || errno != ESRCH)) {
      snapshot.coverage = Coverage::partial;
    }
  }
  add_newborn(newest_before, snapshot.table);
  return snapshot;
}

}  // namespace

void chase_newborn(Pid newest_before, const std::function<void(Pid)>& look_at) {
  constexpr int most_rounds = 64;
  constexpr Pid most_looks = 4096;
  constexpr Pid still_being_born = 4;
  Pid newest = newest_pid();
  Pid next = newest_before;
  Pid looks = 0;
  for (int round = 0; round < most_rounds && looks < most_looks; ++round) {
    for (next = std::clamp(next - still_being_born, newest - most_looks, newest); next <= newest;
         ++next, ++looks)
      look_at(next);
    if (const Pid looked_up_to = std::exchange(newest, newest_pid()); newest == looked_up_to) return;
  }
}

Pid newest_pid() {
  const std::string load = read_start("/proc/loadavg");
  return text::to_number<Pid>(text::trim(std::string_view(load).substr(load.rfind(' ') + 1))).value_or(0);
}

bool are_descendants_cheap() {
  constexpr Pid few_tasks = 1000;
  if (kernel_lists_children()) return true;
  const std::string load = read_start("/proc/loadavg");
  const std::string_view tasks = std::string_view(load).substr(load.find('/') + 1);
  return text::to_number<Pid>(tasks.substr(0, tasks.find(' '))) < few_tasks;
}

std::uint64_t ticks_since_boot() {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return static_cast<std::uint64_t>(now.tv_sec) * ticks_per_second() +
         static_cast<std::uint64_t>(now.tv_nsec) * ticks_per_second() / 1'000'000'000;
}

bool is_dying(Pid pid) {
  constexpr std::uint64_t exiting = 0x4;
  // The kernel turns any signal that will end a process into a pending KILL.
  constexpr std::uint64_t doomed = 1U << (SIGKILL - 1);
  const auto stat = ProcStat::read(pid);
  // A zombie is either done, or the first thread of a process whose others run on.
  return stat && stat->state != 'Z' && ((stat->fields[9] & exiting) != 0 || (stat->fields[31] & doomed) != 0);
}

std::optional<ProcStat> ProcStat::read(Pid pid) {
  if (pid <= 0) return std::nullopt;
  const std::string line = read_start(proc_path(pid, "stat"));
  // The name may hold anything, parentheses too.
  const auto open = line.find('(');
  const auto close = line.rfind(") ");
  if (open == std::string::npos || close == std::string::npos || close < open) return std::nullopt;
  ProcStat stat{.name = line.substr(open + 1, close - open - 1), .state = line[close + 2]};
  const char* next = line.data() + std::min(close + 4, line.size());
  const char* const end = line.data() + line.size();
  for (std::size_t field = 4; field < stat.fields.size() && next < end; ++field) {
    std::from_chars(next, end, stat.fields[field]);
    next = std::find(next, end - 1, ' ') + 1;
  }
  if (!proc_is_ours()) {
    const auto ours = [](Pid number) { return static_cast<std::uint64_t>(std::max<Pid>(number, 0)); };
    stat.fields[4] = ours(pid_of_listed(std::to_string(stat.fields[4])));
    stat.fields[5] = ours(::getpgid(static_cast<pid_t>(pid)));
    stat.fields[6] = ours(::getsid(static_cast<pid_t>(pid)));
  }
  return stat;
}

std::optional<ProcessEntry> inspect(Pid pid) {
  const auto stat = ProcStat::read(pid);
  return stat ? std::optional(to_entry(pid, *stat)) : std::nullopt;
}

std::optional<ProcessEntry> inspect_listed(Pid pid, const ProcessId& parent) {
  if (auto entry = inspect(pid); entry || pid <= 0) return entry;
  const pid_t group = ::getpgid(static_cast<pid_t>(pid));
  if (group < 0) return std::nullopt;
  return ProcessEntry{.id = {pid, parent.start},
                      .parent = parent.pid,
                      .group = group,
                      .session = std::max(::getsid(static_cast<pid_t>(pid)), 0),
                      .name = "a hidden process",
                      .unreadable = true};
}

ProcessTable children(const ProcessId& parent) {
  ProcessTable found;
  add_children(parent, threads_of({.id = parent}), found);
  return found;
}

std::string pid_space() {
  static const auto& name = immortal<std::string>([] {
    struct stat own{};
    ::stat("/proc/self/ns/pid", &own);
    return read_start("/proc/sys/kernel/random/boot_id").substr(0, 8) + "-" + std::to_string(own.st_ino);
  }());
  return name;
}

// The machine's own process 1 reaps. Any other is judged by whether it has let a zombie lie.
bool orphans_are_reaped() {
  constexpr ino_t first_namespace = 0xEFFFFFFC;
  struct stat own{};
  if (::stat("/proc/self/ns/pid", &own) == 0 && own.st_ino == first_namespace) return true;
  const auto init = inspect(1);
  return init && std::ranges::none_of(children(init->id), &ProcessEntry::zombie);
}

Pid tracer_of(Pid pid) {
  constexpr std::string_view key = "\nTracerPid:\t";
  const std::string status = read_start(proc_path(pid, "status"));
  const std::size_t at = status.find(key);
  Pid tracer = 0;
  if (at != std::string::npos)
    std::from_chars(&status[at + key.size()], status.data() + status.size(), tracer);
  return pid_of_listed(std::to_string(tracer));
}

ProcessTable process_table() { return read_listed_processes().table; }

Snapshot take_snapshot(Pid /*group*/) {
  Snapshot snapshot = read_listed_processes();
  const auto is_ours = [own = own_pid()](const ProcessEntry& entry) { return entry.id.pid == own; };
  if (std::ranges::none_of(snapshot.table, is_ours) || proc_hides_from_us())
    snapshot.coverage = Coverage::partial;
  return snapshot;
}

ProcessTable descendants(const ProcessId& root) {
  ProcessTable found;
  if (!kernel_lists_children()) {
    found = process_table();
  } else if (auto entry = inspect(root.pid); entry && entry->id == root) {
    const Pid newest_before = newest_pid();
    found.push_back(std::move(*entry));
    for (std::size_t next = 0; next < found.size(); ++next)
      add_children(found[next].id, threads_of(found[next]), found);
    add_newborn(newest_before, found);
  }
  found = with_descendants(found, [&](const ProcessEntry& entry) { return entry.id == root; });
  if (!found.empty()) found.erase(found.begin());
  return found;
}

std::filesystem::path folder_of(Pid pid) {
  std::error_code unknown;
  return std::filesystem::read_symlink(proc_path(pid, "cwd"), unknown);
}

std::filesystem::path program_of(Pid pid) {
  std::error_code unknown;
  return std::filesystem::read_symlink(proc_path(pid, "exe"), unknown);
}

std::string argument_block(Pid pid, std::size_t most_bytes) {
  std::string line(most_bytes, '\0');
  const Handle file = open_file(proc_path(pid, "cmdline"), O_RDONLY);
  line.resize(file ? read_some(file.native(), line).size() : 0);
  return line;
}

std::string image_of(Pid pid) {
  const auto stat = ProcStat::read(pid);
  if (!stat) return {};
  // Where its code starts and ends, and where its stack starts.
  return std::to_string(stat->fields[26]) + " " + std::to_string(stat->fields[27]) + " " +
         std::to_string(stat->fields[28]) + (addresses_are_random() ? "" : seed_of(pid));
}

Handle open_pid(Pid pid) { return Handle(::syscall(SYS_pidfd_open, static_cast<pid_t>(pid), 0)); }

bool came_from_terminal(const siginfo_t& origin) { return origin.si_code == SI_KERNEL; }

void send(const ProcessId& process, std::initializer_list<Signal> signals) {
  const Handle handle = open_process(process);
  for (const Signal signal : signals) {
    if (handle && ::syscall(SYS_pidfd_send_signal, handle.fd(), signal_number(signal), nullptr, 0) == 0)
      continue;
    // Before Linux 5.3, and under some containers' filters. An instant remains between check and signal.
    if (exists(process)) ::kill(static_cast<pid_t>(process.pid), signal_number(signal));
  }
}

}  // namespace paddock::os
