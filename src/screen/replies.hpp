#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "screen/display.hpp"
#include "screen/parser.hpp"

namespace paddock::screen {

/// Answers queries. An answer is typed into the terminal, perhaps at a shell, so each is made of fixed text
/// and numbers alone: nothing that the program wrote comes back, and no answer holds a line end.
class Replies {
 public:
  /// An answer that would take the untaken ones past this is dropped whole.
  static constexpr std::size_t max_bytes = std::size_t{16} << 10;

  /// These two ignore whatever is not a known query.
  void answer(const ControlSequence& query, const Display& display);
  void answer_command(std::string_view command, std::string_view terminator);

  std::string take() { return std::exchange(pending_, {}); }

 private:
  void add(std::string_view reply);

  std::string pending_;
};

}  // namespace paddock::screen
