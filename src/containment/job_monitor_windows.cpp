#include "containment/job_monitor_windows.hpp"

#include "os/system/error.hpp"
#include "os/system/windows.hpp"

namespace paddock::containment::job {
namespace {

constexpr ULONG_PTR from_job = 1;
constexpr ULONG_PTR from_keeper = 2;

// A job inside this one also sends its messages here, so ours is asked.
bool is_over_memory_cap(os::Native job) {
  JOBOBJECT_LIMIT_VIOLATION_INFORMATION violation{};
  return !::QueryInformationJobObject(os::raw(job), JobObjectLimitViolationInformation, &violation,
                                      sizeof violation, nullptr) ||
         (violation.ViolationLimitFlags & JOB_OBJECT_LIMIT_JOB_MEMORY) != 0;
}

}  // namespace

Result<std::unique_ptr<Monitor>> Monitor::start(const os::Handle& job, bool has_memory_cap) {
  os::Handle port = os::own(::CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, 1));
  JOBOBJECT_ASSOCIATE_COMPLETION_PORT link{reinterpret_cast<void*>(from_job), os::raw(port)};
  if (!port || !::SetInformationJobObject(os::raw(job), JobObjectAssociateCompletionPortInformation, &link,
                                          sizeof link))
    return os::cannot("watch the job object", os::last_error(), ErrorCode::containment_unavailable);
  return std::make_unique<Monitor>(job.native(), std::move(port), has_memory_cap);
}

Monitor::Monitor(os::Native job, os::Handle port, bool has_memory_cap)
    : port_(std::move(port)), has_memory_cap_(has_memory_cap), listener_(&Monitor::listen, this, job) {}

Monitor::~Monitor() {
  ::PostQueuedCompletionStatus(os::raw(port_), 0, from_keeper, nullptr);
  listener_.join();
}

void Monitor::listen(os::Native job) {
  DWORD message = 0;
  ULONG_PTR sender = 0;
  OVERLAPPED* subject = nullptr;
  while (::GetQueuedCompletionStatus(os::raw(port_), &message, &sender, &subject, INFINITE) &&
         sender == from_job) {
    if (message == JOB_OBJECT_MSG_NEW_PROCESS &&
        is_packaged(os::open_pid(static_cast<os::Pid>(reinterpret_cast<ULONG_PTR>(subject)))))
      has_seen_packaged_member_ = true;
    if (message == JOB_OBJECT_MSG_NOTIFICATION_LIMIT && has_memory_cap_ && is_over_memory_cap(job)) {
      has_passed_memory_cap_ = true;
      ::TerminateJobObject(os::raw(job), os::killed_exit_code);  // The deaths wake the keeper.
    }
  }
}

bool is_packaged(const os::Handle& process) {
  using Query = LONG(WINAPI*)(HANDLE, UINT32*, PWSTR);
  const auto address =
      reinterpret_cast<void*>(::GetProcAddress(::GetModuleHandleW(L"kernel32.dll"), "GetPackageFullName"));
  UINT32 size = 0;
  return process && address != nullptr &&
         reinterpret_cast<Query>(address)(os::raw(process), &size, nullptr) == ERROR_INSUFFICIENT_BUFFER;
}

}  // namespace paddock::containment::job
