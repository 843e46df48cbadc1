#include "os/process/signal_posix.hpp"
#include "os/thread/thread.hpp"

namespace paddock::os {

std::thread start_thread(std::function<void()> body) {
  const SignalsBlocked inherited;
  return std::thread(std::move(body));
}

}  // namespace paddock::os
