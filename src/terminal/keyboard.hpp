#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/pty.hpp"
#include "os/stream.hpp"

namespace paddock::terminal {

/// All that goes into a terminal: what is typed, and the screen's answers to queries. It never blocks.
class Keyboard {
 public:
  Keyboard(os::Loop& loop, const os::Pty& pty, os::Handle input);

  /// Queues all of it, or refuses all of it.
  Result<void> type(std::string_view bytes);
  /// Whether all that was typed has reached the terminal. It may still be unread there.
  [[nodiscard]] bool drained() const { return writer_.queued() == 0; }

  void answer(std::string_view replies);
  /// Whoever asked has ended.
  void forget_unsent_answers();
  /// Takes answers that nobody read back out of the terminal. Nothing else may be reading it.
  void withdraw_stray_answers();

 private:
  void send_answers(int tries_left);

  const os::Pty& pty_;
  os::Writer writer_;
  std::size_t line_size_ = 0;  ///< Typed since the last line end, while the terminal gathered lines.
  std::string unsent_answers_;
  std::vector<std::string> sent_answers_;
  os::Timer answer_delay_;
};

}  // namespace paddock::terminal
