// paddock-bench [WORK...], as bench/run starts it.
#include <algorithm>
#include <cstdio>
#include <exception>
#include <string_view>
#include <vector>

#include "bench/works.hpp"

int main(int argc, char** argv) try {
  using namespace paddock::bench;
  const std::vector<std::pair<std::string_view, void (*)()>> works{
      {"terminals", terminals}, {"library", library}, {"mcp", mcp},     {"cli", cli},
      {"drain", drain},         {"stop", stop},       {"echo", echo},   {"render", render},
      {"start", start},         {"idle", idle},       {"crowd", crowd}, {"growth", growth}};
  const std::vector<std::string_view> wanted(argv + 1, argv + argc);
  for (const auto& [name, work] : works) {
    if (!wanted.empty() && std::ranges::count(wanted, name) == 0) continue;
    work();
    std::puts("");
    std::fflush(stdout);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "paddock-bench: %s\n", error.what());
  return 1;
}
