#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace paddock::output {

using Offset = std::uint64_t;

/// The newest bytes of a stream, by their offsets in it. They are kept in one piece, which costs up to twice
/// the capacity in memory and lets every reader work on a plain view.
class Ring {
 public:
  explicit Ring(std::size_t capacity) : capacity_(capacity) {}

  void append(std::string_view bytes);
  /// The stream has had that many more bytes, which nobody has kept. All before them goes too.
  void skip(std::uint64_t count);
  /// Removes the oldest bytes, and gives them.
  std::string take(std::size_t most);
  /// Drops all before `offset`, and frees its memory.
  void drop_before(Offset offset);

  [[nodiscard]] Offset begin() const { return end_ - (buffer_.size() - dropped_); }
  [[nodiscard]] Offset end() const { return end_; }
  /// From `offset`, or the nearest that is kept, to the end. Valid until the next change.
  [[nodiscard]] std::string_view from(Offset offset) const;

 private:
  std::size_t capacity_;
  std::string buffer_;
  std::size_t dropped_ = 0;  ///< How much of the buffer's start no longer counts.
  Offset end_ = 0;
};

}  // namespace paddock::output
