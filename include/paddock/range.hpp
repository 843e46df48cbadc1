#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <paddock/callback.hpp>
#include <paddock/error.hpp>
#include <paddock/status.hpp>
#include <paddock/stream.hpp>
#include <paddock/view.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace paddock {

struct RangeOptions {
  /// By default the null device, or a pipe for `Command::input` and `keep_stdin`.
  std::optional<StreamMode> in{};
  StreamMode out = stream::Collect{};
  StreamMode err = stream::Merge{};
  /// What the command leaves running is stopped this long after it has exited. By default it runs on.
  /// While it finishes the command's output, or waits for the reader of a `stream::Pipe`, that is put off,
  /// for at most 5 s.
  std::optional<Duration> linger{};
};

/// Raw bytes, as the command wrote them.
struct Output {
  std::string bytes{};
  std::uint64_t dropped_bytes = 0;  ///< How many came before these and were not kept.
};

enum class Event {
  exit,        ///< The command itself has exited. Others in its range may live.
  output_end,  ///< No more output will come.
  settled,     ///< The range is gone and its output is drained.
};

struct WaitOptions {
  Event event = Event::settled;
  std::optional<Duration> timeout{};  ///< Bounds the wait, and stops nothing.
};

/// A program and every process that it starts. Destroying the handle stops them, without waiting.
class Range : public detail::WorkView {
 public:
  using WorkView::WorkView;
  Range(Range&& other) noexcept = default;
  Range& operator=(Range&& other) noexcept;
  ~Range();

  /// For one from `Runtime::launch`: waits as `Runtime::start` does, and gives the error that it would.
  [[nodiscard]] Result<void> started() const;
  Pending started(Callback<Result<void>> done) const;

  /// Also returns when a stop could not be confirmed or the keeper was lost: check the status.
  Status wait(const WaitOptions& options = {});
  Pending wait(const WaitOptions& options, Callback<Status> done);

  /// Asks everything in the range to end, and kills what is left after the grace period. Returns at once.
  /// A second stop joins the first, and one that comes after the end does nothing.
  void stop(const std::string& reason = "stopped");
  /// Signals the command, or the program that its script is waiting for, and not the rest of the range.
  /// Refused once the command has exited, and on Windows.
  [[nodiscard]] Result<void> signal(int signal);
  /// These two are as for a `Job`.
  [[nodiscard]] Result<void> send(std::string_view input);
  [[nodiscard]] Result<void> close_input();
  /// Waits until all that was sent has gone into the pipe, so that a sender can keep to the command's pace.
  /// Fails if some never will, because nothing is left to read it.
  [[nodiscard]] Result<void> flush_input();
  Pending flush_input(Callback<Result<void>> done);

  /// Waits for more of a stream whose mode is `stream::Pipe`, and gives at most `max_bytes` of it. Empty at
  /// its end. Refused while another read of that stream waits.
  [[nodiscard]] Result<std::string> read(Stream stream, std::size_t max_bytes = std::size_t{64} << 10);
  Pending read(Stream stream, std::size_t max_bytes, Callback<Result<std::string>> done);
  /// Closes such a pipe, with what is unread. A command that goes on writing gets SIGPIPE.
  void close_output(Stream stream);

  [[nodiscard]] Status status() const;
  [[nodiscard]] std::int64_t pid() const;
  [[nodiscard]] Output output(Stream stream = Stream::out) const;
  /// The same as `output(stream).dropped_bytes`, without a copy of the rest.
  [[nodiscard]] std::uint64_t dropped_bytes(Stream stream) const;
};

}  // namespace paddock
