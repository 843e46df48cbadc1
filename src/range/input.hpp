#pragma once

#include <optional>
#include <paddock/error.hpp>
#include <vector>

#include "base/notifier.hpp"
#include "os/loop/stream.hpp"

namespace paddock::range {

/// A range's standard input. It never blocks, and accounts for every byte that it has accepted.
class Input {
 public:
  /// Writes that text and ends. Throws `std::system_error` if the pipe cannot be watched.
  void give(os::Loop& loop, os::Handle pipe, std::string_view text);
  /// The same, but it stays open.
  void keep_open(os::Loop& loop, os::Handle pipe, std::string_view text);

  /// Takes all of it, or none.
  Result<void> send(std::string_view text);
  Result<void> close();
  /// The end that writes, if more may be sent.
  [[nodiscard]] std::vector<os::Handle> copy_if_open() const;
  /// The range is gone.
  void finish();
  /// Counted only for input that was kept open.
  [[nodiscard]] std::uint64_t unread() const;
  [[nodiscard]] bool is_waiting() const { return writer_ && writer_->queued() != 0; }
  /// Fails if something that was accepted never went into the pipe.
  [[nodiscard]] Result<void> check_written() const;

  /// Tells when `is_waiting` may have become false.
  Notifier flushed;

 private:
  enum class Stage { not_kept, open, closed, finished };

  Stage stage_ = Stage::not_kept;
  std::optional<os::Writer> writer_;
  std::uint64_t never_read_ = 0;
  bool never_written_ = false;
};

}  // namespace paddock::range
