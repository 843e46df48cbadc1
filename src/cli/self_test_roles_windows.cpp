#include "cli/self_test_roles.hpp"
#include "os/process/command_windows.hpp"
#include "text/path.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): only the headers for drivers declare it.
extern "C" __declspec(dllimport) LONG WINAPI RtlGetVersion(OSVERSIONINFOW* version);

namespace paddock::cli::self_test {
namespace {

constexpr std::string_view plain_child = "child";
constexpr std::string_view deaf_child = "ignores Ctrl-C";
constexpr std::string_view detached_child = "detached";
constexpr std::string_view breakaway = "asks to leave its job";
constexpr std::string_view orphan = "orphan";
constexpr std::string_view detached_orphan = "detached orphan";

/// Empty if it could not be started.
os::Handle start(const std::vector<std::string>& argv, DWORD flags) {
  const auto invocation = os::invoke(text::to_path(argv[0]), std::span(argv).subspan(1));
  auto started = invocation ? os::start_process({.invocation = *invocation, .flags = flags}) : std::nullopt;
  return started ? std::move(started->process) : os::Handle();
}

}  // namespace

std::vector<Escape> escapes() {
  return {{plain_child}, {deaf_child},   {detached_child},
          {breakaway},   {orphan, true}, {detached_orphan, true}};
}

void start_escapee(const std::filesystem::path& folder, std::string_view escape) {
  DWORD flags = 0;
  if (escape == deaf_child) flags = CREATE_NEW_PROCESS_GROUP;
  if (escape == detached_child || escape == detached_orphan) flags = DETACHED_PROCESS;
  if (escape == orphan || escape == detached_orphan) {
    if (const os::Handle relay = start(relay_command(folder), flags))
      ::WaitForSingleObject(os::raw(relay), INFINITE);
    return;
  }
  // A job that holds it refuses this.
  if (escape == breakaway && start(escapee_command(folder), CREATE_BREAKAWAY_FROM_JOB)) return;
  start(escapee_command(folder), flags);
}

os::Handle open_own_terminal() {
  return os::own(::CreateFileW(L"CONOUT$", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                               nullptr, OPEN_EXISTING, 0, nullptr));
}

std::string system_name() {
  OSVERSIONINFOW version{};
  version.dwOSVersionInfoSize = sizeof version;
  ::RtlGetVersion(&version);  // `GetVersionEx` tells a program without a manifest that it is on Windows 8.
  return "Windows " + std::to_string(version.dwMajorVersion) + "." + std::to_string(version.dwMinorVersion) +
         "." + std::to_string(version.dwBuildNumber);
}

Subprocess::Subprocess(const std::vector<std::string>& argv)
    : child_(start(argv, CREATE_NO_WINDOW).release()) {}

Subprocess::~Subprocess() {
  if (const os::Handle process{child_}) ::TerminateProcess(os::raw(process), os::killed_exit_code);
}

}  // namespace paddock::cli::self_test
