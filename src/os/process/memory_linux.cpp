#include "os/process/memory.hpp"
#include "os/process/proc_linux.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"

namespace paddock::os {

int own_sacrifice_rank() {
  return text::to_number<int>(text::trim(read_file("/proc/self/oom_score_adj").value_or(""))).value_or(0);
}

void set_sacrifice_rank(Pid pid, int rank) {
  write_file(proc_path(pid, "oom_score_adj"), std::to_string(rank));
}

std::uint64_t memory_kills() {
  constexpr std::string_view key = "\noom_kill ";
  const std::string counts = read_file("/proc/vmstat").value_or("");
  std::uint64_t kills = 0;
  if (const std::size_t at = counts.find(key); at != std::string::npos)
    std::from_chars(&counts[at + key.size()], counts.data() + counts.size(), kills);
  return kills;
}

}  // namespace paddock::os
