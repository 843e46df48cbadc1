#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "work/condition.hpp"

namespace paddock::work {

/// Raw output on its way to a reader who asks for it. Nothing is dropped: while the reader is behind, the
/// source is held.
class Outflow {
 public:
  explicit Outflow(std::function<void(bool)> hold_source) : hold_source_(std::move(hold_source)) {}

  void append(std::string_view bytes);
  void end();
  /// The reader wants no more, so what is waiting, and all that comes, is thrown away.
  void abandon();

  [[nodiscard]] bool holds_source() const;
  /// Holds once `take` has something to give, or the end has come.
  [[nodiscard]] ConditionPtr readable();
  /// Empty at the end.
  std::string take(std::size_t most);
  /// Held by the one read that may be waiting. A second could find nothing, and take that for the end.
  std::weak_ptr<void> reader;

 private:
  void set_size(std::size_t size);

  std::function<void(bool)> hold_source_;
  std::deque<std::string> pieces_;
  std::size_t size_ = 0;
  bool ended_ = false;
  Notifier changed_;
};

}  // namespace paddock::work
