#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace paddock::test {

struct FaultReport {
  /// The name of the system call that was made to fail. Empty if there were too few.
  std::string failed_call{};
  /// How many processes came to run the watched program.
  std::size_t program_runs = 0;
  /// Every thread and process that the work started has ended.
  bool all_ended = false;
};

/// Calls its argument, and while that runs system calls are counted and one may fail.
using FaultWindow = std::function<void(const std::function<void()>&)>;

/// Runs `work` on a thread whose descendants, threads and processes alike, have their system calls answered
/// by this one through seccomp. Of the calls that a launch depends on, the `nth` in the window fails.
/// `program` is watched, and its own calls never fail.
FaultReport run_with_fault(int nth, const std::filesystem::path& program,
                           const std::function<void(const FaultWindow&)>& work);

}  // namespace paddock::test
