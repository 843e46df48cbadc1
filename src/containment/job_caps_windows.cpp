#include "containment/job_caps_windows.hpp"

#include "base/failure.hpp"
#include "os/system/error.hpp"
#include "os/system/windows.hpp"

namespace paddock::containment::job {
namespace {

constexpr ULONG_PTR from_job = 1;
constexpr ULONG_PTR from_keeper = 2;

/// All zeros if it cannot be read.
template <class Limits>
Limits read_limits(const os::Handle& job, JOBOBJECTINFOCLASS kind) {
  Limits limits{};
  return ::QueryInformationJobObject(os::raw(job), kind, &limits, sizeof limits, nullptr) ? limits : Limits{};
}

JOBOBJECT_EXTENDED_LIMIT_INFORMATION extended_limits(const os::Handle& job) {
  return read_limits<JOBOBJECT_EXTENDED_LIMIT_INFORMATION>(job, JobObjectExtendedLimitInformation);
}

tl::unexpected<Error> not_kept() {
  return fail(ErrorCode::cap_unenforceable, "this system's jobs do not keep the limit");
}

}  // namespace

Result<void> cap_processes(const os::Handle& job, std::uint32_t count) {
  auto limits = extended_limits(job);
  // Setting limits that were not read would undo those that hold the range.
  if (limits.BasicLimitInformation.LimitFlags == 0) return not_kept();
  limits.BasicLimitInformation.LimitFlags |= JOB_OBJECT_LIMIT_ACTIVE_PROCESS;
  limits.BasicLimitInformation.ActiveProcessLimit = count;
  if (!::SetInformationJobObject(os::raw(job), JobObjectExtendedLimitInformation, &limits, sizeof limits))
    return os::cannot("cap the job's processes", os::last_error(), ErrorCode::cap_unenforceable);
  if (extended_limits(job).BasicLimitInformation.ActiveProcessLimit != count) return not_kept();
  return {};
}

std::uint64_t peak_memory(const os::Handle& job) { return extended_limits(job).PeakJobMemoryUsed; }

Result<std::unique_ptr<MemoryCap>> MemoryCap::set(const os::Handle& job, std::uint64_t bytes) {
  using Limits = JOBOBJECT_NOTIFICATION_LIMIT_INFORMATION;
  os::Handle port = os::own(::CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, 1));
  JOBOBJECT_ASSOCIATE_COMPLETION_PORT link{reinterpret_cast<void*>(from_job), os::raw(port)};
  Limits limits{};
  limits.JobMemoryLimit = bytes;
  limits.LimitFlags = JOB_OBJECT_LIMIT_JOB_MEMORY;
  if (!port ||
      !::SetInformationJobObject(os::raw(job), JobObjectAssociateCompletionPortInformation, &link,
                                 sizeof link) ||
      !::SetInformationJobObject(os::raw(job), JobObjectNotificationLimitInformation, &limits,
                                 sizeof limits)) {
    return os::cannot("cap the job's memory", os::last_error(), ErrorCode::cap_unenforceable);
  }
  if (read_limits<Limits>(job, JobObjectNotificationLimitInformation).JobMemoryLimit == 0) return not_kept();
  return std::make_unique<MemoryCap>(job.native(), std::move(port));
}

MemoryCap::MemoryCap(os::Native job, os::Handle port)
    : port_(std::move(port)), listener_(&MemoryCap::await_notification, this, job) {}

MemoryCap::~MemoryCap() {
  ::PostQueuedCompletionStatus(os::raw(port_), 0, from_keeper, nullptr);
  listener_.join();
}

// The deaths wake the keeper. A job inside this one also sends its messages here, so ours is asked.
void MemoryCap::await_notification(os::Native job) {
  DWORD message = 0;
  ULONG_PTR sender = 0;
  OVERLAPPED* unused = nullptr;
  while (::GetQueuedCompletionStatus(os::raw(port_), &message, &sender, &unused, INFINITE) &&
         sender == from_job) {
    if (message != JOB_OBJECT_MSG_NOTIFICATION_LIMIT) continue;
    JOBOBJECT_LIMIT_VIOLATION_INFORMATION violation{};
    const bool known = ::QueryInformationJobObject(os::raw(job), JobObjectLimitViolationInformation,
                                                   &violation, sizeof violation, nullptr) != 0;
    if (known && (violation.ViolationLimitFlags & JOB_OBJECT_LIMIT_JOB_MEMORY) == 0) continue;
    passed_ = true;
    ::TerminateJobObject(os::raw(job), os::killed_exit_code);
  }
}

}  // namespace paddock::containment::job
