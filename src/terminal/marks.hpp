#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace paddock::terminal {

/// What a shell's hooks say in its output. See hooks/hooks.bash.
struct Mark {
  enum class Kind : char {
    output_starts = 'S',
    output_ends = 'E',
    prompt_begins = 'P',
    ready = 'R',
    wants_more = 'C',
    drawing_begins = 'B',
    drawing_ends = 'D',
  };
  Kind kind = Kind::ready;
  std::string_view argument{};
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

  void feed(std::string_view bytes);
  /// Gives up the start of a sequence that was held back for its rest.
  void finish();

 private:
  std::string opening_;
  Handlers handlers_;
  std::string held_;
};

}  // namespace paddock::terminal
