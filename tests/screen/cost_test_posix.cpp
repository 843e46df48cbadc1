// What output costs in processor time. On Windows, `std::clock` gives the time that has passed instead.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "screen/output.hpp"
#include "screen/screen.hpp"

namespace paddock::test {
namespace {

using screen::Screen;
using screen::Size;

/// Processor time on the largest screen, the least of three tries. Tests compare it only with another such
/// time, so that load, the machine and sanitizers do not matter.
std::clock_t cost_of(const std::string& setting, const std::string& output) {
  Screen screen({Size::max_cols, Size::max_rows});
  feed_and_draw(screen, setting);
  const std::string all = times(30, output);
  std::array<std::clock_t, 3> tries{};
  for (std::clock_t& time : tries) {
    const std::clock_t start = std::clock();
    feed_and_draw(screen, all);
    time = std::clock() - start;
  }
  return std::ranges::min(tries);
}

TEST(ScreenCost, NoSequenceCostsAsMuchAsTwentyRowsOfText) {
  const std::string full_row = times(Size::max_cols, "x");
  const std::clock_t limit = cost_of("", times(20, full_row));
  for (const auto& [setting, output] :
       std::vector<std::pair<std::string, std::string>>{{"", "é\033[65535b"},
                                                        {"\033[2;999r\033[999H", "\n"},
                                                        {"\033[41m", "\033[65535S"},
                                                        {"\033[41m", "\033[65535L"},
                                                        {full_row, "\r\033[65535@"},
                                                        {"\033[3g", "\r\033[65535I"},
                                                        {"", "\033[?1049h\033c"}}) {
    EXPECT_LT(cost_of(setting, output), limit) << testing::PrintToString(output);
  }
}

TEST(ScreenCost, RepeatShiftsARowOnce) {
  const std::string repeats = times(20, "\ré\033[999b");
  EXPECT_LT(cost_of("\033[4h", repeats), 3 * cost_of("", repeats));
}

}  // namespace
}  // namespace paddock::test
