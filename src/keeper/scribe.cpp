#include "keeper/scribe.hpp"

#include <utility>

namespace paddock::keeper {
namespace {

constexpr Duration time_unrecorded{200};

}  // namespace

Scribe::Scribe(const wire::Launch& order, std::string cgroup)
    : held_{.plan = order.plan,
            .attachment = order.attachment,
            .grace = order.grace,
            .spare = order.spare,
            .since = os::Clock::now()} {
  held_.plan.path = std::move(cgroup);
  if (held_.plan.token != 0) write();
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
  for (wire::Note& earlier : std::exchange(unwritten_, {})) note(std::move(earlier));
}

void Scribe::note(wire::Note note) {
  if (file_) file_->add(note);
  if (written_) return;
  if (const auto* name = std::get_if<wire::Name>(&note))
    due_at_ = held_.since + (name->id.empty() ? time_unrecorded : Duration(0));
  unwritten_.push_back(std::move(note));
}

// A cgroup leads to the leader as to any other member.
void Scribe::note_leader(os::Pid pid) {
  if (const auto leader = file_ ? os::inspect(pid) : std::nullopt) note(wire::Led{leader->id});
}

std::optional<wire::Stopping> Scribe::attend() {
  if (due_in() == Duration(0)) write();
  if (!file_) return std::nullopt;
  const auto asked = file_->read().stop;
  return std::exchange(stop_, asked) == asked ? std::nullopt : asked;
}

std::optional<Duration> Scribe::due_in() const {
  return due_at_ ? std::optional(os::until(*due_at_)) : std::nullopt;
}

}  // namespace paddock::keeper
