#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "os/loop/stream.hpp"
#include "os/terminal/pty.hpp"

namespace paddock::terminal {

/// All that goes into a terminal: what is typed, and the screen's answers to queries. It never blocks.
class Keyboard {
 public:
  /// From where on the bytes may meet a terminal that gathers lines, even if it does not now.
  enum class Gathering { unforeseen, after_enter, at_once };

  Keyboard(os::Loop& loop, const os::Pty& pty, os::Handle input);

  /// Bytes that a person would send at one go.
  struct Stroke {
    std::string bytes;
    /// It is sent only after the one before has been read, and then this pause.
    Duration pause{};
  };
  /// After it, a program waits up to half a second for the rest of a longer key.
  static constexpr Duration pause_after_escape{550};

  /// Queues all of it, or refuses all of it.
  Result<void> type(std::vector<Stroke> strokes, Gathering gathering);
  /// Whether all that was typed has reached the terminal. It may still be unread there.
  [[nodiscard]] bool drained() const { return writer_.queued() == 0 && strokes_.empty(); }
  [[nodiscard]] bool owes_answers() const { return !unsent_answers_.empty(); }
  [[nodiscard]] bool ends_with_escape() const { return ends_with_escape_; }

  void answer(std::string_view replies);
  /// Whoever asked has ended.
  void forget_unsent_answers();
  /// Takes answers that nobody read back out of the terminal. Nothing else may be reading it.
  void withdraw_stray_answers();

 private:
  void send_strokes();
  void send_answers(int tries_left);

  const os::Pty& pty_;
  os::Writer writer_;
  std::optional<std::size_t> longest_line_;
  bool typing_may_wait_ = false;  ///< If not, all input that is unread consists of answers.
  bool ends_with_escape_ = false;
  std::size_t line_size_ = 0;  ///< Typed since the last line end, while the terminal gathered lines.
  std::string unsent_answers_;
  std::vector<std::string> sent_answers_;
  os::Timer answer_delay_;
  std::deque<Stroke> strokes_;
  std::size_t stroke_bytes_ = 0;
  os::Clock::time_point last_sent_at_;
  std::optional<os::Clock::time_point> last_read_at_;
  os::Timer stroke_delay_;
};

}  // namespace paddock::terminal
