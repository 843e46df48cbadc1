#include <iostream>
#include <paddock/paddock.hpp>

int main() {
  paddock::Runtime runtime;
  auto range = runtime.start({.script = "sleep 600 & echo started", .timeout = std::chrono::seconds(1)});
  if (!range) {
    std::cerr << range.error().message << '\n';
    return 1;
  }
  const paddock::Status status = range->wait();  // Until the sleep is gone too.
  std::cout << range->output().bytes << name(status.state) << " (" << status.reason << ")\n";
  return status.confirmed_empty ? 0 : 1;
}
