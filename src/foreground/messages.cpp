#include "foreground/messages.hpp"

#include "os/host/console.hpp"

namespace paddock::foreground {

void say(const std::string& message) { os::console::write_error("paddock: " + message + "\n"); }

void name_each(const std::vector<Process>& processes, const std::string& fate) {
  constexpr std::size_t most = 20;
  for (std::size_t index = 0; index < std::min(processes.size(), most); ++index) {
    say(fate + ": " + processes[index].command + " (pid " + std::to_string(processes[index].pid) + ")");
  }
  if (processes.size() > most) say(fate + ": " + std::to_string(processes.size() - most) + " more");
}

void say_what_went_wrong(const Status& status) {
  if (status.state == State::failed) say(status.reason);
  if (status.out_of_memory) say("memory ran out while this command ran, and the kernel killed a process");
  if (status.detail.empty()) return;
  say(status.detail);
  name_each(status.processes, "still running");
}

}  // namespace paddock::foreground
