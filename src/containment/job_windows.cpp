#include "containment/job_windows.hpp"

#include <algorithm>
#include <cstddef>
#include <span>

#include "os/system/error.hpp"
#include "os/system/windows.hpp"

namespace paddock::containment::job {
namespace {

std::vector<ULONG_PTR> member_pids(const os::Handle& job) {
  constexpr std::size_t header = offsetof(JOBOBJECT_BASIC_PROCESS_ID_LIST, ProcessIdList) / sizeof(ULONG_PTR);
  for (std::size_t room = 64;; room *= 4) {
    std::vector<ULONG_PTR> words(header + room);
    auto* list = reinterpret_cast<JOBOBJECT_BASIC_PROCESS_ID_LIST*>(words.data());
    if (::QueryInformationJobObject(os::raw(job), JobObjectBasicProcessIdList, list,
                                    static_cast<DWORD>(words.size() * sizeof(ULONG_PTR)), nullptr)) {
      const auto pids = std::span(words).subspan(header, list->NumberOfProcessIdsInList);
      return {pids.begin(), pids.end()};
    }
    if (::GetLastError() != ERROR_MORE_DATA) return {};
  }
}

}  // namespace

Result<os::Handle> create(const std::string& name) {
  os::Handle job = os::own(::CreateJobObjectW(nullptr, os::widen(name).c_str()));
  const bool is_new = job && ::GetLastError() != ERROR_ALREADY_EXISTS;
  // No process may break away. One that crashes ends, and does not wait behind a dialog that nobody sees.
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  if (is_new &&
      ::SetInformationJobObject(os::raw(job), JobObjectExtendedLimitInformation, &limits, sizeof limits)) {
    return job;
  }
  return os::cannot("make a job object", os::last_error(), ErrorCode::containment_unavailable);
}

Result<os::Handle> open(const std::string& name) {
  os::Handle job = os::own(::OpenJobObjectW(JOB_OBJECT_ALL_ACCESS, FALSE, os::widen(name).c_str()));
  if (!job) return os::cannot("open the job object", os::last_error(), ErrorCode::containment_unavailable);
  return job;
}

std::optional<Account> account(const os::Handle& job) {
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION facts{};
  if (!::QueryInformationJobObject(os::raw(job), JobObjectBasicAccountingInformation, &facts, sizeof facts,
                                   nullptr)) {
    return std::nullopt;
  }
  return Account{facts.ActiveProcesses,
                 Duration((facts.TotalUserTime.QuadPart + facts.TotalKernelTime.QuadPart) / 10'000)};
}

std::vector<Member> members(const os::Handle& job) {
  std::vector<Member> found;
  for (const ULONG_PTR number : member_pids(job)) {
    const auto pid = static_cast<os::Pid>(number);
    os::Handle process = os::open_pid(pid);
    if (process || ::GetLastError() == ERROR_ACCESS_DENIED) found.push_back({pid, std::move(process)});
  }
  // A pid may have passed to a stranger before it was opened. Now it cannot, so a second list settles that.
  const auto still_there = member_pids(job);
  std::erase_if(found, [&](const Member& member) {
    return std::ranges::find(still_there, static_cast<ULONG_PTR>(member.pid)) == still_there.end();
  });
  return found;
}

void kill(const os::Handle& job) { ::TerminateJobObject(os::raw(job), os::killed_exit_code); }

}  // namespace paddock::containment::job
