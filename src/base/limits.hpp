#pragma once

// Limits that more than one layer applies.

#include <chrono>
#include <cstddef>

namespace paddock {

/// How long what outlives a command has to end by itself, like the `tee` in `> >(tee log)`, before it counts
/// as left over.
inline constexpr std::chrono::milliseconds leftover_time{100};

/// The input that may wait for one program to read it.
inline constexpr std::size_t most_queued_input = std::size_t{4} << 20;

}  // namespace paddock
