#include "output/ring.hpp"

#include <algorithm>
#include <utility>

namespace paddock::output {

void Ring::append(std::string_view bytes) {
  end_ += bytes.size();
  if (bytes.size() > capacity_) bytes.remove_prefix(bytes.size() - capacity_);
  const std::size_t room_for_old = capacity_ - bytes.size();
  dropped_ = std::max(dropped_, buffer_.size() - std::min(buffer_.size(), room_for_old));
  if (dropped_ >= capacity_) buffer_.erase(0, std::exchange(dropped_, 0));
  buffer_.append(bytes);
}

void Ring::skip(std::uint64_t count) {
  drop_before(end_);
  end_ += count;
}

std::string Ring::take(std::size_t most) {
  if (dropped_ == 0 && buffer_.size() <= most) return std::exchange(buffer_, {});
  std::string taken(from(0).substr(0, most));
  dropped_ += taken.size();
  if (2 * dropped_ >= buffer_.size()) buffer_.erase(0, std::exchange(dropped_, 0));
  return taken;
}

void Ring::drop_before(Offset offset) {
  std::string(from(offset)).swap(buffer_);
  dropped_ = 0;
}

std::string_view Ring::from(Offset offset) const {
  const auto size = static_cast<std::size_t>(end_ - std::clamp(offset, begin(), end_));
  return std::string_view(buffer_).substr(buffer_.size() - size);
}

}  // namespace paddock::output
