#include "sentry/sentry.hpp"

#include <poll.h>

#include "agent/notes.hpp"
#include "base/limits.hpp"
#include "base/reasons.hpp"
#include "base/titles.hpp"
#include "ledger/history.hpp"
#include "os/file/file.hpp"
#include "os/host/console.hpp"
#include "os/host/title.hpp"
#include "os/system/clock.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "sentry/offspring.hpp"

namespace paddock::sentry {
namespace {

using os::Clock;

/// Those that live, given those that did at the last look.
using Look = std::function<os::ProcessTable(const os::ProcessTable&)>;

/// What outlasts this is asleep in the kernel, or is another user's.
constexpr Duration time_to_die{2000};

void await_exit(const os::ProcessId& process, Clock::time_point deadline) {
  const os::Handle handle = os::open_process(process);
  // Linux before 5.3 has no handle to wait on.
  const Duration longest_sleep = handle ? Duration(std::chrono::hours(24)) : Duration(250);
  while (os::is_alive(process) && Clock::now() < deadline) {
    pollfd exit{handle.fd(), POLLIN, 0};
    ::poll(&exit, 1, static_cast<int>(std::min(os::until(deadline), longest_sleep).count()));
  }
}

/// Returns those that are left when the time is up. `each_round` is sent to all, after each look.
os::ProcessTable outlasting(os::ProcessTable living, Duration time, const Look& look,
                            std::initializer_list<os::Signal> each_round = {}) {
  for (const auto deadline = os::from_now(time); !living.empty() && Clock::now() < deadline;
       living = look(living)) {
    for (const os::ProcessEntry& entry : living) os::send(entry.id, each_round);
    await_exit(living.front().id, deadline);
  }
  return living;
}

void stop(const Agent& agent, const std::string& why, const os::ProcessTable& living, const Look& look) {
  if (living.empty()) return;
  for (const os::ProcessEntry& entry : living)
    os::send(entry.id, {os::Signal::terminate, os::Signal::resume});
  const os::ProcessTable stubborn = outlasting(living, agents_grace, look);
  outlasting(stubborn, time_to_die, look, {os::Signal::kill});
  namespace history = ledger::history;
  const std::string word(agent::word(agent.kind));
  history::add(history::usual_file(), {stubborn.empty() ? history::Event::stopped : history::Event::killed,
                                       {.owner = word, .label = word},
                                       why,
                                       history::names_of(living)});
}

void stand_watch(const Agent& agent, Offspring& offspring) {
  await_exit(agent.process, Clock::time_point::max());
  const Look look = [&](const os::ProcessTable& known) { return offspring.work(known); };
  stop(agent, reasons::host_ended, outlasting(look({}), agent::time_for_servers, look), look);
  agent::Note::chat_of_agent(agent.process).remove();
  agent::Note::sentry_of_agent(agent.process).remove();
}

Result<void> detach(const std::function<void()>& work) {
  const bool detached = os::console::detach([&] {
    os::set_title("paddock-sentry");
    work();
  });
  if (!detached) return os::cannot("start a process");
  return {};
}

/// As under `wrap`, with or without the agent's launcher in between. A tmux server there has another session.
bool leads_a_range(const os::ProcessId& process) {
  const auto agent = os::inspect(process.pid);
  auto above = agent ? os::inspect(agent->parent) : std::nullopt;
  if (above && above->name != titles::keeper && above->session == agent->session)
    above = os::inspect(above->parent);
  return above && above->name == titles::keeper;
}

}  // namespace

Result<void> post(const Agent& agent) {
  Offspring offspring(agent);
  offspring.mark();
  if (leads_a_range(agent.process)) return {};
  const auto file = agent::Note::sentry_of_agent(agent.process).file();
  if (!file) return fail(file.error());
  const os::Handle lock = os::open_locked(*file, Duration(0));  // The sentry inherits it.
  if (lock) return detach([&] { stand_watch(agent, offspring); });
  if (errno != EWOULDBLOCK) return os::cannot("lock " + file->string());
  return {};
}

Result<void> stop_leftovers(const Agent& agent) {
  Offspring offspring(agent);
  // Before the hook returns, and the next chat can start anything.
  const os::ProcessTable leftovers = offspring.leftovers();
  if (leftovers.empty()) return {};
  return detach([&] {
    stop(agent, "session archived", leftovers,
         [&](const os::ProcessTable& known) { return offspring.remains_of(known); });
  });
}

}  // namespace paddock::sentry
