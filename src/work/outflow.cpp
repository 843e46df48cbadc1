#include "work/outflow.hpp"

namespace paddock::work {

void Outflow::append(std::string_view bytes) {
  if (ended_ || bytes.empty()) return;
  ring_.append(bytes);
  pace_source();
  changed_.notify();
}

void Outflow::end() {
  if (!std::exchange(ended_, true)) changed_.notify();
}

void Outflow::abandon() {
  ring_.drop_before(ring_.end());
  pace_source();
  end();
}

ConditionPtr Outflow::readable() {
  return once(changed_, [this] { return ended_ || ring_.begin() != ring_.end(); });
}

std::string Outflow::take(std::size_t most) {
  std::string taken = ring_.take(most);
  pace_source();
  return taken;
}

void Outflow::pace_source() {
  constexpr std::size_t most_unread = std::size_t{256} << 10;
  const bool is_behind = !drops() && ring_.end() - ring_.begin() > most_unread;
  if (std::exchange(holding_, is_behind) != is_behind) hold_source_(is_behind);
}

}  // namespace paddock::work
