// Work that the host runs itself, such as a subagent, is a job like any other: it can be read, and stopped.
#include <future>
#include <iostream>
#include <paddock/paddock.hpp>
#include <thread>

int main() {
  std::promise<void> asked_to_stop;
  paddock::Runtime runtime;
  const auto job = runtime.start_job("chat-1", {.kind = "subagent",
                                                .label = "review the patch",
                                                .on_stop = [&](auto&&...) { asked_to_stop.set_value(); }});
  if (!job) {
    std::cerr << job.error().message << '\n';
    return 1;
  }
  std::thread subagent([&] {
    std::ignore = job->append("reading the patch\n");
    asked_to_stop.get_future().wait();
    std::ignore = job->settle(paddock::State::killed);
  });

  std::cout << job->read({.wait = std::chrono::seconds(10), .until = {"patch"}}).output.text;
  for (const paddock::JobInfo& ended : runtime.archive("chat-1")) {
    std::cout << ended.id << ' ' << name(ended.status.state) << " (" << ended.status.reason << ")\n";
  }
  subagent.join();
}
