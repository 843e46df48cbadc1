#pragma once

#include <memory>
#include <system_error>

#include "os/loop/loop.hpp"
#include "os/process/process.hpp"

namespace paddock::os {

/// Null if it cannot be watched, so use it only as a second source of news.
inline std::unique_ptr<Watch> try_to_watch(Loop& loop, Handle process) try {
  return process ? std::make_unique<Watch>(loop, std::move(process)) : nullptr;
} catch (const std::system_error&) {
  return nullptr;
}

inline std::unique_ptr<Watch> watch_process(Loop& loop, const ProcessId& process) {
  return try_to_watch(loop, open_process(process));
}

}  // namespace paddock::os
