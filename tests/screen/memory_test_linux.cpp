// How much memory a screen holds, counted by this program's own allocation functions. Linux only, since
// elsewhere the standard library may not use them throughout.
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "screen/output.hpp"
#include "screen/screen.hpp"

namespace {

std::atomic<std::size_t> allocated_bytes;

struct alignas(std::max_align_t) Header {
  std::size_t size;
};

void* allocate_counted(std::size_t size) {
  auto* header = static_cast<Header*>(std::malloc(sizeof(Header) + size));
  if (header == nullptr) std::abort();
  allocated_bytes += header->size = size;
  return header + 1;
}

void free_counted(void* block) {
  if (block == nullptr) return;
  Header* header = static_cast<Header*>(block) - 1;
  allocated_bytes -= header->size;
  std::free(header);
}

}  // namespace

// Every form that can meet another on one block, since under a sanitizer none calls another.
void* operator new(std::size_t size) { return allocate_counted(size); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return allocate_counted(size); }
void operator delete(void* block) noexcept { free_counted(block); }
void operator delete(void* block, std::size_t) noexcept { free_counted(block); }

namespace paddock::test {
namespace {

constexpr std::size_t kib = 1024;
constexpr std::size_t mib = 1024 * kib;

/// After `start`, then `part` that many times.
std::size_t memory_after(screen::Size size, const std::string& start, const std::string& part = "",
                         int count = 0) {
  const std::size_t before = allocated_bytes;
  screen::Screen screen(size);
  screen.feed(start);
  while (count-- > 0) screen.feed(part);
  return allocated_bytes - before;
}

TEST(ScreenMemory, AnEmptyScreenIsSmall) {
  EXPECT_GT(memory_after({120, 40}, ""), 0U);
  EXPECT_LT(memory_after({120, 40}, ""), 3 * kib);
  EXPECT_LT(memory_after({1000, 1000}, "\033[44m\033[2J"), 64 * kib);
}

TEST(ScreenMemory, FollowsTheTextThatIsHeld) {
  EXPECT_LT(memory_after({120, 40}, "", numbered_lines(1'000'001, 1'000'400), 2000), 320 * kib);
  EXPECT_LT(memory_after({120, 40}, numbered_lines(1, 20'000) + "\033[3J"), 16 * kib);
  EXPECT_LT(memory_after({120, 40}, "\033[?1049h" + times(4800, "x") + "\033[?1049l"), 3 * kib);
}

TEST(ScreenMemory, OutputThatShowsNothingKeepsLittle) {
  for (const auto& [start, part] :
       std::initializer_list<std::pair<const char*, const char*>>{{"\033]0;", "title"},
                                                                  {"\033P", "data"},
                                                                  {"\033[", "1;"},
                                                                  {"e", "\u0301"},
                                                                  {"", "\033[c"},
                                                                  {"", "x\r"}}) {
    EXPECT_LT(memory_after({120, 40}, start, times(500, part), 200), 80 * kib) << start << part;
  }
}

TEST(ScreenMemory, TheLargestScreenIsCapped) {
  const std::string full_screen = times(1100, "x\033[999b");
  EXPECT_LT(memory_after({1000, 1000}, full_screen + "\033[?1049h" + full_screen), 52 * mib);
}

TEST(ScreenMemory, TheScrollbackIsCapped) {
  EXPECT_LT(memory_after({120, 1}, "", times(15'000, "x") + "\r\n" + times(15'000, "x") + "\r\n", 1200),
            44 * mib);
}

}  // namespace
}  // namespace paddock::test
