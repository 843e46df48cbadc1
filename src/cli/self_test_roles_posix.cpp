#include <spawn.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "cli/self_test_roles.hpp"
#include "os/host/host.hpp"
#include "os/process/traces.hpp"
#include "os/system/posix.hpp"

namespace paddock::cli::self_test {
namespace {

constexpr std::string_view plain_child = "child";
constexpr std::string_view deaf_child = "ignores TERM";
constexpr std::string_view new_session = "setsid";
constexpr std::string_view without_hangup = "nohup";
constexpr std::string_view detached_orphan = "detached, as by Node";
constexpr std::string_view double_fork = "double fork";
constexpr std::string_view without_environment = "daemon, env -i";
constexpr std::string_view without_descriptors = "daemon, closed descriptors";
constexpr std::string_view without_either = "daemon, both";

bool keeps_its_parent(std::string_view escape) {
  return escape == plain_child || escape == deaf_child || escape == new_session;
}

void leave_an_orphan() {
  if (::fork() != 0) ::_exit(0);
}

void take_steps_of(std::string_view escape) {
  if (escape == deaf_child) std::ignore = std::signal(SIGTERM, SIG_IGN);
  if (escape == deaf_child || escape == without_hangup) std::ignore = std::signal(SIGHUP, SIG_IGN);
  if (escape == without_hangup || escape == detached_orphan) leave_an_orphan();
  if (escape == plain_child || escape == deaf_child || escape == without_hangup) return;
  ::setsid();
  if (escape != new_session && escape != detached_orphan) leave_an_orphan();
  if (escape == detached_orphan || escape == without_descriptors || escape == without_either) {
    const int null = ::open("/dev/null", O_RDWR);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(null, stream);
    os::close_descriptors(3, {});
  }
}

}  // namespace

std::vector<Escape> escapes() {
  return {{plain_child},         {deaf_child},          {new_session},
          {without_hangup},      {detached_orphan},     {double_fork},
          {without_environment}, {without_descriptors}, {without_either, !os::has_room_for_marks()}};
}

// The role that calls this has one thread, so its child may allocate.
void start_escapee(const std::filesystem::path& folder, std::string_view escape) {
  const auto argv = escapee_command(folder);
  const bool keeps_environment = escape != without_environment && escape != without_either;
  const auto environment = keeps_environment ? os::environment() : std::vector<std::string>();
  const pid_t child = ::fork();
  if (child == 0) {
    take_steps_of(escape);
    ::execve(argv[0].c_str(), os::c_strings(argv).data(), os::c_strings(environment).data());
    ::_exit(1);
  }
  if (child > 0 && !keeps_its_parent(escape)) os::retry([&] { return ::waitpid(child, nullptr, 0); });
}

os::Handle open_own_terminal() { return os::open_file("/dev/tty", O_WRONLY); }

std::string system_name() {
  utsname system{};
  ::uname(&system);
  return std::string(system.sysname) + " " + system.release + " " + system.machine;
}

Subprocess::Subprocess(const std::vector<std::string>& argv) {
  const auto environment = os::environment();
  pid_t pid = 0;
  if (::posix_spawn(&pid, argv[0].c_str(), nullptr, nullptr, os::c_strings(argv).data(),
                    os::c_strings(environment).data()) == 0) {
    child_ = pid;
  }
}

Subprocess::~Subprocess() {
  const auto pid = static_cast<pid_t>(child_);
  // If SIGCHLD is ignored, one that has exited is reaped already, and its pid is anyone's.
  if (pid <= 0 || ::waitpid(pid, nullptr, WNOHANG) != 0) return;
  ::kill(pid, SIGKILL);
  os::retry([&] { return ::waitpid(pid, nullptr, 0); });
}

}  // namespace paddock::cli::self_test
