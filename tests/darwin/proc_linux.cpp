#include "darwin/proc.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>

namespace darwin {
namespace {

std::string path_of(int pid, const std::string& name) { return "/proc/" + std::to_string(pid) + "/" + name; }

}  // namespace

std::string proc_file(int pid, const std::string& name) {
  const int file = open(path_of(pid, name).c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::string content;
  std::array<char, 4096> buffer;
  for (ssize_t count = 0; (count = read(file, buffer.data(), buffer.size())) > 0;)
    content.append(buffer.data(), count);
  close(file);
  return content;
}

std::string proc_link(int pid, const std::string& name) {
  std::error_code unknown;
  return std::filesystem::read_symlink(path_of(pid, name), unknown);
}

std::optional<Stat> Stat::read(int pid) {
  std::string line = proc_file(pid, "stat");
  const std::size_t name_start = line.find('(') + 1;
  const std::size_t name_end = line.rfind(") ");
  if (name_end == std::string::npos) return std::nullopt;
  Stat stat{.name = line.substr(name_start, name_end - name_start), .state = line[name_end + 2]};
  stat.numbers.resize(31);
  char* next = &line[name_end + 3];
  for (std::uint64_t& number : stat.numbers) number = std::strtoull(next, &next, 10);
  return stat;
}

bool refuses(const std::string& word) {
  const char* words = std::getenv("PADDOCK_TEST_DARWIN_REFUSES");
  return words != nullptr && std::string_view(words).find(word) != std::string_view::npos;
}

}  // namespace darwin
