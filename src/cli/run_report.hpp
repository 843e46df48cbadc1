#pragma once

#include <paddock/error.hpp>
#include <paddock/status.hpp>
#include <string>

#include "os/system/handle.hpp"

namespace paddock::cli {

struct RunOutcome {
  Status status;
  std::string note;
  std::string error;  ///< Why the program did not start.
};

/// The file behind `--report`.
class RunReport {
 public:
  /// With an empty path, nothing is written.
  static Result<RunReport> open(const std::string& path);
  Result<void> write(const RunOutcome& outcome);

 private:
  std::string action_;
  os::Handle file_;
};

}  // namespace paddock::cli
