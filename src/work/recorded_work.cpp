#include "work/recorded_work.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "range/live_range.hpp"
#include "range/takeover.hpp"
#include "text/path.hpp"

namespace paddock::work {
namespace {

/// After the range's end. The spool's writer needs only a moment, unless it has been suspended.
constexpr Duration time_for_last_output = std::chrono::seconds(1);

}  // namespace

RecordedWork::RecordedWork(range::Context& its_context, ledger::RecordFile file, ShownTo shown_to)
    : Work(its_context, Kind::recorded, file.read().name.owner, file.read().name.label),
      shown_to_(shown_to),
      file_(std::move(file)),
      spool_(ledger::spool_path(record_.path.parent_path(), record_.held.host)),
      next_look_(context.loop) {
  folder = text::to_path(record_.name.folder);
  command_line = record_.name.command_line();
  discretion = {command_line, folder};
  lifecycle_.on(Lifecycle::Event::started);
  changed.on_subscribe = [this] {
    stirred_at_ = os::Clock::now();
    poll();
  };
}

Status RecordedWork::status() const {
  Status status{.output_ended = settled(),
                .containment = record_.held.plan.kind,
                .wall = std::chrono::duration_cast<Duration>(
                    (record_.end ? record_.end->at : os::Clock::now()) - record_.held.since),
                .started_at = std::chrono::system_clock::now() - os::since(record_.held.since),
                .persons_stop = record_.persons_stop};
  lifecycle_.describe(status);
  status.exited_before_stop = record_.exited_before_stop;
  status.kept = record_.is_kept;
  status.containers = record_.containers.all;
  status.forced = record_.end && record_.end->forced;
  status.out_of_memory = record_.exit && record_.exit->out_of_memory;
  if (const auto& exit = record_.exit) {
    (exit->signal != 0 ? status.signal : status.exit_code) = exit->signal != 0 ? exit->signal : exit->code;
  } else if (!settled() && record_.leader.pid != 0) {
    status.pid = record_.leader.pid;
  }
  for (const auto& [spared, command] : record_.spared)
    status.spared.push_back({.pid = spared.pid, .command = command});
  return status;
}

// A keeper that has proved the end may have another range by now.
range::Scan RecordedWork::members() const {
  return settled() || record_.end ? range::Scan() : range::Scan(record_.view());
}

void RecordedWork::poll() {
  if (settled()) return;
  next_look_.start(std::clamp(os::since(stirred_at_) / 8, Duration(2), Duration(50)), [this] {
    const auto self = shared_from_this();
    refresh();
    if (changed.listener_count() > 1) poll();  // One is the registry.
  });
}

void RecordedWork::refresh() {
  if (settled()) return;
  const auto self = shared_from_this();
  const bool keeper_lives = os::is_alive(record_.held.keeper);
  file_.read();
  take_output();
  judge(keeper_lives);
  changed.notify();
}

void RecordedWork::take_output() {
  const auto [dropped_bytes, bytes] = spool_.read();
  if (dropped_bytes != 0) log.skip(dropped_bytes);
  if (bytes.empty()) return;
  stirred_at_ = os::Clock::now();
  append(bytes);
}

void RecordedWork::judge(bool keeper_lives) {
  using Event = Lifecycle::Event;
  if (record_.is_kept && shown_to_ == ShownTo::its_owner) return settle(Event::handed_over, {});
  if (record_.stop) lifecycle_.stop(record_.stop->cause, record_.stop->reason);
  if (const auto& end = record_.end) {
    if (!spool_.has_ended() && os::since(end->at) < time_for_last_output) return;
    if (!end->confirmed) return settle(Event::lost, range::unproven(lifecycle_, record_.containers.all));
    return settle(end->stopped ? Event::ended_by_stop : Event::ended,
                  {.proof = end->proof_under(record_.held.plan.kind)});
  }
  // A sweep ends what a dead keeper has left, and removes the record. A mere listing ends nothing.
  const bool is_awaited = stop_asked_at_ || changed.listener_count() > 1;
  if (!keeper_lives && !keeper_lost_at_ &&
      (is_awaited || file_.is_removed() || record_.view().list().empty())) {
    keeper_lost_at_ = os::Clock::now();
    context.spawner.post([](os::Worker::Gate& /*gate*/) { ledger::sweep(); });
  }
  if (keeper_lost_at_ && (file_.is_removed() || os::since(*keeper_lost_at_) >= range::proof_time))
    return settle(Event::lost, range::keeper_lost(std::nullopt));
  const Duration grace = record_.stop.value_or(wire::Stopping()).grace.value_or(record_.held.grace);
  if (const auto due = record_.containers.proof_due) {
    if (os::Clock::now() >= *due)
      lifecycle_.on(Event::proof_overdue,
                    {.detail = range::unconfirmed(range::why_unconfirmed(record_.containers.all))});
  } else if (stop_asked_at_ && os::since(*stop_asked_at_) - range::proof_time >= grace) {
    lifecycle_.on(Event::proof_overdue,
                  {.detail = range::unconfirmed(range::why_unconfirmed(os::ProcessTable()))});
  }
}

void RecordedWork::request_stop(const wire::Stopping& stop) {
  if (settled()) return;
  file_.tell_keeper(stop);
  if (!stop_asked_at_) stop_asked_at_ = os::Clock::now();
  refresh();
}

Result<void> RecordedWork::hand_over() {
  if (record_.is_kept) return {};
  if (record_.held.attachment == wire::Attachment::app || !id().starts_with("bash-"))
    return fail(ErrorCode::refused, "only an agent's job can be kept");
  if (record_.held.attachment != wire::Attachment::caller)
    return fail(ErrorCode::refused, "its server, which has its output, is suspended or gone");
  file_.tell_keeper(wire::Keep{});
  return {};
}

void RecordedWork::abandon() {
  if (settled()) return;
  settle(Lifecycle::Event::lost, {.reason = "the runtime has shut down"});
  changed.notify();
}

void RecordedWork::settle(Lifecycle::Event event, Lifecycle::Details details) {
  take_output();
  next_look_.cancel();
  file_.close();
  spool_.close();
  lifecycle_.on(event, std::move(details));
  log.close();
}

tl::unexpected<Error> RecordedWork::not_ours() const {
  return fail(ErrorCode::refused,
              has_exited() ? "the command has exited" : "another program holds its input");
}

}  // namespace paddock::work
