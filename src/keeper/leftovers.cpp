#include "keeper/leftovers.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "os/process/ports.hpp"
#include "os/process/traces.hpp"
#include "os/thread/within.hpp"

namespace paddock::keeper {
namespace {

constexpr Duration time_to_name{500};

/// A shell without job control starts what follows `&` so. It tells nothing if we were started so ourselves.
bool was_sent_to_background(const os::ProcessEntry& process) {
  const auto ignores_keys = [](const os::ProcessEntry& entry) {
    constexpr std::uint32_t interrupt_and_quit = 0b110;
    return (entry.ignored & interrupt_and_quit) == interrupt_and_quit;
  };
  return ignores_keys(process) && !ignores_keys(os::inspect(os::own_pid()).value_or(os::ProcessEntry()));
}

}  // namespace

void LeftoverClock::on_exit() {
  if (rule_.fate == wire::LeftoverRule::Fate::unwatched) return;
  const bool may_be_held = rule_.awaits_reader && rule_.linger > Duration(0);
  // Until the host says otherwise, the output counts as held: the host may be suspended.
  due_at_ = latest_ = os::from_now(std::max(rule_.linger, may_be_held ? finishing_time : Duration(0)));
  exited_at_ = os::Clock::now();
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

bool LeftoverClock::put_off() {
  const Duration waited = os::since(exited_at_);
  if (waited >= finishing_time) return false;
  due_at_ = os::from_now(std::min(Duration(1) + waited / 16, finishing_time - waited));
  return true;
}

bool Finishers::is_finishing(const os::ProcessEntry& process) const {
  if (process.zombie || (process.session != leader_ && process.session != os::first_session())) return false;
  const os::Pid pid = process.id.pid;
  auto pipe = os::input_pipe_of(pid);
  if (pipe && !input_.empty() && os::stream_name(pid, 0) == input_) pipe.reset();
  if (was_sent_to_background(process)) return pipe && !pipe->has_writer && process.busy;
  // While a daemon holds the pipe open, its reader has finished whenever it has caught up.
  if (pipe) return !pipe->has_writer || pipe->has_unread || process.busy;
  const bool has_yet_to_take_its_pipe =
      process.busy && process.cpu == Duration(0) && os::holds_further_pipe(pid);
  return has_yet_to_take_its_pipe || std::ranges::count(at_end_of_input_, process.id) != 0;
}

bool Finishers::are_among(const os::ProcessTable& members) {
  bool any = false;
  for (const os::ProcessEntry& listed : members) {
    // Its state is older than the pipe's will be. So one that takes its last input in between is seen again.
    const auto is_still = [&] {
      const auto again = os::inspect(listed.id.pid);
      return again && again->id == listed.id && is_finishing(*again);
    };
    if ((!is_finishing(listed) && !is_still()) || !os::listening_ports({listed}).empty()) continue;
    any = true;
    const auto pipe = os::input_pipe_of(listed.id.pid);
    if (pipe && !pipe->has_writer && std::ranges::count(at_end_of_input_, listed.id) == 0)
      at_end_of_input_.push_back(listed.id);
  }
  return any;
}

std::vector<Process> name_leftovers(const os::ProcessTable& members) {
  return os::within(time_to_name, [members] { return containment::describe(members); })
      .value_or(containment::outline(members));
}

}  // namespace paddock::keeper
