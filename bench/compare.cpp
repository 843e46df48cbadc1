#include "bench/compare.hpp"

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>

namespace paddock::bench {
namespace {

double milliseconds_for(const Contender& contender) {
  if (contender.prepare) contender.prepare();
  const auto start = std::chrono::steady_clock::now();
  contender.work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

void print_verdict(double value, double target) {
  std::printf("   at most %g: %s", target, value <= target ? "met" : "MISSED");
}

}  // namespace

void compare(const std::string& title, int rounds, const std::vector<Contender>& contenders) {
  for (const Contender& contender : contenders) milliseconds_for(contender);  // To warm up.
  std::vector<std::vector<double>> times(contenders.size());
  std::vector<std::size_t> order(contenders.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 chance(1);
  for (int round = 0; round < rounds; ++round) {
    // Shuffled, so that nobody always pays for what the one before left the kernel to do.
    std::ranges::shuffle(order, chance);
    for (const std::size_t index : order) times[index].push_back(milliseconds_for(contenders[index]));
  }
  std::printf("%s (median of %d, and quartiles)\n", title.c_str(), rounds);
  for (auto& each : times) std::ranges::sort(each);
  for (std::size_t index = 0; index < contenders.size(); ++index) {
    const auto quartile = [&](std::size_t which) {
      return times[index][(times[index].size() - 1) * which / 4];
    };
    const double floor = times[0][(times[0].size() - 1) / 2];
    const double ratio = quartile(2) / floor;
    std::printf("  %-34s %9.3f ms %6.2fx (%.2f to %.2f)", contenders[index].name.c_str(), quartile(2), ratio,
                quartile(1) / floor, quartile(3) / floor);
    if (contenders[index].target != 0) print_verdict(ratio, contenders[index].target);
    std::printf("\n");
  }
}

void report(const std::string& name, double value, const std::string& unit, double target) {
  std::printf("  %-34s %9.2f %-10s", name.c_str(), value, unit.c_str());
  if (target >= 0) print_verdict(value, target);
  std::printf("\n");
}

}  // namespace paddock::bench
