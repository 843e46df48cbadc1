#pragma once

// Limits that more than one layer applies.

#include <chrono>
#include <cstddef>

namespace paddock {

/// How long what outlives a command has to end by itself, before it counts as left over.
inline constexpr std::chrono::milliseconds leftover_time{100};
/// The same for a process that is finishing the command's output, like the `tee` in `> >(tee log)`.
inline constexpr std::chrono::seconds finishing_time{5};

/// The grace period for an agent's work, which may be a person's database.
inline constexpr std::chrono::seconds agents_grace{10};

/// The input that may wait for one program to read it.
inline constexpr std::size_t most_queued_input = std::size_t{4} << 20;

}  // namespace paddock
