#include "keeper/leftovers.hpp"

#include <algorithm>
#include <future>

#include "os/thread/thread.hpp"

namespace paddock::keeper {
namespace {

constexpr Duration longest_reprieve = std::chrono::seconds(5);
constexpr Duration time_to_name{500};

}  // namespace

void LeftoverClock::on_exit() {
  if (rule_.fate == wire::LeftoverRule::Fate::unwatched) return;
  const bool may_be_held = rule_.awaits_reader && rule_.linger > Duration(0);
  // Until the host says otherwise, the output counts as held: the host may be suspended.
  due_at_ = latest_ = os::from_now(std::max(rule_.linger, may_be_held ? longest_reprieve : Duration(0)));
}

void LeftoverClock::on_output_held(bool held) {
  if (due_at_) due_at_ = held ? latest_ : std::min(os::from_now(rule_.linger), latest_);
}

std::optional<Duration> LeftoverClock::due_in() const {
  return due_at_ ? std::optional(os::until(*due_at_)) : std::nullopt;
}

bool LeftoverClock::strikes() {
  if (due_in() != Duration(0)) return false;
  due_at_.reset();
  return true;
}

std::vector<Process> name_leftovers(const containment::RangeView& range) {
  const os::ProcessTable members = range.list();
  const auto names = std::make_shared<std::promise<std::vector<Process>>>();
  auto named = names->get_future();
  try {
    std::thread reader =
        os::start_thread([names, members] { names->set_value(containment::describe(members)); });
    if (named.wait_for(time_to_name) == std::future_status::ready) {
      reader.join();
      return named.get();
    }
    reader.detach();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the machine is out of threads.
  }
  return containment::outline(members);
}

}  // namespace paddock::keeper
