#pragma once

#include <condition_variable>
#include <mutex>

#include "os/system/clock.hpp"
#include "output/backlog.hpp"
#include "work/log_folder.hpp"

namespace paddock::work {

/// One log file. One thread writes it, while any may read it or wait for it. All of that may block.
///
/// A full log keeps its start. The rest of its size holds one line, which says what is missing, and then the
/// newest output: up to twice `newest_part`, and at least that much unless a write has skipped some.
class StoredLog {
 public:
  explicit StoredLog(std::uint64_t size_limit) : size_limit_(size_limit) {}
  [[nodiscard]] std::size_t newest_part() const;

  /// The bytes begin at that offset of the output.
  void write(LogFolder& folder, output::Offset at, std::string_view bytes);
  /// As `Backlog::from`.
  output::Piece read(output::Offset offset, std::size_t most);

  LogFile state();
  /// A write is due, and `await` gives it its time from now. This one does not block.
  void expect_write();
  /// False if the disk has not taken the output up to there in that time.
  bool await(output::Offset end);

 private:
  Result<os::Handle> open(LogFolder& folder, std::filesystem::path& path) const;
  /// Within the limit, or no more than `newest_part`.
  void write_piece(LogFolder& folder, output::Offset at, std::string_view bytes);
  /// Cuts the file back to its start, and what is to come between that and the new bytes.
  Result<void> make_room(LogFile& next, output::Offset at, std::size_t size) const;

  const std::uint64_t size_limit_;
  std::mutex layout_;  ///< Held while the disk is used, so that no reader meets a file that is being cut.
  std::mutex mutex_;   ///< For all below. It is never held while the disk is used.
  std::condition_variable progressed_;
  LogFile state_;
  output::Offset end_ = 0;  ///< The offset in the output at which the file ends.
  os::Clock::time_point asked_at_;
};

}  // namespace paddock::work
