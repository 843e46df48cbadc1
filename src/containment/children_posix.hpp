#pragma once

#include <sys/resource.h>

#include <chrono>
#include <paddock/command.hpp>

namespace paddock::containment {

/// The processor time of all the children that this process has reaped, and of theirs.
inline std::chrono::microseconds reaped_cpu() {
  rusage used{};
  ::getrusage(RUSAGE_CHILDREN, &used);
  return std::chrono::seconds(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         std::chrono::microseconds(used.ru_utime.tv_usec + used.ru_stime.tv_usec);
}

inline Duration reaped_cpu_since(std::chrono::microseconds before) {
  return std::chrono::duration_cast<Duration>(reaped_cpu() - before);
}

}  // namespace paddock::containment
