#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace paddock::terminal {

/// What a shell's hooks say in its output. Commands are numbered, and a prompt has the number of the command
/// that it waits for, so a mark that is printed again, or late, cannot pass for a later command's.
struct Mark {
  enum class Kind : char {
    command_starts = 'S',
    hooks_begin = 'E',    ///< With what the first hook takes for the status. A command may run the hooks too.
    command_ended = 'N',  ///< With its status.
    drawing_begins = 'B',
    drawing_ends = 'D',
    ready = 'R',  ///< With the token.
    wants_more = 'C',
    gave_up = 'X',  ///< The shell has waited in vain for the answer to the question with this number.
  };
  Kind kind = Kind::ready;
  std::uint64_t number = 0;
  std::string_view value{};
};

/// Cuts a terminal's output at the marks, which it takes out, and after each reset or change of a private
/// mode. So a piece lies wholly on the main screen or on the alternate one.
class MarkScanner {
 public:
  struct Handlers {
    std::function<void(std::string_view)> on_piece;
    std::function<void(Mark)> on_mark;
  };

  MarkScanner(const std::string& nonce, Handlers handlers);

  /// Marks with the earlier one are then plain output, which shows as nothing.
  void change_nonce(const std::string& nonce);
  void feed(std::string_view bytes);
  /// Gives up the start of a sequence that was held back for its rest.
  void finish();

 private:
  std::string opening_;
  Handlers handlers_;
  std::string held_;
};

}  // namespace paddock::terminal
