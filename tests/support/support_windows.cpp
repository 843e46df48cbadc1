#include <windows.h>

#include <fstream>
#include <sstream>
#include <system_error>
#include <utility>

#include "os/process/command_windows.hpp"
#include "support/support.hpp"
#include "text/path.hpp"

namespace paddock::test {
namespace {

os::Handle checked(HANDLE handle, const char* call) {
  os::Handle owned = os::own(handle);
  if (!owned) throw std::system_error(static_cast<int>(GetLastError()), std::system_category(), call);
  return owned;
}

}  // namespace

// Here the witness is a file that its processes hold open for writing, and an event, named after the file's
// folder, that tells them to leave.
Witness::Witness() {
  const std::ofstream made(folder_.path() / "witness");
  handle_ =
      checked(CreateEventW(nullptr, TRUE, FALSE, folder_.path().filename().c_str()), "CreateEvent").release();
}

Witness::~Witness() {
  const os::Handle destroyed(handle_);
  SetEvent(os::raw(destroyed));
}

std::string Witness::path() const { return text::from_path(folder_.path() / "witness"); }

bool Witness::listen(std::chrono::milliseconds wait) {
  if (wait > 0ms) Sleep(5);  // Nothing tells of a file's closing.
  const auto file = folder_.path() / "witness";
  const bool held =
      !os::own(CreateFileW(file.c_str(), GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_EXISTING, 0, nullptr));
  if (held && GetLastError() != ERROR_SHARING_VIOLATION) throw std::runtime_error("cannot open the witness");
  std::ostringstream said;
  said << std::ifstream(file, std::ios::binary).rdbuf();
  heard_ = "\n" + said.str();
  return held;
}

Program::Program(const Arguments& argv) {
  SECURITY_ATTRIBUTES inheritable{sizeof inheritable, nullptr, TRUE};
  HANDLE read_end = nullptr;
  HANDLE write_end = nullptr;
  CreatePipe(&read_end, &write_end, &inheritable, 0);
  os::Handle input = checked(write_end, "CreatePipe");
  std::vector<os::Handle> streams;
  streams.push_back(os::own(read_end));
  streams.push_back(checked(CreateFileW((folder_.path() / "output").c_str(), GENERIC_WRITE, FILE_SHARE_READ,
                                        &inheritable, CREATE_NEW, 0, nullptr),
                            "CreateFile"));
  streams.push_back(os::copy_handle(streams.back().native(), true));
  auto started = os::start_process(
      {.invocation = os::invoke(text::to_path(argv.at(0)), std::span(argv).subspan(1)).value(),
       .flags = CREATE_NO_WINDOW,
       .handles = streams});
  if (!started) throw std::runtime_error("cannot start " + argv[0]);
  pid_ = started->pid;
  process_ = started->process.release();
  input_ = input.release();
}

Program::~Program() {
  close_input();
  kill();
  const os::Handle process(process_);
  WaitForSingleObject(os::raw(process), INFINITE);
}

void Program::close_input() { os::Handle(std::exchange(input_, os::no_handle)).close(); }

void Program::kill() const { TerminateProcess(os::raw(process_), os::killed_exit_code); }

Program::Ending Program::wait() {
  if (WaitForSingleObject(os::raw(process_), static_cast<DWORD>(patience.count())) != WAIT_OBJECT_0) {
    throw std::runtime_error("the program has not ended");
  }
  DWORD code = 0;
  GetExitCodeProcess(os::raw(process_), &code);
  return {.exit_code = static_cast<int>(code)};
}

}  // namespace paddock::test
