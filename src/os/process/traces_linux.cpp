// A mark is the soft limit on file locks, which Linux has not enforced since 2.4. It survives fork, exec,
// `env -i` and closed descriptors, and anyone may read it, even of a process that hides all else.
// A warden's mark is the soft limit on resident memory, of which the same is true.

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <map>

#include "os/process/proc_linux.hpp"
#include "os/process/traces.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"

namespace paddock::os {
namespace {

constexpr int pid_bits = 22;
/// A mark is one of these, plus a part of the token, above the keeper's pid. The narrow kind fits under the
/// hard limit of a host that adopts orphans.
constexpr std::uint64_t wide_marks = std::uint64_t{1} << 62;
constexpr std::uint64_t narrow_marks = std::uint64_t{1} << 29;

/// The topmost are left out, since such a host's own limit lies there.
constexpr std::uint64_t tokens_in(std::uint64_t marks) { return (marks >> pid_bits) - 1; }

bool is_mark(std::uint64_t limit) {
  const auto is_among = [&](std::uint64_t marks) {
    return limit >= marks && (limit - marks) >> pid_bits < tokens_in(marks);
  };
  return is_among(wide_marks) || is_among(narrow_marks);
}

bool is_wardens_mark(std::uint64_t limit) { return limit / wide_marks == 1; }

rlimit own_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_LOCKS, &limit);
  return limit;
}

/// Nothing if the hard limit leaves no room.
std::optional<std::uint64_t> limit_for(Mark mark, std::uint64_t hard_limit) {
  const std::uint64_t marks = hard_limit > wide_marks ? wide_marks : narrow_marks;
  const std::uint64_t limit =
      marks | (mark.token % tokens_in(marks)) << pid_bits | static_cast<std::uint64_t>(mark.author);
  return limit <= hard_limit ? std::optional(limit) : std::nullopt;
}

/// Of either width, since the hard limit of whoever put it there need not be ours.
bool is_limit_for(Mark mark, std::optional<std::uint64_t> limit) {
  return limit && (limit == limit_for(mark, RLIM_INFINITY) || limit == limit_for(mark, wide_marks));
}

std::string to_text(ThreadNumber thread) { return std::to_string(static_cast<std::uint32_t>(thread)); }

/// From /proc, since `prlimit` answers only for a process whose ids are all ours.
class SoftLimits {
 public:
  explicit SoftLimits(Pid pid) : table_(read_file(proc_path(pid, "limits")).value_or("")) {}

  [[nodiscard]] std::optional<std::uint64_t> locks() const { return find("\nMax file locks"); }
  [[nodiscard]] std::optional<Mark> wardens_mark() const {
    const std::uint64_t limit = find("\nMax resident set").value_or(0);
    if (!is_wardens_mark(limit)) return std::nullopt;
    return Mark{static_cast<Pid>(limit % (std::uint64_t{1} << pid_bits)), (limit - wide_marks) >> pid_bits};
  }
  /// Of either kind.
  [[nodiscard]] bool has(Mark mark) const {
    return is_limit_for(mark, locks()) || wardens_mark() == Mark{mark.author, mark.token % wardens_tokens};
  }

 private:
  [[nodiscard]] std::optional<std::uint64_t> find(std::string_view key) const {
    const std::size_t line = table_.find(key);
    const std::size_t at =
        line == std::string::npos ? line : table_.find_first_not_of(' ', line + key.size());
    if (at == std::string::npos) return std::nullopt;
    const std::string_view word = std::string_view(table_).substr(at, table_.find(' ', at) - at);
    return word == "unlimited" ? std::optional<std::uint64_t>(RLIM_INFINITY)
                               : text::to_number<std::uint64_t>(word);
  }

  std::string table_;
};

}  // namespace

bool has_room_for_marks() { return own_limit().rlim_max >= 2 * narrow_marks - (1U << pid_bits); }

void wear(Mark mark) {
  rlimit limit = own_limit();
  limit.rlim_cur = static_cast<rlim_t>(limit_for(mark, limit.rlim_max).value_or(limit.rlim_cur));
  ::setrlimit(RLIMIT_LOCKS, &limit);
}

void put_mark(const ProcessId& process, Mark mark) {
  const auto pid = static_cast<pid_t>(process.pid);
  rlimit limit{};
  if (::prlimit(pid, RLIMIT_LOCKS, nullptr, &limit) != 0 || !exists(process)) return;
  limit.rlim_cur = static_cast<rlim_t>(limit_for(mark, limit.rlim_max).value_or(limit.rlim_cur));
  ::prlimit(pid, RLIMIT_LOCKS, &limit, nullptr);
}

bool put_wardens_mark(Pid pid, Mark mark) {
  rlimit limit{};
  if (::prlimit(static_cast<pid_t>(pid), RLIMIT_RSS, nullptr, &limit) != 0) return false;
  // Someone has set it, and so someone reads it.
  if (limit.rlim_cur != RLIM_INFINITY && !is_wardens_mark(limit.rlim_cur)) return false;
  limit.rlim_cur = wide_marks | mark.token << pid_bits | static_cast<std::uint64_t>(mark.author);
  return ::prlimit(static_cast<pid_t>(pid), RLIMIT_RSS, &limit, nullptr) == 0;
}

