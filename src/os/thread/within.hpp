#pragma once

#include <future>
#include <optional>
#include <paddock/command.hpp>

#include "os/thread/thread.hpp"

namespace paddock::os {

/// The result of work that may hang in the kernel, or nothing if that takes longer. It then goes on by
/// itself, so it must own all that it uses.
template <class Work>
auto within(Duration limit, const Work& work) -> std::optional<decltype(work())> {
  const auto promise = std::make_shared<std::promise<decltype(work())>>();
  auto result = promise->get_future();
  try {
    std::thread worker = start_thread([promise, work] { promise->set_value(work()); });
    if (result.wait_for(limit) != std::future_status::ready) {
      worker.detach();
      return std::nullopt;
    }
    worker.join();
    return result.get();
  } catch (const std::system_error&) {
    return std::nullopt;  // The machine is out of threads.
  }
}

}  // namespace paddock::os
