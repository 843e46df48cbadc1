#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace paddock::test {

/// The system calls that can be made to fail.
std::vector<std::string> fallible_call_names();

struct FaultReport {
  bool injected = false;  ///< False if there were fewer such calls.
  /// How many processes came to run the watched program.
  std::size_t program_runs = 0;
  /// Every thread and process that the work started has ended.
  bool all_ended = false;
};

/// Calls its argument, and while that runs system calls are counted and one may fail.
using FaultWindow = std::function<void(const std::function<void()>&)>;

/// Runs `work` on a thread whose descendants, threads and processes alike, have their system calls answered
/// by this one through seccomp. The `nth` call by that name in the window fails.
/// `program` is watched, and its own calls never fail.
FaultReport run_with_fault(const std::string& name, int nth, const std::filesystem::path& program,
                           const std::function<void(const FaultWindow&)>& work);

}  // namespace paddock::test
