#include "keeper/scribe.hpp"

#include <algorithm>
#include <utility>

#include "base/titles.hpp"

namespace paddock::keeper {

Scribe::Scribe(const wire::Launch& order, std::string boundary)
    : held_{.plan = order.plan,
            .attachment = order.attachment,
            .grace = order.grace,
            .spare = order.spare,
            .since = os::Clock::now(),
            .history = order.history} {
  if (!boundary.empty()) held_.plan.path = std::move(boundary);
  if (order.name != wire::Name()) note(order.name);
  if (held_.plan.token != 0 || !order.name.id.empty()) write();
}

Scribe::~Scribe() {
  if (file_) file_->remove();
}

void Scribe::write() {
  written_ = true;
  due_at_.reset();
  const auto keeper = os::inspect(os::own_pid());
  if (!keeper) return;
  held_.keeper = keeper->id;
  held_.host = os::inspect(keeper->parent).value_or(os::ProcessEntry()).id;
  file_ = ledger::RecordFile::create(held_);
  note_leader(leader_);
  for (wire::Note& earlier : std::exchange(unwritten_, {})) note(std::move(earlier));
}

void Scribe::note(wire::Note note) {
  if (std::holds_alternative<wire::Exited>(note)) leader_ = 0;
  if (const auto* name = std::get_if<wire::Name>(&note)) name_ = *name;
  if (const auto* spared = std::get_if<wire::Spared>(&note)) {
    for (const containment::SparedProgram& program : spared->programs)
      ledger::note_spared(program, name_, held_.history);
  }
  if (const auto* containers = std::get_if<wire::Containers>(&note)) containers_ = containers->all;
  if (const auto* end = std::get_if<wire::Empty>(&note)) tell_history(*end);
  if (file_) file_->add(note);
  if (written_) return;
  if (const auto* name = std::get_if<wire::Name>(&note))
    due_at_ = held_.since + (name->id.empty() ? ledger::time_unrecorded : Duration(0));
  unwritten_.push_back(std::move(note));
}

void Scribe::tell_history(const wire::Empty& end) {
  using ledger::history::Event;
  const bool has_left_any = std::ranges::count(containers_, Container::State::left, &Container::state) != 0;
  if (!has_history() || !(end.stopped || has_left_any)) return;
  Event event = end.forced ? Event::killed : Event::stopped;
  if (!end.confirmed) event = Event::unconfirmed;
  if (!end.stopped) event = Event::spared;
  const std::string why = end.stopped ? ledger::history::why_stopped(
                                            stop_.value_or(wire::Stopping{StopCause::request}), persons_stop_)
                                      : "not its to stop";
  if (!containers_.empty()) std::erase(targets_, titles::watcher);
  ledger::history::add(held_.history, {event, name_, why, targets_, containers_});
}

void Scribe::note_kept(bool takes_over) {
  if (!written_) write();
  ledger::history::add(held_.history, {ledger::history::Event::kept, name_, "paddock keep"});
  if (takes_over) {
    held_.host = held_.keeper;
    held_.attachment = wire::Attachment::caller;
    note(held_);
  }
  wire::Name persons = name_;
  persons.owner = "you";
  note(persons);
  note(wire::Kept{});
}

void Scribe::note_leader(os::Pid pid) {
  leader_ = pid;
  if (const auto leader = file_ && pid != 0 ? os::inspect(pid) : std::nullopt) note(wire::Led{leader->id});
}

void Scribe::note_seen(const std::vector<os::ProcessId>& members) {
  std::vector<os::ProcessId> orphans;
  for (const os::ProcessId& member : members) {
    const auto entry = member.pid == leader_ ? std::nullopt : os::inspect(member.pid);
    if (entry && std::ranges::count(members, entry->parent, &os::ProcessId::pid) == 0)
      orphans.push_back(member);
  }
  if (std::exchange(orphans_, orphans) != orphans) note(wire::Seen{orphans_});
}

void Scribe::note_stop(const wire::Stopping& stop) {
  if (stop_ && (stop.cause != StopCause::archive || stop_->cause == StopCause::archive)) return;
  note(*(stop_ = stop));
}

void Scribe::keep_in_place() {
  if (due_in() == Duration(0)) {
    due_at_.reset();
    watch_.reset();
    file_->restore();
    if (file_->is_removed()) return;
  }
  const ledger::Record& record = file_->read();
  if (!watch_ && held_.attachment == wire::Attachment::caller && !record.name.id.empty())
    watch_.emplace(record.path);
  if (watch_) watch_->clear();
  // Not at once, or `rm -r` would find the folder filled again.
  if (!due_at_ && file_->is_removed()) due_at_ = os::from_now(ledger::time_unrecorded);
}

Scribe::News Scribe::attend() {
  if (!written_ && due_in() == Duration(0)) write();
  News news;
  if (!file_) return news;
  keep_in_place();
  const ledger::Record& record = file_->read();
  if (std::exchange(persons_stop_, record.persons_stop) != record.persons_stop) news.person = {persons_stop_};
  if (std::exchange(stop_, record.stop) != record.stop) news.stop = stop_;
  news.is_to_be_kept = record.is_to_be_kept;
  return news;
}

std::optional<Duration> Scribe::due_in() const {
  return due_at_ ? std::optional(os::until(*due_at_)) : std::nullopt;
}

}  // namespace paddock::keeper
