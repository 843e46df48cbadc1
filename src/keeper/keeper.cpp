#include "keeper/keeper.hpp"

#include <algorithm>
#include <filesystem>

#include "base/failure.hpp"
#include "base/overloaded.hpp"

namespace paddock::keeper {
namespace {

using containment::LeaderEvent;

/// For this long after the first kill, the keeper kills again by the clock. Then it does so only when woken.
constexpr Duration insist_for = std::chrono::seconds(3);

wire::Report to_report(LeaderEvent event) {
  switch (event.kind) {
    case LeaderEvent::Kind::exited: return wire::Exited{.code = event.value};
    case LeaderEvent::Kind::signalled: return wire::Exited{.signal = event.value};
    case LeaderEvent::Kind::suspended: break;
  }
  return wire::Suspended{event.value};
}

}  // namespace

void Keeper::run() {
  while (true) {
    while (const auto next = host_.next_order()) {
      std::visit(Overloaded{
                     [&](const wire::Launch& order) { launch(order); },
                     [&](const wire::Stop& order) { stop(order.grace); },
                     [&](const wire::Resize& order) { spawner_.resize(order.size); },
                     [](const wire::Handles& /*taken by the link*/) {},
                 },
                 *next);
    }
    if (host_.gone()) stop(range_.grace);
    advance();
    host_.flush();
    if (phase_ == Phase::done || (phase_ == Phase::idle && host_.gone())) return;
    host_.wait(next_wakeup());
  }
}

void Keeper::launch(const wire::Launch& order) {
  if (phase_ != Phase::idle) return;
  auto leader = start(order);
  if (!leader) return host_.report(wire::NotStarted{leader.error()});
  tracker_->adopt(std::move(*leader));
  phase_ = Phase::running;
  range_ = {.grace = order.grace,
            .on_terminal = order.attachment == wire::Attachment::terminal,
            .last = order.last,
            .scratch = order.scratch};
  host_.report(wire::Started{});
}

Result<containment::Leader> Keeper::start(const wire::Launch& order) {
  std::vector<os::Handle> handles = host_.take_handles();
  std::vector<os::Handle> readers;
  for (; readers.size() < order.spare_readers && !handles.empty(); handles.pop_back()) {
    readers.push_back(std::move(handles.back()));
  }
  if (!tracker_ || !tracker_->fits(order.plan)) {
    tracker_.reset();  // The new one may need the same place.
    auto made = containment::make_tracker(order.plan);
    if (!made) return fail(made.error());
    tracker_ = std::move(*made);
    in_scope_ = !order.plan.scope.empty();
    if (in_scope_) host_.report(wire::Placed{tracker_->path()});
  }
  auto leader = spawner_.spawn(order, std::move(handles), tracker_->boundary(), host_);
  if (leader) {
    spare_readers_ = std::move(readers);
  } else {
    tracker_.reset();
  }
  return leader;
}

void Keeper::stop(Duration grace) {
  const auto kill_at = Clock::now() + std::min<Duration>(grace, std::chrono::hours(24 * 365));
  switch (phase_) {
    case Phase::running:
      if (observe()) return;
      phase_ = Phase::asking;
      range_.kill_at = kill_at;
      tracker_->ask(range_.on_terminal);
      spawner_.hang_up();
      return;
    case Phase::asking: range_.kill_at = std::min(range_.kill_at, kill_at); return;
    case Phase::idle:
    case Phase::killing:
    case Phase::done: return;
  }
}

void Keeper::advance() {
  if (phase_ == Phase::idle || phase_ == Phase::done || observe()) return;
  if (phase_ == Phase::asking && Clock::now() >= range_.kill_at) phase_ = Phase::killing;
  if (phase_ == Phase::killing) tracker_->kill();
}

bool Keeper::observe() {
  const auto event = tracker_->collect();
  if (!range_.out_of_memory && tracker_->out_of_memory()) {
    range_.out_of_memory = true;
    range_.kill_at = Clock::now();
    phase_ = Phase::killing;
    host_.report(wire::OutOfMemory{});
  }
  if (event) host_.report(to_report(*event));
  if (!tracker_->prove_empty()) {
    if (auto seen = tracker_->remembered(); seen != range_.reported) {
      range_.reported = std::move(seen);
      host_.report(wire::Seen{range_.reported});
    }
    return false;
  }
  const wire::Empty proof{.stopped = phase_ != Phase::running, .usage = tracker_->usage()};
  spawner_.release();
  spare_readers_.clear();
  std::error_code ignored;
  if (host_.gone() && !range_.scratch.empty()) std::filesystem::remove_all(range_.scratch, ignored);
  if (range_.last) tracker_.reset();  // A host that has heard "empty" may look for what is left at once.
  host_.report(proof);
  phase_ = range_.last ? Phase::done : Phase::idle;
  return true;
}

containment::Wakeup Keeper::next_wakeup() {
  if (phase_ == Phase::idle) return {.may_be_terminated = in_scope_};
  containment::Wakeup wakeup = tracker_->wakeup();
  const auto sooner = [&](Duration delay) { wakeup.after = std::min(wakeup.after.value_or(delay), delay); };
  const auto until_kill = std::chrono::ceil<Duration>(range_.kill_at - Clock::now());
  if (phase_ == Phase::asking) sooner(std::max(until_kill, Duration(0)));
  if (phase_ == Phase::killing && -until_kill < insist_for) sooner(Duration(1) - until_kill / 4);
  return wakeup;
}

}  // namespace paddock::keeper
