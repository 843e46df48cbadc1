#pragma once

#include <algorithm>
#include <functional>
#include <paddock/reading.hpp>

#include "output/ring.hpp"

namespace paddock::output {

/// The output of one job or terminal: what is kept of it, and how far its owner has read.
///
/// While the work runs, the newest 256 KiB are kept. Afterwards, the newest 16 KiB and all that is unread.
/// The cursor passes each byte once: as delivered, skipped or dropped.
class Log {
 public:
  static constexpr std::size_t capacity = std::size_t{256} << 10;
  static constexpr std::size_t kept_when_read = std::size_t{16} << 10;
  /// The first read can draw on this much of the start, even if that has been dropped.
  static constexpr std::size_t opening_size = std::size_t{4} << 10;

  void append(std::string_view bytes);
  /// That many bytes were lost on their way here.
  void skip(std::uint64_t count) { ring_.skip(count); }
  /// No more will come.
  void close();
  /// Called once, with all the output so far, just before any of it is dropped.
  std::function<void(std::string_view)> before_first_drop;

  /// At the options' offset, or else at the cursor, which it moves.
  Excerpt read(const ReadOptions& options);
  /// From where output counts for a wait with these options that begins now.
  [[nodiscard]] Offset start_of_wait(const ReadOptions& options) const {
    return options.fresh ? ring_.end() : options.offset.value_or(cursor_);
  }
  /// As text, and never more than is kept when all is read.
  [[nodiscard]] std::string last_lines(std::size_t count) const;
  /// Whether a read from there would get anywhere.
  [[nodiscard]] bool has_more(Offset offset) const;
  /// Whether a read at the cursor would leave anything out.
  [[nodiscard]] bool overflows(std::size_t max_bytes) const;

  [[nodiscard]] std::size_t size_in_memory() const { return ring_.from(0).size() + opening_.size(); }
  [[nodiscard]] Offset cursor() const { return cursor_; }
  [[nodiscard]] bool closed() const { return closed_; }
  [[nodiscard]] bool fully_read() const { return first_unread() == ring_.end(); }
  [[nodiscard]] const Ring& ring() const { return ring_; }

 private:
  Excerpt consume(std::size_t max_bytes);
  /// `offset`, or the first whole character after a gap.
  [[nodiscard]] Offset first_kept(Offset offset) const;
  [[nodiscard]] Offset first_unread() const;
  void shrink();
  void announce_drop();

  Ring ring_{capacity};
  std::string opening_;
  Offset cursor_ = 0;
  std::vector<ByteRange> skipped_;  ///< The cursor has passed these, but they count as unread.
  bool closed_ = false;
};

/// Answers a read at `wanted` with raw bytes that begin at `start`, which is later if there was a gap.
Excerpt excerpt_at(Offset wanted, Offset start, std::string_view raw, bool has_ended, std::size_t max_bytes);

inline std::size_t clamp_max_bytes(std::size_t wanted) {
  return std::clamp<std::size_t>(wanted, 4, Log::capacity);
}

}  // namespace paddock::output
