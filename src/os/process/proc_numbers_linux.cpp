// A sandbox may give us a pid namespace of our own, and leave /proc as it was. Its numbers would then mean
// strangers to `kill`, so they are translated, and all other code sees only ours.

#include <unistd.h>

#include "os/process/proc_linux.hpp"
#include "os/process/signal_posix.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"

namespace paddock::os {
namespace {

/// The numbers on the line that starts with `key`.
std::vector<Pid> numbers_after(std::string_view key, const std::string& path) {
  const std::string content = read_file(path).value_or("");
  std::vector<Pid> numbers;
  for (const std::string_view line : text::split(content, '\n')) {
    if (!line.starts_with(key)) continue;
    for (const auto word : text::split(line.substr(key.size()), '\t'))
      numbers.push_back(text::to_number<Pid>(word).value_or(0));
  }
  return numbers;
}

/// 0 if it is not known, as before Linux 5.3.
Pid number_in_proc(Pid pid) {
  if (proc_is_ours()) return pid;
  const Handle process = open_pid(pid);
  const auto numbers = numbers_after("Pid:\t", "/proc/self/fdinfo/" + std::to_string(process.fd()));
  return numbers.empty() ? 0 : numbers.front();
}

}  // namespace

bool proc_is_ours() {
  static const bool ours = [] {
    std::array<char, 24> target{};
    return ::readlink("/proc/self", target.data(), target.size() - 1) > 0 &&
           text::to_number<Pid>(target.data()) == ::getpid();
  }();
  return ours;
}

Pid pid_of_listed(std::string_view number) {
  const Pid listed = text::to_number<Pid>(number).value_or(0);
  if (proc_is_ours() || listed == 0) return listed;
  // A process has a number in each namespace, from that of /proc down to its own.
  constexpr std::string_view key = "NSpid:\t";
  static const std::size_t levels = numbers_after(key, "/proc/self/status").size();
  const auto numbers = numbers_after(key, "/proc/" + std::to_string(listed) + "/status");
  if (levels == 0 || numbers.size() < levels) return 0;
  // It may be in a namespace beside ours.
  return number_in_proc(numbers[levels - 1]) == listed ? numbers[levels - 1] : 0;
}

std::string proc_path(Pid pid, std::string_view file) {
  const bool is_self = !proc_is_ours() && pid == ::getpid();
  return ("/proc/" + (is_self ? "self" : std::to_string(number_in_proc(pid))) + "/").append(file);
}

}  // namespace paddock::os
