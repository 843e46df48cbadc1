#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <stdexcept>

#include "foreground/main_loop.hpp"
#include "os/process/signal_posix.hpp"
#include "os/system/posix.hpp"

namespace paddock::foreground {
namespace {

/// One byte for each signal: its number, with this bit if it came from the terminal. 0 only wakes.
constexpr unsigned char typed = 0x80;
volatile std::sig_atomic_t bell = -1;
std::atomic<bool> asked_to_leave = false;

void ring(unsigned char news) {
  const int cause = errno;
  [[maybe_unused]] const auto full = ::write(bell, &news, 1);
  errno = cause;
}

void on_signal(int signal, siginfo_t* origin, void* /*context*/) {
  if (os::asks_to_leave(signal)) asked_to_leave = true;
  ring(static_cast<unsigned char>(signal | (os::came_from_terminal(*origin) ? typed : 0)));
}

/// A handler, unlike a block or SIG_IGN, is not handed on to the command.
void listen_for(int signal) {
  struct sigaction action{};
  ::sigaction(signal, nullptr, &action);
  if (action.sa_handler == SIG_IGN) return;
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  ::sigaction(signal, &action, nullptr);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  ::pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
}

std::optional<Notice::Kind> kind_of(int signal, bool from_terminal, MainLoop::Role role) {
  using Kind = Notice::Kind;
  const bool has_command = role >= MainLoop::Role::runner;
  if ((signal == SIGQUIT || signal == SIGWINCH) && has_command && !from_terminal) return Kind::for_command;
  switch (signal) {
    case 0:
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
  os::Handle alarm;
  Role role = Role::server;
};

MainLoop::MainLoop(Role role) : platform_(std::make_unique<Platform>()) {
  auto pipe = os::make_pipe();
  if (!pipe) throw std::runtime_error(pipe.error().message);
  platform_->alarm = std::move((*pipe)[0]);
  os::set_nonblocking((*pipe)[1]);
  bell = static_cast<int>((*pipe)[1].release());  // Handlers may use it until the process ends.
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

// The pipe stays open, or a late signal's write would raise SIGPIPE, whose handler writes.
MainLoop::~MainLoop() {
  drop_tasks();
  platform_->alarm.release();
}

bool MainLoop::was_asked_to_leave() { return asked_to_leave; }

void MainLoop::wake() { ring(0); }

std::vector<Notice> MainLoop::wait() {
  // ThreadSanitizer runs no signal handler during a `read`, so the sleep is here.
  pollfd alarm{platform_->alarm.fd(), POLLIN, 0};
  os::retry([&] { return ::poll(&alarm, 1, -1); });
  std::array<unsigned char, 256> news{};
  const auto count = os::retry([&] { return ::read(platform_->alarm.fd(), news.data(), news.size()); });
  std::vector<Notice> notices;
  for (ssize_t index = 0; index < count; ++index) {
    const unsigned char item = news[static_cast<std::size_t>(index)];
    const int signal = item & ~typed;
    if (const auto kind = kind_of(signal, (item & typed) != 0, platform_->role))
      notices.push_back({*kind, signal});
  }
  return notices;
}

void die_of(int signal) {
  const rlimit none{};
  ::setrlimit(RLIMIT_CORE, &none);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  ::pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::ignore = std::signal(signal, SIG_DFL);
  std::ignore = std::raise(signal);
}

}  // namespace paddock::foreground
