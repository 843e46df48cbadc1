#include "owners/id_counter.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "os/file/file.hpp"
#include "os/host/host.hpp"
#include "text/strings.hpp"

namespace paddock::owners {
namespace {

constexpr std::uint64_t first_random = 1'000'000'000;
constexpr std::uint64_t largest = 1'000'000'000'000'000;

std::uint64_t random_large() {
  return first_random +
         text::to_number<std::uint64_t>(os::random_token(), 16).value_or(0) % (8 * first_random);
}

}  // namespace

std::string IdCounter::next(const std::string& kind) {
  if (folder_.empty()) folder_ = os::state_folder();
  os::Handle file;
  if (!folder_.empty() && os::make_folders(folder_)) file = os::open_locked(folder_ / ("last-" + kind));

  std::array<char, 64> buffer{};
  const std::string_view content = file ? os::read_some(file.native(), buffer) : "";
  const auto stored =
      content.empty() ? 0 : text::to_number<std::uint64_t>(text::trim(content)).value_or(largest);
  Last& last = last_[kind];
  const auto store = [&] {
    std::string line = std::to_string(last.number);
    // It overwrites all that was there. Cutting the file short first could lose the count in a crash.
    line.resize(std::max(line.size() + 1, content.size()) - 1, ' ');
    return file && os::rewind(file) && os::write_all(file.native(), line + "\n");
  };
  // Another server may have taken the numbers after our last, so each loss of the count is a leap past them.
  last.number = (stored < largest ? std::max(last.number, stored) : last.number + random_large()) + 1;
  const bool was_unsaved = std::exchange(last.unsaved, !store());
  if (last.unsaved && !was_unsaved) last.number += random_large();
  return kind + "-" + std::to_string(last.number);
}

}  // namespace paddock::owners
