#pragma once

#include <optional>

#include "output/log.hpp"
#include "output/phrases.hpp"
#include "output/plain_text.hpp"

namespace paddock::output {

/// Watches a log for what a wait's `until` and `until_output` ask. Each byte is looked at once.
class Search {
 public:
  Search(const Log& log, const ReadOptions& options);

  /// Call it after every change to the log, so that nothing is dropped unseen.
  std::optional<WaitEnd> check();
  /// The line in which `until` was found, as far as `check` has seen it.
  [[nodiscard]] const std::optional<std::string>& matched_line() const { return line_; }

 private:
  void look_further();

  const Log& log_;
  Phrases wanted_;
  bool until_output_;
  Offset start_;
  Offset next_;
  PlainText recent_;
  std::optional<std::string> line_;
  bool line_complete_ = false;
};

}  // namespace paddock::output
