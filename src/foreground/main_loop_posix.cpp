#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>

#include "foreground/main_loop.hpp"
#include "os/process/signal_posix.hpp"
#include "os/system/posix.hpp"

namespace paddock::foreground {
namespace {

/// One byte for each signal: its number, with this bit if it came from the terminal.
constexpr unsigned char typed = 0x80;
volatile std::sig_atomic_t bell = -1;

void on_signal(int signal, siginfo_t* origin, void* /*context*/) {
  os::ring(bell, signal | (os::came_from_terminal(*origin) ? typed : 0));
}

void listen_for(int signal) {
  if (os::is_ignored(signal)) return;
  os::set_handler(signal, on_signal);
  os::unblock_signals({signal});
}

std::optional<Notice::Kind> kind_of(int signal, bool from_terminal, MainLoop::Role role) {
  using Kind = Notice::Kind;
  const bool has_command = role >= MainLoop::Role::runner;
  if ((signal == SIGQUIT || signal == SIGWINCH) && has_command && !from_terminal) return Kind::for_command;
  switch (signal) {
    case SIGPIPE: return std::nullopt;
    case SIGINT:
    case SIGQUIT: return from_terminal ? Kind::typed_interrupt : Kind::leave;
    case SIGTERM:
    case SIGHUP: return Kind::leave;
    case SIGTSTP: return Kind::typed_suspend;
    case SIGCONT: return Kind::resumed;
    case SIGWINCH: return Kind::resized;
    case SIGCHLD: return Kind::child_changed;
    default: return Kind::for_command;
  }
}

}  // namespace

struct MainLoop::Platform {
  std::optional<os::Watch> alarm;
  os::Handle bell;
  Role role = Role::server;
  std::function<void(Notice)> on_notice;

  void await() {
    alarm->when_readable([this] {
      await();
      tell();
    });
  }

  void tell() const {
    std::array<char, 256> news;
    const auto count = ::read(alarm->fd(), news.data(), news.size());
    for (ssize_t index = 0; index < count; ++index) {
      const auto item = static_cast<unsigned char>(news[static_cast<std::size_t>(index)]);
      const int signal = item & ~typed;
      if (const auto kind = kind_of(signal, (item & typed) != 0, role)) on_notice({*kind, signal});
    }
  }
};

MainLoop::MainLoop(Role role) : Loop(Thread::callers), platform_(std::make_unique<Platform>()) {
  auto pipe = os::make_pipe();
  if (!pipe) throw std::runtime_error(pipe.error().message);
  platform_->alarm.emplace(*this, std::move((*pipe)[0]));
  platform_->bell = std::move((*pipe)[1]);
  os::set_nonblocking(platform_->bell);
  bell = platform_->bell.fd();
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGCONT, SIGWINCH, SIGCHLD, SIGPIPE})
    listen_for(signal);
  platform_->role = role;
  if (role >= Role::viewer) listen_for(SIGTSTP);
  if (role >= Role::runner) {
    for (const int signal : {SIGUSR1, SIGUSR2, SIGALRM}) listen_for(signal);
  }
  constexpr std::array not_passed_on{SIGKILL, SIGSTOP, SIGTTIN, SIGTTOU, SIGSEGV,
                                     SIGBUS,  SIGFPE,  SIGILL,  SIGTRAP, SIGSYS};
  for (int signal = 1; role == Role::wrapper && signal < NSIG; ++signal) {
    if (std::ranges::count(not_passed_on, signal) == 0) listen_for(signal);
  }
}

// The handlers stay, and their writes then fail.
MainLoop::~MainLoop() { bell = -1; }

void MainLoop::run(const std::function<void(Notice)>& on_notice) {
  platform_->on_notice = on_notice;
  platform_->await();
  Loop::run();
  const std::lock_guard lock(*this);
  platform_->tell();
}

bool ignores_hang_up() { return os::is_ignored(SIGHUP); }

void die_of(int signal) {
  const rlimit none{};
  ::setrlimit(RLIMIT_CORE, &none);
  os::unblock_signals({signal});
  std::ignore = std::signal(signal, SIG_DFL);
  std::ignore = std::raise(signal);
}

}  // namespace paddock::foreground
