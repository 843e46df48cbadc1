#include <sys/event.h>
#include <unistd.h>

#include <algorithm>

#include "os/process/libproc_macos.hpp"
#include "os/process/traces.hpp"
#include "os/system/posix.hpp"

namespace paddock::os {
namespace {

class KqueueForkWatch final : public ForkWatch {
 public:
  explicit KqueueForkWatch(Handle queue) : queue_(std::move(queue)) {}

  [[nodiscard]] Native handle() const override { return queue_.native(); }

  bool add(Pid pid) override {
    struct kevent change{};
    EV_SET(&change, static_cast<std::uintptr_t>(pid), EVFILT_PROC, EV_ADD | EV_CLEAR,
           NOTE_FORK | NOTE_EXEC | NOTE_EXIT, 0, nullptr);
    return ::kevent(queue_.fd(), &change, 1, nullptr, 0, nullptr) == 0;
  }

  // Any beyond these keep the queue readable.
  bool take_news() override {
    std::array<struct kevent, 256> events{};
    const timespec no_wait{};
    return ::kevent(queue_.fd(), nullptr, 0, events.data(), static_cast<int>(events.size()), &no_wait) > 0;
  }

 private:
  Handle queue_;
};

}  // namespace

// No limit of another process can be read here, so there is no place for a mark.
bool has_room_for_marks() { return false; }
void wear(Mark /*mark*/) {}
void put_mark(const ProcessId& /*process*/, Mark /*mark*/) {}
Pid author_of_mark(Pid /*pid*/) { return 0; }
bool put_wardens_mark(Pid /*pid*/, Mark /*mark*/) { return false; }
std::optional<Mark> wardens_mark_on(Pid /*pid*/) { return std::nullopt; }
std::vector<Pid> children_of_thread(Pid /*pid*/, ThreadNumber /*thread*/) { return {}; }
bool has_ended(Pid /*pid*/, ThreadNumber /*thread*/) { return false; }
Pid newest_pid() { return 0; }

void kill_newborn(Mark /*mark*/) {}

std::vector<Marked> marked_processes(std::uint64_t since) {
  std::vector<Marked> found;
  for (ProcessEntry& entry : process_table()) {
    if (!entry.zombie && entry.id.start >= since) found.push_back({std::move(entry)});
  }
  return found;
}

// A coalition is inherited, and only the privileged can leave it. What launchd starts on a command's behalf,
// as for `open`, may get that command's environment and streams, but has a coalition of its own.
bool may_be_kin(Pid pid) {
  const auto ours = read_record<CoalitionRecord>(own_pid());
  const auto theirs = read_record<CoalitionRecord>(pid);
  return ours && theirs && ours->resource_coalition == theirs->resource_coalition;
}

Descent descent_of(Pid pid, Mark /*mark*/) { return may_be_kin(pid) ? Descent::possible : Descent::excluded; }

std::string stream_name(Pid pid, int descriptor) {
  const auto read = [&](int flavor, auto& record) {
    constexpr int size = sizeof record;
    return ::proc_pidfdinfo(static_cast<int>(pid), descriptor, flavor, &record, size) == size;
  };
  if (pipe_fdinfo pipe{}; read(PROC_PIDFDPIPEINFO, pipe)) {
    // Each end has a handle, and knows the other's for as long as that is open.
    const std::uint64_t lower = std::min(pipe.pipeinfo.pipe_handle, pipe.pipeinfo.pipe_peerhandle);
    return lower == 0 ? "" : "pipe " + std::to_string(lower);
  }
  vnode_fdinfowithpath file{};
  return read(PROC_PIDFDVNODEPATHINFO, file) ? std::data(file.pvip.vip_path) : "";
}

std::optional<PipeState> input_pipe_of(Pid pid) {
  pipe_fdinfo pipe{};
  constexpr int size = sizeof pipe;
  if (::proc_pidfdinfo(static_cast<int>(pid), STDIN_FILENO, PROC_PIDFDPIPEINFO, &pipe, size) != size)
    return std::nullopt;
  return PipeState{.has_writer = pipe.pipeinfo.pipe_peerhandle != 0,
                   .has_unread = pipe.pipeinfo.pipe_stat.vst_size != 0};
}

bool holds_further_pipe(Pid /*pid*/) { return false; }

std::unique_ptr<ForkWatch> ForkWatch::open() {
  Handle queue(::kqueue());
  if (!queue || ::fcntl(queue.fd(), F_SETFD, FD_CLOEXEC) != 0) return nullptr;
  return std::make_unique<KqueueForkWatch>(std::move(queue));
}

}  // namespace paddock::os
