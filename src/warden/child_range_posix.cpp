#include "warden/child_range.hpp"

#include <algorithm>

#include "base/reasons.hpp"
#include "containment/lineage.hpp"
#include "ledger/history.hpp"
#include "os/host/host.hpp"
#include "os/thread/within.hpp"
#include "range/live_range.hpp"
#include "text/utf8.hpp"
#include "warden/census.hpp"
#include "work/id_counter.hpp"

namespace paddock::warden {
namespace {

using ledger::time_unrecorded;
using os::Clock;
using os::Signal;

/// Linux before 5.3 has no handle to wait on.
constexpr Duration time_unwatched{250};

}  // namespace

void ChildRange::set_leader(os::Pid pid) {
  if (pid == 0 || leader_pid_ != 0) return;
  leader_pid_ = pid;
  if (const auto entry = os::inspect(pid); entry && entry->parent == terms_.held.host.pid)
    leader_ = entry->id;
}

bool ChildRange::has_leader() const {
  return std::ranges::count(members_, leader_, &os::ProcessEntry::id) != 0;
}

const os::ProcessEntry& ChildRange::eldest() const {
  const auto leader = std::ranges::find(members_, leader_, &os::ProcessEntry::id);
  return leader != members_.end() ? *leader : *std::ranges::min_element(members_, os::is_older);
}

void ChildRange::stop(const wire::Stopping& stop) {
  if (stop_) return;
  // Once the app has gone, a window that it opened is the person's, even if it is the child itself.
  const os::Pid command = stop.cause != StopCause::shutdown && has_leader() ? leader_.pid : 0;
  stop_ = {stop, {terms_.held.spare, command, agent::Variables(os::environment())}};
  if (record_) record_->add(stop);
}

bool ChildRange::read_record() {
  const auto asked = record_ && !stop_ ? record_->read().stop : std::nullopt;
  if (asked) stop(*asked);
  return asked.has_value();
}

void ChildRange::update(os::ProcessTable members) {
  members_ = std::move(members);
  if (is_ending() && !has_leader()) stop({StopCause::request, reasons::child_ended});
  if (stop_) carry_out(*stop_);
  if (members_.empty()) {
    watched_.close();
    return close_record();
  }
  if (record_is_due_ && os::since(since_) >= time_unrecorded) write_record();
  if (record_) {
    const ledger::Record& written = record_->read();
    if (written.leader.pid != 0 && !has_leader()) record_->add(wire::Led{});
    // The rest wear the mark, and change too often.
    const std::vector seen = token_ == 0 ? containment::ids(members_) : std::vector{eldest().id};
    if (written.seen != seen) record_->add(wire::Seen{seen});
  }
  watched_ = os::open_process(eldest().id);
  is_watching_ = static_cast<bool>(watched_);
}

void ChildRange::carry_out(Stop& stop) {
  if (!stop.spared.take_from(members_).empty()) {
    for (const containment::SparedProgram& program : stop.spared.programs())
      ledger::note_spared(program, {name_.id, terms_.owner}, ledger::history::usual_file());
    if (record_) record_->add(wire::Spared{stop.spared.programs()});
  }
  // A keeper stops its range once its own host has gone, and would ask a second time.
  os::ProcessTable targets = members_;
  containment::take_inner_ranges(targets);
  if (!stop.kill_at) {
    stop.kill_at = os::from_now(stop.why.grace.value_or(terms_.held.grace));
    stop.spared.condemn_command();
    for (const os::ProcessEntry& target : targets) {
      if (!terms_.was_asked(target) && !has_inner_warden(target)) os::send(target.id, {Signal::terminate});
      os::send(target.id, {Signal::resume});
    }
  } else if (Clock::now() >= *stop.kill_at && !targets.empty()) {
    stop.forced = true;
    stop.spared.close();
    for (const os::ProcessEntry& target : targets) os::send(target.id, {Signal::kill});
    if (!stop.spared.any()) os::kill_newborn({os::own_pid(), token_});
  }
}

bool ChildRange::is_beyond_help() const {
  return stop_ && stop_->kill_at && os::since(*stop_->kill_at) >= range::proof_time;
}

std::optional<Clock::time_point> ChildRange::due_at() const {
  if (members_.empty() || is_beyond_help()) return std::nullopt;
  if (stop_ && stop_->kill_at) {
    const Duration killing_for = os::since(*stop_->kill_at);
    if (stop_->forced || killing_for > Duration(0)) return os::from_now(Duration(1) + killing_for / 4);
    return is_watching_ ? *stop_->kill_at : std::min(*stop_->kill_at, os::from_now(Duration(10)));
  }
  if (record_is_due_) return since_ + time_unrecorded;
  return is_watching_ ? std::nullopt : std::optional(os::from_now(time_unwatched));
}

void ChildRange::write_record() {
  record_is_due_ = false;
  const os::ProcessEntry& first = eldest();
  if (first.name == "paddock") return;  // Its own ranges have records.
  wire::Held held = terms_.held;
  held.plan.token = token_;
  held.since = since_;
  record_ = ledger::RecordFile::create(held);
  if (!record_) return;
  const auto read_line = [pid = first.id.pid] { return os::command_line(pid); };
  name_ = {work::IdCounter::next_now("child"), terms_.owner,
           text::one_line(os::within(time_unrecorded, read_line).value_or(first.name)),
           os::folder_of(first.id.pid)};
  record_->add(name_);
  if (has_leader()) record_->add(wire::Led{leader_});
  if (stop_) record_->add(stop_->why);
}

void ChildRange::close_record() {
  if (!record_) return;
  namespace history = ledger::history;
  if (stop_) {
    history::add(history::usual_file(),
                 {stop_->forced ? history::Event::killed : history::Event::stopped, name_,
                  history::why_stopped(stop_->why, record_->read().persons_stop)});
  }
  record_->add(
      wire::Empty{.stopped = stop_.has_value(), .at = Clock::now(), .forced = stop_ && stop_->forced});
  record_->remove();
  record_.reset();
}

}  // namespace paddock::warden
