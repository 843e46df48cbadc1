#include <algorithm>
#include <cstring>
#include <span>

#include "os/host/title.hpp"

namespace paddock::os {
namespace {

/// Without the last NUL, which tells Linux that the title has not grown into the environment.
std::span<char> title_room;

}  // namespace

void locate_title(int argc, char** argv) {
  if (argc > 0) title_room = {argv[0], argv[argc - 1] + std::strlen(argv[argc - 1])};
}

void set_title(std::string_view title) {
  std::ranges::fill(title_room, '\0');
  title.copy(title_room.data(), title_room.size());
}

}  // namespace paddock::os
