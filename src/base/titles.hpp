#pragma once

// What Paddock's own processes are called in the process table, where they also look for each other.

#include <paddock/status.hpp>

namespace paddock::titles {

inline constexpr const char* keeper = "paddock-keeper";
/// A keeper, and any process of ours that serves it, once a person has kept its range.
inline constexpr const char* kept = "paddock-kept";
inline constexpr const char* shell = "paddock-shell";
inline constexpr const char* drain = "paddock-drain";
/// It stands for a command's containers. The first one's name follows, once that is known.
inline constexpr const char* watcher = "container";

/// Takes out the watchers and their clients, for a list in which the containers are named themselves.
inline std::vector<Process> without_watchers(const std::vector<Process>& processes) {
  std::vector<Process> others = processes;
  for (const Process& one : processes) {
    if (one.command.substr(0, one.command.find(' ')) != watcher) continue;
    std::erase_if(others,
                  [&](const Process& other) { return other.pid == one.pid || other.parent == one.pid; });
  }
  return others;
}

}  // namespace paddock::titles
