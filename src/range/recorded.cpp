#include "range/recorded.hpp"

#include "os/process/ports.hpp"
#include "range/takeover.hpp"

namespace paddock::range {

void conclude(Lifecycle& lifecycle, const ledger::Record& record) {
  const auto lose = [&](std::optional<StopCause> cause, const std::string& reason, const std::string& why) {
    lifecycle.on(Lifecycle::Event::lost, {cause, reason, unconfirmed(why)});
  };
  if (record.end && record.end->confirmed) {
    lifecycle.on(
        record.end->stopped ? Lifecycle::Event::ended_by_stop : Lifecycle::Event::ended,
        {.reason = reason_for(StopCause::request), .proof = containment::proof_of(record.held.plan.kind)});
  } else if (record.end) {
    lose(lifecycle.cause(), "process table unreadable", "the process table could not be read whole");
  } else if (os::is_alive(record.held.keeper)) {
    lose(lifecycle.cause(), "lost track of it", why_unconfirmed({}));
  } else {
    lose(StopCause::keeper_lost, reason_for(StopCause::keeper_lost), "its keeper was killed");
  }
}

Status status_of(const ledger::Record& record, const Lifecycle& lifecycle, const os::ProcessTable& members) {
  Status status;
  lifecycle.describe(status);
  status.containment = record.held.plan.kind;
  status.output_ended = lifecycle.settled();
  status.started_at = std::chrono::system_clock::now() - os::since(record.held.since);
  status.wall = std::chrono::duration_cast<Duration>((record.end ? record.end->at : os::Clock::now()) -
                                                     record.held.since);
  if (record.exit && record.exit->signal != 0) status.signal = record.exit->signal;
  if (record.exit && record.exit->signal == 0) status.exit_code = record.exit->code;
  if (record.stop) status.persons_stop = record.stop->persons_stop;
  for (const auto& [id, command] : record.spared)
    status.spared.push_back({.pid = id.pid, .command = command});
  status.processes = describe(members);
  const auto ports = os::listening_ports(members);
  status.ports.assign(ports.begin(), ports.end());
  return status;
}

}  // namespace paddock::range
