#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <paddock/command.hpp>
#include <string>
#include <vector>

#include "os/system/handle.hpp"

namespace paddock::os {

using Pid = std::int64_t;

/// A pid alone may come to mean a stranger. With its start time it means one process.
struct ProcessId {
  Pid pid = 0;
  std::uint64_t start = 0;  ///< In the system's own units; later is greater.
  bool operator==(const ProcessId&) const = default;
};

/// macOS numbers each process, and each program that one becomes. All are 0 where they are not known.
struct Birth {
  std::uint64_t serial = 0;         ///< Later is greater, whatever is done to the clock.
  std::uint64_t parent_serial = 0;  ///< It outlasts that parent, until the next exec.
  std::uint32_t version = 0;
  std::uint32_t parent_version = 0;  ///< The parent's at the fork, for good.
};

struct ProcessEntry {
  ProcessId id{};
  Pid parent = 0;
  Pid group = 0;    ///< 0 on Windows.
  Pid session = 0;  ///< 0 on Windows.
  bool zombie = false;
  bool stopped = false;
  std::string name{};
  std::uint64_t memory_bytes = 0;
  Duration cpu{};
  /// The kernel lists it, but shows nothing more, as under `hidepid`. Its start time is then only a lower
  /// bound.
  bool unreadable = false;
  Birth birth{};
  /// The signals up to 31 that it ignores, and those that it has handlers for. Signal N is bit N - 1.
  std::uint32_t ignored = 0;
  std::uint32_t caught = 0;
  Pid foreground = 0;         ///< The process group that has its terminal, or 0.
  bool busy = false;          ///< It needs only a processor or the disk to go on. Windows does not tell.
  std::uint32_t threads = 0;  ///< 0 if it is not known.
};
using ProcessTable = std::vector<ProcessEntry>;

bool is_older(const ProcessEntry& one, const ProcessEntry& other);

/// A positive value is the system's own number for any other. `dismiss` has a keeper stop its range.
enum class Signal : int { dismiss = -8, terminate, kill, resume, hangup, interrupt, suspend, freeze };
/// False on Windows.
bool has_signals();

Pid own_pid();
/// The session in which this program began, which it may have left since. 0 on Windows.
Pid first_session();
/// A word that two programs share only if each `ProcessId` means the same process to both.
std::string pid_space();

/// While it has, no new process gets its number. Windows has no such groups.
bool group_has_members(Pid group);
/// Nothing if it is outside this pid namespace, or gone.
std::optional<ProcessEntry> own_parent();
/// The nearest of our ancestors that `is_wanted` picks. It also gets the distance, which is 1 for the parent.
std::optional<ProcessEntry> find_ancestor(const std::function<bool(const ProcessEntry&, int)>& is_wanted);
std::optional<ProcessEntry> inspect(Pid pid);
/// Every process that can be seen, read in one pass.
ProcessTable process_table();
/// All below `root`, zombies too, as one snapshot. Parents come before their children.
ProcessTable descendants(const ProcessId& root);
/// Its name and arguments, with a NUL between them and cut short, or empty if they cannot be read. Windows
/// has only a line, which is cut at each space.
std::string argument_block(Pid pid, std::size_t most_bytes);
/// The same as words, but for empty ones.
std::vector<std::string> arguments_of(Pid pid, std::size_t most_bytes = std::size_t{1} << 20);
/// The same, joined by spaces.
std::string command_line(Pid pid, std::size_t most_bytes = 1024);
/// Its present folder, or empty if that cannot be read.
std::filesystem::path folder_of(Pid pid);
/// The file that it runs, or empty if that cannot be read.
std::filesystem::path program_of(Pid pid);

/// Its memory, with only its share of the pages that others use too. Nothing where that is not known. It is
/// slow.
std::optional<std::uint64_t> own_share_of_memory(Pid pid);
bool is_this_users(Pid pid);
/// False for one in another pid namespace.
bool counts_pids_as_we_do(Pid pid);

/// False if an orphan that exits may stay a zombie, as in a container whose process 1 is `sleep`.
bool orphans_are_reaped();

/// The debugger that is attached to it, or 0. Only a tracer can let a dead process be reaped.
Pid tracer_of(Pid pid);

/// Differs once the process has become another program, or the same one anew. Empty if it is not known.
std::string image_of(Pid pid);

/// Becomes ready when that process exits. Empty if it is gone, or if the system has no such handles.
Handle open_process(const ProcessId& process);
/// Does nothing if the pid has come to mean another process. Windows knows only `kill`, and `resume`, which
/// wakes a keeper.
void send(const ProcessId& process, std::initializer_list<Signal> signals);
/// Whether the system would refuse to signal it.
bool out_of_reach(Pid pid);

/// Those in `table` that `is_root` picks, and all below them. Parents come before their children.
ProcessTable with_descendants(const ProcessTable& table,
                              const std::function<bool(const ProcessEntry&)>& is_root);
/// Whether the pid still means that process, which may be a zombie.
bool exists(const ProcessId& process);
bool is_alive(const ProcessId& process);

}  // namespace paddock::os
