#include "os/process/signal_posix.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <paddock/status.hpp>

#include "text/strings.hpp"

namespace paddock {

namespace {

constexpr auto signal_names = std::to_array<std::pair<int, std::string_view>>({
    {SIGHUP, "HUP"},   {SIGINT, "INT"},   {SIGQUIT, "QUIT"}, {SIGILL, "ILL"},       {SIGTRAP, "TRAP"},
    {SIGABRT, "ABRT"}, {SIGBUS, "BUS"},   {SIGFPE, "FPE"},   {SIGKILL, "KILL"},     {SIGUSR1, "USR1"},
    {SIGSEGV, "SEGV"}, {SIGUSR2, "USR2"}, {SIGPIPE, "PIPE"}, {SIGALRM, "ALRM"},     {SIGTERM, "TERM"},
    {SIGSTOP, "STOP"}, {SIGTSTP, "TSTP"}, {SIGTTIN, "TTIN"}, {SIGTTOU, "TTOU"},     {SIGXCPU, "XCPU"},
    {SIGXFSZ, "XFSZ"}, {SIGPROF, "PROF"}, {SIGIO, "IO"},     {SIGVTALRM, "VTALRM"}, {SIGSYS, "SYS"},
    {SIGCONT, "CONT"}, {SIGCHLD, "CHLD"}, {SIGURG, "URG"},   {SIGWINCH, "WINCH"},
});

const pid_t session_at_start = ::getsid(0);

}  // namespace

std::string signal_name(int signal) {
  for (const auto& [number, known] : signal_names) {
    if (number == signal) return std::string(known);
  }
  return std::to_string(signal);
}

std::optional<int> parse_signal(std::string_view name) {
  const std::string wanted = text::lower(name);
  for (const auto& [number, known] : signal_names) {
    if (wanted == text::lower(known) || wanted == "sig" + text::lower(known)) return number;
  }
  const auto number = text::to_number<int>(name);
  return number > 0 && number < NSIG ? number : std::nullopt;
}

namespace os {

Pid own_pid() { return ::getpid(); }

Pid first_session() { return session_at_start; }

int signal_number(Signal signal) {
  switch (signal) {
    case Signal::dismiss: return SIGURG;
    case Signal::terminate: return SIGTERM;
    case Signal::kill: return SIGKILL;
    case Signal::resume: return SIGCONT;
    case Signal::hangup: return SIGHUP;
    case Signal::interrupt: return SIGINT;
    case Signal::suspend: return SIGTSTP;
    case Signal::freeze: return SIGSTOP;
  }
  return static_cast<int>(signal);
}

bool has_signals() { return true; }

sigset_t signal_set(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

void block_signals(std::initializer_list<int> signals) {
  const sigset_t set = signal_set(signals);
  ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
}

void unblock_signals(std::initializer_list<int> signals) {
  const sigset_t set = signal_set(signals);
  ::pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
}

SignalsBlocked::SignalsBlocked() {
  sigset_t all;
  sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &previous_);
}

SignalsBlocked::SignalsBlocked(std::initializer_list<int> signals) {
  const sigset_t set = signal_set(signals);
  ::pthread_sigmask(SIG_BLOCK, &set, &previous_);
}

SignalsBlocked::~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

bool is_ignored(int signal) {
  struct sigaction action{};
  return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

void set_handler(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  ::sigaction(signal, &action, nullptr);
}

void ring(int bell, int byte) {
  const int cause = errno;
  const auto news = static_cast<unsigned char>(byte);
  [[maybe_unused]] const auto full = ::write(bell, &news, 1);
  errno = cause;
}

Pid fork_with_signals_blocked() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = ::fork();
  if (pid != 0) ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return pid;
}

bool group_has_members(Pid group) {
  return group > 1 && (::killpg(static_cast<pid_t>(group), 0) == 0 || errno != ESRCH);
}

void send_to_group(Pid group, std::initializer_list<Signal> signals) {
  if (group <= 1) return;  // To `kill`, these mean our own group and everyone.
  for (const Signal signal : signals) ::killpg(static_cast<pid_t>(group), signal_number(signal));
}

Handle open_process(const ProcessId& process) {
  Handle handle = open_pid(process.pid);
  // Checked after the open: if the pid means that process now, it did when the handle was made.
  return handle && exists(process) ? std::move(handle) : Handle();
}

bool out_of_reach(Pid pid) { return pid > 0 && ::kill(static_cast<pid_t>(pid), 0) != 0 && errno == EPERM; }

}  // namespace os
}  // namespace paddock
