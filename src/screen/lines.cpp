#include "screen/lines.hpp"

#include <algorithm>
#include <cstdint>

namespace paddock::screen {
namespace {

// A loop over a block has a fixed length, no branch and a sum of one byte, so compilers vectorise it.
constexpr std::size_t block_size = 32;

bool is_graphic(char byte) { return static_cast<std::uint8_t>(byte - ' ') <= '~' - ' '; }

/// Looks one byte past the block, and trusts that an LF at its start follows a CR.
bool is_plain_block(const char* block) {
  std::uint8_t faults = 0;
  for (std::size_t at = 0; at < block_size; ++at) {
    const std::uint8_t is_return = block[at] == '\r';
    const std::uint8_t is_known =
        is_return | std::uint8_t{block[at] == '\n'} | std::uint8_t{is_graphic(block[at])};
    faults |= (is_known ^ 1U) | (is_return ^ std::uint8_t{block[at + 1] == '\n'});
  }
  return faults == 0;
}

std::size_t line_feeds_in_block(const char* block) {
  std::uint8_t count = 0;
  for (std::size_t at = 0; at < block_size; ++at) count += block[at] == '\n' ? 1 : 0;
  return count;
}

}  // namespace

std::size_t plain_size(std::string_view bytes) {
  std::size_t size = 0;
  while (bytes.size() - size > block_size && is_plain_block(bytes.data() + size)) size += block_size;
  if (size > 0 && bytes[size - 1] == '\r') --size;
  while (true) {
    while (size < bytes.size() && is_graphic(bytes[size])) ++size;
    if (!bytes.substr(size).starts_with(crlf)) return size;
    size += crlf.size();
  }
}

std::size_t count_line_feeds(std::string_view bytes) {
  std::size_t count = 0;
  for (; bytes.size() >= block_size; bytes.remove_prefix(block_size))
    count += line_feeds_in_block(bytes.data());
  return count + static_cast<std::size_t>(std::ranges::count(bytes, '\n'));
}

std::size_t find_line_feed(std::string_view bytes, std::size_t count) {
  std::size_t at = 0;
  for (; bytes.size() - at >= block_size; at += block_size) {
    const std::size_t here = line_feeds_in_block(bytes.data() + at);
    if (here > count) break;
    count -= here;
  }
  for (; at < bytes.size(); ++at) {
    if (bytes[at] == '\n' && count-- == 0) break;
  }
  return at;
}

}  // namespace paddock::screen
