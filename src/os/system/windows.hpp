#pragma once

// What the Windows bodies share. Portable code does not include this.

#include <windows.h>

#include <string>
#include <string_view>

#include "os/process/process.hpp"
#include "os/system/handle.hpp"

namespace paddock::os {

inline HANDLE raw(Native handle) { return reinterpret_cast<HANDLE>(handle); }
inline HANDLE raw(const Handle& handle) { return raw(handle.native()); }
/// Some calls fail with null, and some with `INVALID_HANDLE_VALUE`.
inline Native native(HANDLE handle) {
  return handle == nullptr ? no_handle : reinterpret_cast<Native>(handle);
}
inline Handle own(HANDLE handle) { return Handle(native(handle)); }

/// Between UTF-8 and UTF-16. What is not valid becomes U+FFFD.
std::wstring widen(std::string_view utf8);
std::string narrow(std::wstring_view utf16);
/// As the system orders the names of variables and files: by code unit, without case.
int compare_names(std::wstring_view left, std::wstring_view right);

/// One that stays set until it is reset. Throws if it cannot be made.
Handle make_event();
inline bool is_signalled(const Handle& object) {
  return ::WaitForSingleObject(raw(object), 0) == WAIT_OBJECT_0;
}
Handle copy_handle(Native handle, bool inheritable = false);

/// With the right to wait for it and to inspect it, and with `more`. While the handle is open, its pid
/// means that process alone, dead or alive.
Handle open_pid(Pid pid, DWORD more = 0);
std::optional<ProcessEntry> inspect(const Handle& process);
/// Of the event that a keeper sleeps on, and that `Signal::resume` sets.
std::wstring alarm_name(Pid keeper);
/// What a process that we end exits with, as under `taskkill /f`.
inline constexpr UINT killed_exit_code = 1;

}  // namespace paddock::os
