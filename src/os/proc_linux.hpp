#pragma once

#include <array>
#include <string_view>

#include "os/process.hpp"

namespace paddock::os {

std::string proc_path(Pid pid, std::string_view file);

/// /proc/PID/stat.
struct ProcStat {
  static std::optional<ProcStat> read(Pid pid);

  std::string name{};
  char state = '?';
  /// Numbered from 1, as in proc(5). Negative values read as 0.
  std::array<std::uint64_t, 29> fields{};
};

}  // namespace paddock::os
