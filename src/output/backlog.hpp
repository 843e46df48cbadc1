#pragma once

#include <functional>
#include <paddock/reading.hpp>

#include "output/ring.hpp"

namespace paddock::output {

/// Bytes of a stream, and where they begin in it.
struct Piece {
  Offset at = 0;
  std::string bytes{};

  [[nodiscard]] Offset end() const { return at + bytes.size(); }
};

/// All that is kept of some output at one moment, for the reads that consume nothing. It holds copies, and is
/// read without the lock.
struct Backlog {
  /// By the options' `search`, `tail` and `offset`.
  [[nodiscard]] Excerpt read(const ReadOptions& options) const;
  /// At most that many bytes, from the first that is kept at or after the offset. Empty at the end.
  [[nodiscard]] Piece from(Offset offset, std::size_t most) const;

  Piece in_memory{};  ///< The newest.
  bool has_ended = true;
  /// As `from`, for the log file. Null without one.
  std::function<Piece(Offset, std::size_t)> on_disk{};
};

}  // namespace paddock::output
