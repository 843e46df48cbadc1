#include <algorithm>
#include <array>

#include "keeper/windows.hpp"

namespace paddock::keeper {
namespace {

BOOL WINAPI shrug_off(DWORD event) {
  // After any other event the process ends as this returns. Until the system insists, the range can be
  // stopped.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) ::Sleep(INFINITE);
  return TRUE;
}

/// Empty if it is dead. A later holder of its pid would be younger than we are.
os::Handle open_host(os::Pid pid) {
  os::Handle process = os::open_pid(pid);
  const auto host = os::inspect(process);
  const auto keeper = os::inspect(os::own_pid());
  return host && keeper && host->id.start <= keeper->id.start ? std::move(process) : os::Handle();
}

bool is_alone_on_console() {
  DWORD first = 0;
  return ::GetConsoleProcessList(&first, 1) == 1;
}

}  // namespace

HostLink::HostLink(os::Native connection, os::Pid host, bool shares_callers_streams)
    : platform_(std::make_unique<Platform>(connection)) {
  ::SetConsoleCtrlHandler(shrug_off, TRUE);
  // A new process group starts with Ctrl-C ignored, and commands would inherit that.
  ::SetConsoleCtrlHandler(nullptr, FALSE);
  // They inherit this too: a missing library or disk fails, and does not wait behind a dialog.
  ::SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX);
  platform_->owns_console = !shares_callers_streams || is_alone_on_console();
  platform_->host_process = open_host(host);
  gone_ = !platform_->host_process;
}

HostLink::~HostLink() {
  // The last report may still be on its way, and the end of the process would cancel it.
  if (!gone_ && platform_->output.busy()) ::WaitForSingleObject(os::raw(platform_->output.event()), 1000);
}

void HostLink::wait(const containment::Wakeup& wakeup) {
  Platform& own = *platform_;
  std::vector<HANDLE> watched;
  if (!gone()) {
    own.input.await();
    watched = {os::raw(own.input.event()), os::raw(own.host_process)};
    if (!unsent_.empty()) watched.push_back(os::raw(own.output.event()));
  }
  if (own.alarm) watched.push_back(os::raw(own.alarm));
  if (wakeup.handle != os::no_handle) watched.push_back(os::raw(wakeup.handle));
  const DWORD timeout =
      wakeup.after ? static_cast<DWORD>(std::min<Duration>(*wakeup.after, std::chrono::hours(1)).count())
                   : INFINITE;
  if (watched.empty()) return ::Sleep(timeout);
  ::WaitForMultipleObjects(static_cast<DWORD>(watched.size()), watched.data(), FALSE, timeout);
  if (gone()) return;

  std::array<char, 16384> buffer;
  const auto bytes = own.input.read(buffer);
  if (bytes) orders_.feed(*bytes);
  if (!bytes || os::is_signalled(own.host_process)) gone_ = true;
}

bool HostLink::take_dismissal() { return false; }
bool HostLink::was_tree_terminated() { return false; }

std::optional<wire::Order> HostLink::next_order() {
  auto order = orders_.next();
  if (const auto* handles = order ? std::get_if<wire::Handles>(&*order) : nullptr) {
    for (const auto value : handles->values) handles_.emplace_back(static_cast<os::Native>(value));
  }
  return order;
}

void HostLink::flush() {
  os::PipeOutput& output = platform_->output;
  if (!unsent_.empty() && !output.busy()) output.write(std::exchange(unsent_, {}));
  if (!output.busy() && output.broken()) gone_ = true;
}

}  // namespace paddock::keeper
