#pragma once

// Only the loop's own bodies include this, which keeps Asio out of every other file.

// Asio is all inline code. Under its own name, a host's other version of it would be merged with ours.
#define asio paddock_asio  // NOLINT(readability-identifier-naming)
// Asio's own category of errors is a static, which `exit` would destroy under the loop's thread. This leaves
// its definition out, for the one below.
#define ASIO_IMPL_ERROR_CODE_IPP

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <mutex>
#include <thread>
#include <vector>

#include "os/loop/loop.hpp"

inline const std::error_category& asio::system_category() { return std::system_category(); }

namespace paddock::os {

struct Loop::Impl {
  asio::io_context context;
  asio::executor_work_guard<asio::io_context::executor_type> keep_running{context.get_executor()};
  std::mutex turnstile;  ///< Held while waiting for `state`, so that whoever has just left cannot barge back.
  std::mutex state;
  std::vector<std::function<void()>> after_unlock;  ///< Guarded by `state`.
  std::thread thread;
};

}  // namespace paddock::os
