#pragma once

// What the Darwin layer reads from Linux. It shares no code with Paddock's own reading of /proc.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace darwin {

/// Empty if it cannot be read.
std::string proc_file(int pid, const std::string& name);
std::string proc_link(int pid, const std::string& name);

struct Stat {
  static std::optional<Stat> read(int pid);
  /// Numbered from 1, as in proc(5). From the fourth on.
  [[nodiscard]] std::uint64_t field(std::size_t number) const { return numbers.at(number - 4); }
  [[nodiscard]] bool is_zombie() const { return (state == 'Z' || state == 'X') && field(20) <= 1; }

  std::string name{};
  char state = '?';
  std::vector<std::uint64_t> numbers{};
};

/// Whether the variable PADDOCK_TEST_DARWIN_REFUSES has this word, as a sandbox's profile might:
///   table        the list of all processes
///   groups       the list of a group
///   others       part of the list of all: it has only those in the caller's session
///   environment  every environment, as for Apple's own programs
///   kqueue       news of forks and exits
bool refuses(const std::string& word);

}  // namespace darwin
