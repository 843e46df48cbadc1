#include <sys/stat.h>
#include <unistd.h>

#include "os/process/proc_linux.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"

namespace paddock::os {

std::optional<std::uint64_t> own_share_of_memory(Pid pid) {
  const std::string sums = read_file(proc_path(pid, "smaps_rollup")).value_or("");
  for (const std::string_view line : text::split(sums, '\n')) {
    const auto words = text::split(line, ' ');
    if (words.size() == 3 && words[0] == "Pss:")
      return text::to_number<std::uint64_t>(words[1]).value_or(0) << 10;
  }
  return std::nullopt;
}

bool is_this_users(Pid pid) {
  struct stat facts{};
  return ::stat(proc_path(pid, "").c_str(), &facts) == 0 && facts.st_uid == ::geteuid();
}

bool counts_pids_as_we_do(Pid pid) {
  std::error_code hidden;
  return std::filesystem::equivalent(proc_path(pid, "ns/pid"), "/proc/self/ns/pid", hidden);
}

}  // namespace paddock::os
