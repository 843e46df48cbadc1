#include "keeper/spawn.hpp"
#include "keeper/windows.hpp"
#include "os/host/host.hpp"
#include "os/process/command_windows.hpp"
#include "os/system/error.hpp"
#include "text/path.hpp"
#include "text/utf8.hpp"

namespace paddock::keeper {
namespace {

using wire::Attachment;

Result<void> check_folder(const std::string& folder) {
  const DWORD attributes =
      folder.empty() ? FILE_ATTRIBUTE_DIRECTORY : ::GetFileAttributesW(os::widen(folder).c_str());
  if (attributes != INVALID_FILE_ATTRIBUTES) {
    if ((attributes & FILE_ATTRIBUTE_DIRECTORY) != 0) return {};
    ::SetLastError(ERROR_DIRECTORY);
  }
  const auto cause = os::last_error();
  return os::cannot("enter the folder '" + text::one_line(folder) + "'", cause, ErrorCode::bad_folder);
}

/// The program is looked up in the command's own `PATH`.
Result<os::Invocation> invocation_of(const wire::Launch& order) {
  std::string path = text::from_path(os::cmd_program().parent_path());
  for (const std::string& entry : order.environment) {
    if (os::sets_variable(entry, "PATH")) path = entry.substr(entry.find('=') + 1);
  }
  const auto program = os::locate_program(order.argv.front(), path, os::widen(order.folder));
  if (!program) {
    return fail(ErrorCode::program_not_found,
                "cannot run '" + text::one_line(order.argv.front()) + "': there is no such program");
  }
  auto invocation = os::invoke(*program, std::span(order.argv).subspan(1), order.verbatim);
  // It would only warn, and run the command in the Windows folder.
  if (invocation && os::compare_names(invocation->program.filename().native(), L"cmd.exe") == 0 &&
      os::widen(order.folder).find_first_not_of(L"\\/") == 2) {
    return fail(ErrorCode::bad_folder, "cmd.exe cannot run in the network folder '" +
                                           text::one_line(order.folder) + "': give it a drive letter");
  }
  return invocation;
}

tl::unexpected<Error> explain_failure(os::Startup startup, const wire::Launch& order) {
  const auto cause = os::last_error();
  // The error does not tell whether the job was at fault. A process that stays suspended can, and runs
  // nothing.
  if (std::exchange(startup.job, os::no_handle) != os::no_handle) {
    if (const auto trial = os::start_process(startup)) {
      ::TerminateProcess(os::raw(trial->process), os::killed_exit_code);
      return os::cannot("start a process in a job object", cause, ErrorCode::containment_unavailable);
    }
  }
  ErrorCode code = ErrorCode::program_not_executable;
  switch (cause.value()) {
    case ERROR_DIRECTORY:
      return os::cannot("enter the folder '" + text::one_line(order.folder) + "'", cause,
                        ErrorCode::bad_folder);
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND: code = ErrorCode::program_not_found; break;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_NOT_ENOUGH_QUOTA:
    case ERROR_NO_SYSTEM_RESOURCES:
    case ERROR_COMMITMENT_LIMIT: code = ErrorCode::system; break;
    default: break;
  }
  return os::cannot("run '" + text::one_line(order.argv.front()) + "'", cause, code);
}

/// So that a pipe of the caller's ends when the range has closed it.
void let_go_of_callers_streams() {
  for (const DWORD stream : {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
    const os::Handle closed = os::own(::GetStdHandle(stream));
    ::SetStdHandle(stream, nullptr);
  }
}

}  // namespace

Result<containment::Leader> Spawner::spawn(const wire::Launch& order, std::vector<os::Handle> handles,
                                           os::Native boundary, HostLink& host) {
  const bool on_terminal = order.attachment == Attachment::terminal;
  if (order.attachment == Attachment::caller) handles = os::copy_own_streams();
  if (order.argv.empty() || handles.size() != (on_terminal ? 2U : 3U)) {
    return fail(ErrorCode::system, "cannot pass the command its streams");
  }
  auto invocation = check_folder(order.folder).and_then([&] { return invocation_of(order); });
  if (!invocation) return fail(invocation.error());

  // With no flag that says otherwise, it shares our console: one without a window, or else the caller's.
  os::Startup startup{.invocation = std::move(*invocation),
                      .flags = CREATE_SUSPENDED,
                      .environment = &order.environment,
                      .folder = os::widen(order.folder),
                      .job = boundary};
  // A person who runs a graphical program this way would otherwise see it hang.
  if (order.attachment == Attachment::caller) startup.windows = os::Windows::as_the_program_likes;
  const bool owns_console = host.platform().owns_console;
  std::shared_ptr<Pseudoconsole> console;
  if (on_terminal) {
    auto opened = Pseudoconsole::open(order.size, handles[0], handles[1]);
    if (!opened) return fail(opened.error());
    console = std::move(*opened);
    startup.pseudoconsole = console->native();
  } else {
    for (const auto& handle : handles) {
      if (handle) ::SetHandleInformation(os::raw(handle), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    }
    startup.handles = handles;
    if (owns_console) {  // Each time, since the last command may have changed them.
      ::SetConsoleCP(CP_UTF8);
      ::SetConsoleOutputCP(CP_UTF8);
    }
  }

  auto started = os::start_process(startup);
  if (!started) return explain_failure(std::move(startup), order);
  console_ = std::move(console);
  host.report(wire::Spawned{started->pid});
  host.flush();
  ::ResumeThread(os::raw(started->thread));
  if (order.attachment == Attachment::caller) let_go_of_callers_streams();
  return containment::Leader{started->pid, owns_console, std::move(started->process)};
}

void Spawner::resize(wire::TerminalSize size) {
  if (console_) console_->resize(size);
}

void Spawner::hang_up() {
  if (console_) console_->close();
}

void Spawner::release() { console_.reset(); }

}  // namespace paddock::keeper
