#pragma once

// Reading a terminal's text: screens as excerpts, and output apart from the echo of what was sent.

#include <paddock/reading.hpp>

#include "output/search.hpp"

namespace paddock::terminal {

/// Of text that is clean already: the piece at the options' offset, or else as much of the end as fits.
Excerpt excerpt_of(std::string_view text, const ReadOptions& options);

/// Takes from the front of `echoes` those that `text` shows.
void forget_echoes_in(std::string_view text, std::vector<std::string>& echoes);

/// A search for `until` that is not fooled by the echo of the lines that were sent.
class EchoProofSearch {
 public:
  EchoProofSearch(const output::Log& log, const ReadOptions& options, std::vector<std::string> echoes);
  std::optional<WaitEnd> check();

 private:
  const output::Log& log_;
  std::vector<std::string> echoes_;
  std::vector<std::string>
      echoed_;  ///< The wanted strings that an echo holds. These are looked for line by line.
  output::Search others_;
  output::Offset next_;
  output::PlainText line_;
  bool matched_ = false;
};

}  // namespace paddock::terminal
