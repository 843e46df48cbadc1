#include "work/outflow.hpp"

namespace paddock::work {
namespace {

/// Pieces stay small enough for the allocator to reuse, and are handed on without a copy.
constexpr std::size_t largest_piece = std::size_t{64} << 10;
constexpr std::size_t most_unread = 4 * largest_piece;

}  // namespace

void Outflow::append(std::string_view bytes) {
  if (ended_ || bytes.empty()) return;
  if (pieces_.empty() || pieces_.back().size() + bytes.size() > largest_piece) pieces_.emplace_back();
  pieces_.back().append(bytes);
  set_size(size_ + bytes.size());
  changed_.notify();
}

void Outflow::end() {
  if (!std::exchange(ended_, true)) changed_.notify();
}

void Outflow::abandon() {
  pieces_.clear();
  set_size(0);
  end();
}

bool Outflow::holds_source() const { return size_ > most_unread; }

ConditionPtr Outflow::readable() {
  return once(changed_, [this] { return ended_ || size_ != 0; });
}

std::string Outflow::take(std::size_t most) {
  if (pieces_.empty()) return {};
  std::string taken;
  if (std::string& first = pieces_.front(); first.size() > most) {
    taken = first.substr(0, most);
    first.erase(0, most);
  } else {
    taken = std::move(first);
    pieces_.pop_front();
  }
  set_size(size_ - taken.size());
  return taken;
}

void Outflow::set_size(std::size_t size) {
  const bool was_behind = std::exchange(size_, size) > most_unread;
  if (was_behind != (size > most_unread)) hold_source_(!was_behind);
}

}  // namespace paddock::work
