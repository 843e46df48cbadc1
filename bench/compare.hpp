#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace paddock::bench {

struct Contender {
  std::string name;
  std::function<void()> work;
  double target = 0;                ///< The most that its ratio to the floor should be; 0 for a peer.
  std::function<void()> prepare{};  ///< Runs before each round, off the clock.
};

/// Gives each contender its turn in every round, and prints the medians and their ratios to the first's.
void compare(const std::string& title, int rounds, const std::vector<Contender>& contenders);
/// Prints one figure, and its target if that is not negative.
void report(const std::string& name, double value, const std::string& unit, double target = -1);

}  // namespace paddock::bench
