#pragma once

// Why a range was stopped, in the words of its status and of the history.

#include <array>
#include <paddock/status.hpp>

namespace paddock::reasons {

// Those that Paddock's own programs give with `StopCause::request`.
inline constexpr const char* host_ended = "its host ended";
inline constexpr const char* parent_ended = "its parent ended";
inline constexpr const char* restarted = "restarted";
inline constexpr const char* child_ended = "the app ended its child";
inline constexpr std::array our_own{host_ended, parent_ended, restarted, child_ended};

constexpr const char* of(StopCause cause) {
  switch (cause) {
    case StopCause::request:
    case StopCause::shutdown: return "stopped";
    case StopCause::timeout: return "timeout";
    case StopCause::memory_limit: return "memory limit";
    case StopCause::job_limit: return "job limit";
    case StopCause::archive: return "session archived";
    case StopCause::keeper_lost: return "keeper lost";
    case StopCause::leftovers: break;  // The program's own end is what matters.
  }
  return "";
}

}  // namespace paddock::reasons
