#include "os/system/error.hpp"
#include "os/system/windows.hpp"
#include "warden/post.hpp"

namespace paddock::warden {

Result<std::string> post(const os::ProcessEntry& app, Duration /*grace*/) {
  const os::Handle process =
      os::open_pid(app.id.pid, PROCESS_SET_QUOTA | PROCESS_TERMINATE | PROCESS_DUP_HANDLE);
  if (!process) return os::cannot("open the app's process");
  const os::Handle job = os::own(::CreateJobObjectW(nullptr, nullptr));
  // A start that asks to break away would fail in a job that forbids it.
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
  // The app holds the last handle. It gets that first, or a failure would kill it as we close ours.
  HANDLE apps = nullptr;
  if (!job ||
      !::SetInformationJobObject(os::raw(job), JobObjectExtendedLimitInformation, &limits, sizeof limits) ||
      !::DuplicateHandle(::GetCurrentProcess(), os::raw(job), os::raw(process), &apps, 0, FALSE,
                         DUPLICATE_SAME_ACCESS) ||
      !::AssignProcessToJobObject(os::raw(job), os::raw(process))) {
    return os::cannot("put the app into a job object");
  }
  return {};
}

}  // namespace paddock::warden
