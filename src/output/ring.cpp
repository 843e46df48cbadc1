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

void Ring::drop_before(Offset offset) {
  std::string(from(offset)).swap(buffer_);
  dropped_ = 0;
}

std::string_view Ring::from(Offset offset) const {
  const auto size = static_cast<std::size_t>(end_ - std::clamp(offset, begin(), end_));
  return std::string_view(buffer_).substr(buffer_.size() - size);
}

}  // namespace paddock::output
