#include "containment/job_caps_windows.hpp"

#include "base/failure.hpp"
#include "os/system/error.hpp"
#include "os/system/windows.hpp"

namespace paddock::containment::job {
namespace {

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

Result<void> cap_memory(const os::Handle& job, std::uint64_t bytes) {
  using Limits = JOBOBJECT_NOTIFICATION_LIMIT_INFORMATION;
  Limits limits{};
  limits.JobMemoryLimit = bytes;
  limits.LimitFlags = JOB_OBJECT_LIMIT_JOB_MEMORY;
  if (!::SetInformationJobObject(os::raw(job), JobObjectNotificationLimitInformation, &limits, sizeof limits))
    return os::cannot("cap the job's memory", os::last_error(), ErrorCode::cap_unenforceable);
  if (read_limits<Limits>(job, JobObjectNotificationLimitInformation).JobMemoryLimit == 0) return not_kept();
  return {};
}

}  // namespace paddock::containment::job
