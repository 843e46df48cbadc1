#pragma once

// What ties a process to a range after it has lost its parent, its group and its session. Windows
// has only those that the keeper and setup use, and they find nothing there.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "os/process/process.hpp"

namespace paddock::os {

/// How much of the process table could be read.
enum class Coverage { whole, one_group, partial };

struct Snapshot {
  ProcessTable table{};
  Coverage coverage = Coverage::partial;
};
/// The process table. Where a sandbox refuses that, it may still show this group.
Snapshot take_snapshot(Pid group);

/// Names one range among all that live.
struct Mark {
  Pid author = 0;  ///< The range's keeper, or the process from which all that wear the mark descend.
  std::uint64_t token = 0;
  bool operator==(const Mark&) const = default;
};
bool has_room_for_marks();
/// Gives this process the mark, which all its descendants inherit, if there is room for one. It is safe
/// between fork and exec.
void wear(Mark mark);
/// The same for another process of this user's. Only the children that it has from now on inherit it.
void put_mark(const ProcessId& process, Mark mark);
/// Of the mark that it wears, or 0.
Pid author_of_mark(Pid pid);

/// A warden's mark has a place of its own, so a process can wear one beside a keeper's. Its token is below
/// this.
inline constexpr std::uint64_t wardens_tokens = std::uint64_t{1} << 40;
/// False if there is no room for it, or if the process is not ours to change. It must not have ended.
bool put_wardens_mark(Pid pid, Mark mark);
std::optional<Mark> wardens_mark_on(Pid pid);

/// A thread's number, as /proc shows it.
enum class ThreadNumber : std::uint32_t {};
/// The children that this thread of the process has forked, where the kernel lists them.
std::vector<Pid> children_of_thread(Pid pid, ThreadNumber thread);
/// False if it cannot be told.
bool has_ended(Pid pid, ThreadNumber thread);

struct Marked {
  ProcessEntry entry{};
  std::optional<Mark> wardens_mark{};
};
/// The living whose `ProcessId::start` is at least `since`. Of a chain in which each forks and exits at once,
/// it has at least one link.
std::vector<Marked> marked_processes(std::uint64_t since);

/// The pid that was given out last, or 0 if that is not known.
Pid newest_pid();
/// Kills those among the very newest processes that wear it. A chain in which each forks and exits at once
/// has moved on by the time that a whole snapshot has been judged.
void kill_newborn(Mark mark);

enum class Descent { proven, possible, excluded };
/// Whether it descends from the process that was given this mark, by a child of ours or by ourselves.
Descent descent_of(Pid pid, Mark mark);
/// False if the system itself has started it on someone's behalf, as far as the system tells.
bool may_be_kin(Pid pid);

/// The environment that its program was started with: entries that each end in NUL. Empty if it is hidden.
/// Nothing if the process seems to be between two programs.
std::optional<std::string> first_environment(Pid pid);

/// The same for both ends of a pipe, and for all who have one terminal open. Empty if it is not known.
std::string stream_name(Pid pid, int descriptor);

struct PipeState {
  bool has_writer = false;
  bool has_unread = false;
};
/// Nothing unless its standard input is a pipe that has no name.
std::optional<PipeState> input_pipe_of(Pid pid);
/// Whether it has such a pipe beyond its standard streams. Linux only.
bool holds_further_pipe(Pid pid);

/// Tells when any of some processes forks, execs or exits. It does not tell who was born.
class ForkWatch {
 public:
  /// Null where only the privileged can be told.
  static std::unique_ptr<ForkWatch> open();
  ForkWatch() = default;
  ForkWatch(const ForkWatch&) = delete;
  ForkWatch& operator=(const ForkWatch&) = delete;
  virtual ~ForkWatch() = default;

  /// Readable while there is news.
  [[nodiscard]] virtual Native handle() const = 0;
  /// It may be called again for the same process. False if that is exiting, or is not ours to watch.
  virtual bool add(Pid pid) = 0;
  /// False if there was none.
  virtual bool take_news() = 0;
};

}  // namespace paddock::os
