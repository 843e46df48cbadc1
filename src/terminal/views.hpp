#pragma once

// Reading a terminal's text: screens as excerpts, and output apart from the echo of what was sent.

#include <paddock/reading.hpp>

#include "output/log.hpp"
#include "output/phrases.hpp"

namespace paddock::terminal {

/// Of text that is clean already: the piece at the options' offset, or else as much of the end as fits.
Excerpt excerpt_of(std::string_view text, const ReadOptions& options);

/// The first line that holds one of `until`. With `fresh`, the last.
std::optional<std::string> matched_line(std::string_view text, const ReadOptions& options);

/// A line that was sent, and may come back in the output.
struct Echo {
  std::string line;
  bool to_be_left_out = false;  ///< Only where it is certain to come, or real output would go in its place.
};
using Echoes = std::vector<Echo>;

/// Takes from the front of `echoes` those that `text` shows, and from `text` those that are to be left out.
void settle_echoes(std::string& text, Echoes& echoes);

/// A search for `until` that is not fooled by the echo of the lines that were sent.
class EchoProofSearch {
 public:
  EchoProofSearch(const output::Log& log, const ReadOptions& options, Echoes echoes);
  /// `pending` would follow the log, if it were read now. Call it after every change to the log.
  std::optional<WaitEnd> check(std::string_view pending);

 private:
  /// Where the search stands.
  struct Progress {
    Echoes echoes;
    std::string tail{};
    std::string line{};
  };
  bool finds_in(std::string_view text, Progress& progress) const;

  const output::Log& log_;
  output::Phrases plain_;
  /// The wanted strings that an echo holds. These are looked for line by line.
  output::Phrases echoed_;
  bool until_output_;
  output::Offset start_;
  output::Offset next_;
  Progress progress_;
  bool matched_ = false;
};

}  // namespace paddock::terminal
