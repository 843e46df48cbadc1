#include "os/system/windows.hpp"
// They need the header above.
#include <psapi.h>
#include <winternl.h>

#include <algorithm>
#include <array>

#include "text/strings.hpp"

namespace paddock::os {
namespace {

/// `PROCESS_BASIC_INFORMATION`, whose fields not every SDK names.
struct BasicFacts {
  NTSTATUS exit_status;
  const PEB* block;
  ULONG_PTR affinity;
  LONG priority;
  ULONG_PTR pid;
  ULONG_PTR parent;
};
static_assert(sizeof(BasicFacts) == sizeof(PROCESS_BASIC_INFORMATION));

std::optional<BasicFacts> basic_facts(const Handle& process) {
  BasicFacts facts{};
  const bool known = process && ::NtQueryInformationProcess(raw(process), ProcessBasicInformation, &facts,
                                                            sizeof facts, nullptr) >= 0;
  return known ? std::optional(facts) : std::nullopt;
}

/// In units of 100 ns.
std::uint64_t ticks(FILETIME time) { return std::uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime; }

std::filesystem::path program_path(const Handle& process) {
  std::array<wchar_t, 1024> buffer{};
  auto size = static_cast<DWORD>(buffer.size());
  if (!::QueryFullProcessImageNameW(raw(process), 0, buffer.data(), &size)) return {};
  return std::wstring_view(buffer.data(), size);
}

std::string program_name(const Handle& process) { return narrow(program_path(process).filename().native()); }

Handle open_exactly(const ProcessId& process, DWORD more) {
  Handle handle = open_pid(process.pid, more);
  const auto entry = inspect(handle);
  return entry && entry->id == process ? std::move(handle) : Handle();
}

}  // namespace

Pid own_pid() { return ::GetCurrentProcessId(); }

bool group_has_members(Pid /*group*/) { return false; }

Handle open_pid(Pid pid, DWORD more) {
  return own(
      ::OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION | more, FALSE, static_cast<DWORD>(pid)));
}

std::optional<ProcessEntry> inspect(const Handle& process) {
  const auto facts = basic_facts(process);
  FILETIME start{};
  FILETIME end{};
  FILETIME kernel{};
  FILETIME user{};
  if (!facts || !::GetProcessTimes(raw(process), &start, &end, &kernel, &user)) return std::nullopt;
  PROCESS_MEMORY_COUNTERS memory{};
  ::GetProcessMemoryInfo(raw(process), &memory, sizeof memory);
  return ProcessEntry{.id = {static_cast<Pid>(facts->pid), ticks(start)},
                      .parent = static_cast<Pid>(facts->parent),  // It stays when that process has gone.
                      .zombie = is_signalled(process),
                      .name = program_name(process),
                      .memory_bytes = memory.WorkingSetSize,
                      .cpu = Duration((ticks(kernel) + ticks(user)) / 10'000)};
}

std::optional<ProcessEntry> inspect(Pid pid) { return inspect(open_pid(pid)); }

ProcessTable process_table() {
  std::vector<DWORD> pids(256);
  DWORD bytes = 0;
  do {  // A list that fills its buffer may have been cut short.
    pids.resize(pids.size() * 4);
    if (!::EnumProcesses(pids.data(), static_cast<DWORD>(pids.size() * sizeof(DWORD)), &bytes)) return {};
  } while (bytes == pids.size() * sizeof(DWORD));
  pids.resize(bytes / sizeof(DWORD));

  ProcessTable table;
  for (const DWORD pid : pids) {
    if (auto entry = inspect(pid)) table.push_back(std::move(*entry));
  }
  return table;
}

// No documented call tells it.
std::filesystem::path folder_of(Pid /*pid*/) { return {}; }

std::filesystem::path program_of(Pid pid) { return program_path(open_pid(pid, 0)); }

bool has_signals() { return false; }

std::string argument_block(Pid pid, std::size_t most_bytes) {
  const Handle process = open_pid(pid, PROCESS_VM_READ);
  const auto read = [&](const void* from, void* to, std::size_t size) {
    return ::ReadProcessMemory(raw(process), from, to, size, nullptr) != 0;
  };
  const auto facts = basic_facts(process);
  PEB block{};
  RTL_USER_PROCESS_PARAMETERS parameters{};
  if (!facts || !read(facts->block, &block, sizeof block) ||
      !read(block.ProcessParameters, &parameters, sizeof parameters)) {
    return {};
  }
  std::wstring line(std::min<std::size_t>(parameters.CommandLine.Length / sizeof(wchar_t), most_bytes),
                    L'\0');
  if (!read(parameters.CommandLine.Buffer, line.data(), line.size() * sizeof(wchar_t))) return {};
  std::ranges::replace(line, L' ', L'\0');
  return narrow(line);
}

Pid first_session() { return 0; }

// No process can become another program.
std::string image_of(Pid /*pid*/) { return {}; }

Handle open_process(const ProcessId& process) { return open_exactly(process, 0); }

std::wstring alarm_name(Pid keeper) { return L"paddock-alarm-" + std::to_wstring(keeper); }

void send(const ProcessId& process, std::initializer_list<Signal> signals) {
  if (std::ranges::find(signals, Signal::resume) != signals.end()) {
    if (const Handle alarm = own(::OpenEventW(EVENT_MODIFY_STATE, FALSE, alarm_name(process.pid).c_str())))
      ::SetEvent(raw(alarm));
  }
  if (std::ranges::find(signals, Signal::kill) == signals.end()) return;
  if (const Handle handle = open_exactly(process, PROCESS_TERMINATE))
    ::TerminateProcess(raw(handle), killed_exit_code);
}

bool out_of_reach(Pid pid) {
  return !open_pid(pid, PROCESS_TERMINATE) && ::GetLastError() == ERROR_ACCESS_DENIED;
}

}  // namespace paddock::os