std::optional<Mark> wardens_mark_on(Pid pid) { return SoftLimits(pid).wardens_mark(); }

std::vector<Pid> children_of_thread(Pid pid, ThreadNumber thread) {
  const std::string listed = read_file(proc_path(pid, "task/" + to_text(thread) + "/children")).value_or("");
  std::vector<Pid> found;
  for (const std::string_view word : text::split(listed, ' ')) found.push_back(pid_of_listed(word));
  return found;
}

bool has_ended(Pid pid, ThreadNumber thread) {
  const std::string tasks = proc_path(pid, "task/");
  return ::access((tasks + to_text(thread)).c_str(), F_OK) != 0 && errno == ENOENT &&
         ::access(tasks.c_str(), F_OK) == 0;
}

std::vector<Marked> marked_processes(std::uint64_t since) {
  std::map<Pid, Marked> found;
  const Pid newest_before = newest_pid();
  for (ProcessEntry& entry : process_table()) {
    if (entry.zombie || entry.id.start < since) continue;
    // One that has gone by now may have left a child, which is among the newborn.
    const auto mark = wardens_mark_on(entry.id.pid);
    const auto again = mark ? inspect(entry.id.pid) : std::nullopt;
    if (const os::Pid pid = entry.id.pid; !again || again->id == entry.id)
      found[pid] = {std::move(entry), mark};
  }
  chase_newborn(newest_before, [&](Pid pid) {
    const auto stat = found.contains(pid) ? std::nullopt : ProcStat::read(pid);
    const auto mark = stat && !stat->is_thread() ? wardens_mark_on(pid) : std::nullopt;
    auto entry = mark ? inspect(pid) : std::nullopt;
    if (entry && !entry->zombie && entry->id.start >= since) found[pid] = {std::move(*entry), mark};
  });
  std::vector<Marked> all;
  all.reserve(found.size());
  for (auto& [pid, marked] : found) all.push_back(std::move(marked));
  return all;
}

bool may_be_kin(Pid /*pid*/) { return true; }

Descent descent_of(Pid pid, Mark mark) {
  const rlimit own = own_limit();
  const SoftLimits limits(pid);
  if (limits.has(mark)) return Descent::proven;
  const auto worn = limits.locks();
  if (!worn || !limit_for(mark, own.rlim_max)) return Descent::possible;
  // Another range's mark replaces ours if that range lies inside this one.
  return is_mark(*worn) && worn != own.rlim_cur ? Descent::possible : Descent::excluded;
}

void kill_newborn(Mark mark) {
  constexpr int looks = 64;
  constexpr Pid depth = 4;
  for (int look = 0; look < looks && mark.token != 0; ++look) {
    const Pid newest = newest_pid();
    for (Pid pid = newest; pid > newest - depth; --pid) {
      // A thread has a number too, and may be an app's that wears the mark while it forks.
      const auto stat = ProcStat::read(pid);
      if (stat && !stat->is_thread() && SoftLimits(pid).has(mark))
        send({pid, stat->fields[22]}, {Signal::kill});
    }
  }
}

Pid author_of_mark(Pid pid) {
  const std::uint64_t worn = SoftLimits(pid).locks().value_or(0);
  return is_mark(worn) ? static_cast<Pid>(worn % (std::uint64_t{1} << pid_bits)) : 0;
}

// An exec cuts a read short. If it has ended since, a second read has the new program's.
std::optional<std::string> first_environment(Pid pid) {
  for (int reads = 0; reads < 2; ++reads) {
    auto environment = read_file(proc_path(pid, "environ"));
    if (environment && environment->ends_with('\0')) return environment;
    const auto stat = ProcStat::read(pid);
    if (!stat) return "";
    // An exec sets the start of the code last.
    const bool is_in_exec = stat->fields[26] == 0;
    const bool is_cut_short = environment && environment->size() < stat->fields[51] - stat->fields[50];
    if (!is_in_exec && !is_cut_short) return environment.value_or("");
  }
  return std::nullopt;
}

// The link's text, since `stat` on a stranger's file could hang with its mount.
std::string stream_name(Pid pid, int descriptor) {
  std::error_code unknown;
  return std::filesystem::read_symlink(proc_path(pid, "fd/" + std::to_string(descriptor)), unknown);
}

std::optional<PipeState> input_pipe_of(Pid pid) {
  if (!stream_name(pid, STDIN_FILENO).starts_with("pipe:")) return std::nullopt;
  const Handle pipe = open_file(proc_path(pid, "fd/0"), O_RDONLY | O_NONBLOCK);
  pollfd state{pipe.fd(), POLLIN, 0};
  if (!pipe || retry([&] { return ::poll(&state, 1, 0); }) < 0) return std::nullopt;
  return PipeState{.has_writer = (state.revents & POLLHUP) == 0, .has_unread = (state.revents & POLLIN) != 0};
}

bool holds_further_pipe(Pid pid) {
  return std::ranges::any_of(list_folder(proc_path(pid, "fd")), [pid](const std::string& name) {
    const int descriptor = text::to_number<int>(name).value_or(0);
    return descriptor > STDERR_FILENO && stream_name(pid, descriptor).starts_with("pipe:");
  });
}

std::unique_ptr<ForkWatch> ForkWatch::open() { return nullptr; }

}  // namespace paddock::os
