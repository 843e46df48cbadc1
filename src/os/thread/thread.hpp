#pragma once

#include <functional>
#include <thread>

namespace paddock::os {

/// A thread that takes no signal: the host's handlers never run on it, and a write to a broken pipe just
/// fails.
std::thread start_thread(std::function<void()> body);

}  // namespace paddock::os
