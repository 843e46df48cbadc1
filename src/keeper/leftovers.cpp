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

bool Finishers::is_in_session(const os::ProcessEntry& process) const {
  return !process.zombie && (process.session == leader_ || process.session == os::first_session());
}

std::optional<os::PipeState> Finishers::input_of(const os::ProcessEntry& process) const {
  const os::Pid pid = process.id.pid;
  if (!is_in_session(process) || (!input_.empty() && os::stream_name(pid, 0) == input_)) return std::nullopt;
  return os::input_pipe_of(pid);
}

bool Finishers::is_finishing(const os::ProcessEntry& process, const os::ProcessTable& members) const {
  const os::Pid pid = process.id.pid;
  const auto pipe = input_of(process);
  if (!pipe) {
    const bool has_yet_to_take_its_pipe = process.busy && process.cpu == Duration(0) &&
                                          is_in_session(process) && !was_sent_to_background(process) &&
                                          os::holds_further_pipe(pid);
    return has_yet_to_take_its_pipe || std::ranges::count(at_end_of_input_, process.id) != 0;
  }
  // It may be the filter of a script that was started so. Then it is at work, or is a shell that will be.
  if (was_sent_to_background(process)) {
    const bool is_shell_in_mid_script = std::ranges::count(members, pid, &os::ProcessEntry::parent) != 0;
    return !pipe->has_writer && (process.busy || (pipe->has_unread && is_shell_in_mid_script));
  }
  if (pipe->has_unread || process.busy) return true;
  // A daemon may have inherited a spent pipe, such as a here-document.
  const bool has_no_output = os::stream_name(pid, 1) == "/dev/null" && os::stream_name(pid, 2) == "/dev/null";
  return !pipe->has_writer && !has_no_output;
}

std::vector<os::ProcessId> Finishers::filters_among(const os::ProcessTable& members) const {
  std::vector<os::ProcessId> filters;
  for (const os::ProcessEntry& member : members) {
    if (input_of(member).value_or(os::PipeState()).has_writer) filters.push_back(member.id);
  }
  return filters;
}

bool Finishers::are_among(const os::ProcessTable& members) {
  bool any = false;
  for (const os::ProcessEntry& listed : members) {
    // Its state is older than the pipe's will be. So one that takes its last input in between is seen again.
    const auto is_still = [&] {
      const auto again = os::inspect(listed.id.pid);
      return again && again->id == listed.id && is_finishing(*again, members);
    };
    if ((!is_finishing(listed, members) && !is_still()) || !os::listening_ports({listed}).empty()) continue;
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
