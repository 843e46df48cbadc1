#pragma once

#include <memory>
#include <system_error>

#include "os/loop/loop.hpp"
#include "os/process/process.hpp"

namespace paddock::os {

/// Null if the process cannot be watched, so use it only as a second source of news.
inline std::unique_ptr<Watch> watch_process(Loop& loop, const ProcessId& process) try {
  Handle handle = open_process(process);
  return handle ? std::make_unique<Watch>(loop, std::move(handle)) : nullptr;
} catch (const std::system_error&) {
  return nullptr;
}

}  // namespace paddock::os
