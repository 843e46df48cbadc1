#include <windows.h>

#include <fcntl.h>
#include <io.h>

#include <array>
#include <filesystem>
#include <iostream>
#include <thread>

#include "programs/child.hpp"

namespace paddock::test {
namespace {

HANDLE witness = nullptr;
HANDLE witness_destroyed = nullptr;

[[noreturn]] void fail(const char* what) {
  std::cerr << what << ": error " << GetLastError() << '\n';
  ExitProcess(99);
}

std::filesystem::path to_path(const std::string& utf8) { return std::u8string(utf8.begin(), utf8.end()); }

std::string to_utf8(const std::wstring& utf16) {
  const std::u8string utf8 = std::filesystem::path(utf16).u8string();
  return {utf8.begin(), utf8.end()};
}

bool start_copy(const std::string& role, const std::string& witness_path, DWORD flags) {
  std::array<wchar_t, MAX_PATH> program{};
  GetModuleFileNameW(nullptr, program.data(), MAX_PATH);
  std::wstring line = to_path("child " + role + " \"" + witness_path + '"');
  STARTUPINFOW info{};
  info.cb = sizeof info;
  PROCESS_INFORMATION made{};
  return CreateProcessW(program.data(), line.data(), nullptr, nullptr, FALSE, flags, nullptr, nullptr, &info,
                        &made) != 0;
}

/// `escape WITNESS NAME`. The escape is complete once both "escaped PID" and "ready" have been said.
int escape(const std::string& witness_path, const std::string& name) {
  constexpr DWORD detached = DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP;
  bool started =
      name == "breakaway" && start_copy("escapee", witness_path, detached | CREATE_BREAKAWAY_FROM_JOB);
  if (!started)
    started =
        start_copy(name == "daemon" ? "go-between" : "escapee", witness_path, name == "plain" ? 0 : detached);
  if (!started) fail("CreateProcess");
  say("ready");
  if (name == "background") return 0;
  linger();
}

BOOL WINAPI say_goodbye(DWORD event) {
  say("asked " + std::to_string(event));
  ExitProcess(3);
}

void print_start_state() {
  STARTUPINFOW info{};
  GetStartupInfoW(&info);
  BOOL in_job = FALSE;
  IsProcessInJob(GetCurrentProcess(), nullptr, &in_job);
  std::cout << std::boolalpha
            << "hidden: " << ((info.dwFlags & STARTF_USESHOWWINDOW) != 0 && info.wShowWindow == SW_HIDE)
            << "\nconsole window: " << (GetConsoleWindow() != nullptr) << "\ncode pages: " << GetConsoleCP()
            << ' ' << GetConsoleOutputCP()
            << "\npipe output: " << (GetFileType(GetStdHandle(STD_OUTPUT_HANDLE)) == FILE_TYPE_PIPE)
            << "\nin a job: " << (in_job != 0) << '\n';
}

/// Opened by name, because Wine gives a pseudoconsole's programs no standard handles.
HANDLE open_console(const wchar_t* name) {
  HANDLE console = CreateFileW(name, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                               nullptr, OPEN_EXISTING, 0, nullptr);
  if (console == INVALID_HANDLE_VALUE) fail("open the console");
  return console;
}

/// Answers each line on its console, until one of them is an order.
int converse(const std::string& witness_path) {
  HANDLE input = open_console(L"CONIN$");
  HANDLE output = open_console(L"CONOUT$");
  const auto show = [&](const std::wstring& text) {
    DWORD count = 0;
    WriteConsoleW(output, (text + L"\r\n").c_str(), static_cast<DWORD>(text.size() + 2), &count, nullptr);
  };
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  GetConsoleScreenBufferInfo(output, &screen);
  show(L"size=" + std::to_wstring(screen.dwSize.X) + L"x" + std::to_wstring(screen.dwSize.Y));
  std::array<wchar_t, 256> buffer{};
  for (DWORD count = 0;
       ReadConsoleW(input, buffer.data(), static_cast<DWORD>(buffer.size()), &count, nullptr);) {
    std::wstring line(buffer.data(), count);
    line.erase(line.find_last_not_of(L"\r\n") + 1);
    if (line == L"spawn" && !start_copy("escapee", witness_path, DETACHED_PROCESS)) fail("CreateProcess");
    if (line == L"flood") {
      ignore_requests_to_stop();
      while (true) show(L"flooding");
    }
    if (line == L"count") {
      for (int number = 1; number <= 200; ++number) show(L"n" + std::to_wstring(number));
      return 5;
    }
    show(L"<" + line + L">");
  }
  return 0;
}

/// Reads the quoted argument after `-c` as the runtime of MSYS does.
std::string script_as_msys_reads_it() {
  constexpr std::size_t longest = 8186;
  const std::string line = to_utf8(GetCommandLineW());
  std::string script;
  for (std::size_t at = line.find(" -c \"") + 5; line.at(at) != '"' && script.size() < longest; ++at) {
    if (line[at] == '\\' && (line[at + 1] == '\\' || line[at + 1] == '"')) ++at;
    script += line[at];
  }
  return script;
}

/// Prints what Git Bash would run. Of the shell's language, it knows only how to evaluate variables.
void print_script() {
  const std::string script = script_as_msys_reads_it();
  if (!script.starts_with("eval \"unset ")) {
    std::cout << script;
    return;
  }
  for (std::size_t at = script.find('$'); script.at(at) == '$';) {
    const std::size_t end = script.find_first_of("$\"", at + 1);
    std::wstring value(32'767, L'\0');
    value.resize(GetEnvironmentVariableW(to_path(script.substr(at + 1, end - at - 1)).c_str(), value.data(),
                                         static_cast<DWORD>(value.size())));
    std::cout << to_utf8(value);
    at = end;
  }
}

}  // namespace

void prepare(const std::string& /*role*/) {
  std::thread([] {
    std::this_thread::sleep_for(lifetime);
    TerminateProcess(GetCurrentProcess(), 99);
  }).detach();
  for (const int stream : {0, 1, 2}) _setmode(stream, _O_BINARY);
}

void join_witness(const std::string& path) {
  const auto file = to_path(path);
  // The test shuts writers out for an instant whenever it looks for them.
  do {
    witness =
        CreateFileW(file.c_str(), FILE_APPEND_DATA, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                    nullptr, OPEN_EXISTING, 0, nullptr);
  } while (witness == INVALID_HANDLE_VALUE && GetLastError() == ERROR_SHARING_VIOLATION);
  witness_destroyed = OpenEventW(SYNCHRONIZE, FALSE, file.parent_path().filename().c_str());
  if (witness == INVALID_HANDLE_VALUE || witness_destroyed == nullptr) fail(path.c_str());
}

void say(const std::string& line) {
  const std::string whole = line + "\n";
  DWORD count = 0;
  if (!WriteFile(witness, whole.data(), static_cast<DWORD>(whole.size()), &count, nullptr)) fail("WriteFile");
}

void linger() {
  WaitForSingleObject(witness_destroyed, INFINITE);
  ExitProcess(0);
}

void ignore_requests_to_stop() {
  SetConsoleCtrlHandler(
      [](DWORD event) -> BOOL {
        if (event == CTRL_CLOSE_EVENT) Sleep(INFINITE);
        return TRUE;
      },
      TRUE);
}

std::optional<int> play_native_role(const std::vector<std::string>& argv) {
  const std::string& role = argv.at(1);
  if (role == "start-state") {
    print_start_state();
    return 0;
  }
  if (role == "-c") {
    print_script();
    return 0;
  }
  if (argv.size() < 3) return std::nullopt;
  join_witness(argv[2]);
  if (role == "escape") return escape(argv[2], argv.at(3));
  if (role == "go-between") return start_copy("escapee", argv[2], DETACHED_PROCESS) ? 0 : 99;
  if (role == "converse") return converse(argv[2]);
  if (role == "escapee") {
    ignore_requests_to_stop();
    say("escaped " + std::to_string(GetCurrentProcessId()));
    linger();
  }
  if (role == "polite") {
    SetConsoleCtrlHandler(say_goodbye, TRUE);
    say("ready");
    linger();
  }
  return std::nullopt;
}

}  // namespace paddock::test

int wmain(int argc, wchar_t** argv) {
  std::vector<std::string> utf8;
  utf8.reserve(argc);
  for (int i = 0; i < argc; ++i) utf8.push_back(paddock::test::to_utf8(argv[i]));
  return paddock::test::play(utf8);
}
