#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "os/loop/loop.hpp"

namespace paddock::os {

/// Reads a pipe or a terminal as its data comes.
class Reader {
 public:
  struct Handlers {
    std::function<void(std::string_view)> on_data;
    std::function<void()> on_end;
  };

  Reader(Loop& loop, Handle source, Handlers handlers);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  void pause(bool paused);
  /// Delivers what has been written so far before it returns, even while paused. The amount is bounded, so
  /// a writer that never stops can neither hold it nor get round a pause.
  void catch_up();
  /// Catches up and closes, whoever still holds the other end. `on_end` is not called.
  void finish();
  [[nodiscard]] bool ended() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Writes to a pipe or a terminal, and queues what does not fit. It never blocks, and never raises SIGPIPE.
class Writer {
 public:
  /// `on_idle` is called whenever the queue has run empty. It must not destroy the writer.
  Writer(Loop& loop, Handle sink, std::function<void()> on_idle = {});
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  void write(std::string_view bytes);
  void close_when_written();
  /// Forgets what is queued.
  void discard();
  [[nodiscard]] std::size_t queued() const;
  /// POSIX only, and only while it is open.
  [[nodiscard]] Native native() const;

  /// Whether something that was queued could not be written.
  [[nodiscard]] bool has_lost() const;

  /// For a pipe: whether its far end is known to be closed.
  [[nodiscard]] bool reader_gone() const;
  /// From now on `unread` also counts what is left in the pipe after it is closed, where the system can tell.
  void count_past_close();
  /// What was given to `write` and has not been read: queued, still in the pipe, or lost with its reader.
  [[nodiscard]] std::uint64_t unread() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace paddock::os
