#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <paddock/command.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace paddock {

inline constexpr std::size_t default_max_bytes = std::size_t{16} << 10;
inline constexpr Duration standard_wait = std::chrono::seconds(10);

struct ReadOptions {
  /// Waits this long for the work to finish. It never stops the work. By default a send waits 10 s, and so
  /// does a read with `until`, `quiet` or `until_port`; any other read does not wait.
  std::optional<Duration> wait{};
  /// Ends the wait when one of these literal strings is in the unread text.
  std::vector<std::string> until{};
  /// Ends the wait as soon as there is anything to read, as a follower wants.
  bool until_output = false;
  /// Reads one contiguous piece from here, and consumes nothing. Offsets count raw bytes.
  std::optional<std::uint64_t> offset{};
  /// Bounds the text. Clamped to between 4 bytes and 256 KiB.
  std::size_t max_bytes = default_max_bytes;
  /// Ends the wait after new output and then this much silence. With it, a terminal's wish for input ends
  /// none.
  std::optional<Duration> quiet{};
  /// Ends the wait when a process of the range listens on this TCP port; 0 means any. Nothing connects to it.
  std::optional<std::uint16_t> until_port{};
  /// Gives the lines that hold one of these literal strings, each after its offset. It looks through all that
  /// is kept, the log file included, or from `offset`.
  std::vector<std::string> search{};
  /// Gives that many last lines, or last matches.
  std::optional<std::size_t> tail{};
  /// The wait counts only output, or a listener, that comes after the call.
  bool fresh = false;

  [[nodiscard]] bool consumes() const { return !offset && search.empty() && !tail; }
  /// `wait`, or else its default, in a call that would wait for `otherwise` with nothing to wait for.
  [[nodiscard]] Duration wait_or(Duration otherwise) const {
    return wait.value_or(until.empty() && !quiet && !until_port ? otherwise : standard_wait);
  }
};

struct ByteRange {
  std::uint64_t from = 0;
  std::uint64_t to = 0;  ///< Exclusive.
};

/// Output for a model: valid UTF-8 without escape sequences. A line that was redrawn many times is shortened.
struct Excerpt {
  std::string text{};
  std::uint64_t dropped_bytes = 0;  ///< The gap that this read met: output that is no longer kept.
  /// What did not fit between the start and the end, where a one-line marker stands. Read it by offset.
  std::optional<ByteRange> skipped{};
  std::uint64_t next_offset = 0;  ///< After a search, of the first match that did not fit, or of the end.
  /// With `search`, how many lines match, and how many of those are in `text`. The same for a `tail` that
  /// does not fit.
  struct Matches {
    std::uint64_t found = 0;
    std::uint64_t shown = 0;
  };
  std::optional<Matches> matches{};
};

/// The file that holds a job's raw output, or a terminal's text, from its first byte.
struct LogFile {
  enum class End {
    none,        ///< It has all the output so far.
    behind,      ///< The disk has yet to take the rest.
    size_limit,  ///< `RuntimeOptions::log_size`. See `gap`.
    no_room,     ///< The limit on all of a runtime's logs. A finished job's file is removed for it.
    slow_disk,
    failed,  ///< `detail` says why.
  };
  std::filesystem::path path{};  ///< Empty if there is no file.
  std::uint64_t bytes = 0;
  End end = End::none;  ///< Why it holds less than the job wrote.
  std::string detail{};
  /// A full log keeps its start and its newest part. One line stands for this output, which lay between.
  std::optional<ByteRange> gap{};
};

/// Why a call returned.
enum class WaitEnd {
  finished,  ///< The work settled, or its command ended.
  matched,
  output,  ///< With `until_output`.
  input,   ///< A terminal's program seems to wait for input. An estimate.
  exited,  ///< A terminal's program has exited.
  elapsed,
  quiet,          ///< Output has stopped for a while. It does not prove that the work is done.
  listening,      ///< With `until_port`.
  uninspectable,  ///< With `until_port`: a process may be listening, but the system hides its sockets from
                  ///< us.
};

std::string_view name(WaitEnd end);

}  // namespace paddock
