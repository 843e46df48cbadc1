#pragma once

#include <limits>

#include "output/ring.hpp"
#include "work/condition.hpp"

namespace paddock::work {

/// One stream's raw output. When its reader is behind, it either drops the oldest bytes or holds the source.
class Outflow {
 public:
  explicit Outflow(std::size_t kept_bytes) : ring_(kept_bytes) {}
  explicit Outflow(std::function<void(bool)> hold_source)
      : ring_(std::numeric_limits<std::size_t>::max()), hold_source_(std::move(hold_source)) {}

  [[nodiscard]] bool drops() const { return !hold_source_; }
  [[nodiscard]] const output::Ring& ring() const { return ring_; }

  void append(std::string_view bytes);
  void end();
  /// The reader wants no more, so what is waiting, and all that comes, is thrown away.
  void abandon();

  /// Holds once `take` has something to give, or the end has come.
  [[nodiscard]] ConditionPtr readable();
  /// Empty at the end.
  std::string take(std::size_t most);
  /// Held by the one read that may be waiting. A second could find nothing, and take that for the end.
  std::weak_ptr<void> reader;

 private:
  void pace_source();

  output::Ring ring_;
  std::function<void(bool)> hold_source_;
  bool holding_ = false;
  bool ended_ = false;
  Notifier changed_;
};

}  // namespace paddock::work
