#include "keeper/keeper.hpp"

#include <algorithm>
#include <filesystem>

#include "base/failure.hpp"
#include "base/overloaded.hpp"
#include "base/titles.hpp"
#include "keeper/drain.hpp"
#include "keeper/script_signal.hpp"
#include "os/host/title.hpp"
#include "os/process/memory.hpp"
#include "os/process/traces.hpp"

namespace paddock::keeper {
namespace {

using containment::BlindSpot;
using containment::LeaderEvent;
using os::Clock;

/// For this long after the first kill, the keeper kills again by the clock. Then it does so only when woken.
constexpr Duration insist_for = std::chrono::seconds(3);

/// While this lives, a child is among the first that the kernel kills when memory runs out. The child cannot
/// say so for itself: while it shares our memory, it shares the setting.
class ChildrenExpendable {
 public:
  ChildrenExpendable() { os::set_sacrifice_rank(os::own_pid(), std::min(own_rank_ + 500, 1000)); }
  ChildrenExpendable(const ChildrenExpendable&) = delete;
  ChildrenExpendable& operator=(const ChildrenExpendable&) = delete;
  ~ChildrenExpendable() { os::set_sacrifice_rank(os::own_pid(), own_rank_); }

 private:
  const int own_rank_ = os::own_sacrifice_rank();
};

}  // namespace

void Keeper::run() {
  while (true) {
    // First, since the host may be passing on the same request.
    if (host_.take_dismissal() && step_ == Step::running && !range_.is_kept) {
      announce({StopCause::shutdown});
      stop(range_.grace);
    }
    while (const auto next = host_.next_order()) obey(*next);
    attend_to_record();
    if (host_.gone() && holds_range()) on_host_gone();
    advance();
    host_.flush();
    // The host must have had all the output before any is discarded.
    const bool is_finished =
        step_ == Step::done && host_.flushed() && (spare_readers_.empty() || range_.is_kept);
    if (!holds_range() && (host_.gone() || is_finished)) break;
    // A failed report can be the first sign that the host is gone, and no wait would tell of it again.
    if (step_ == Step::running && host_.gone() && !range_.has_lost_host) continue;
    host_.wait(next_wakeup());
  }
  if (!range_.spared.empty()) leave_drain_behind(spare_readers_, range_.spared.front().id.pid);
  std::error_code ignored;
  if (host_.gone() && !range_.scratch.empty()) std::filesystem::remove_all(range_.scratch, ignored);
}

void Keeper::obey(const wire::Order& next) {
  std::visit(Overloaded{
                 [&](const wire::Launch& order) { launch(order); },
                 [&](const wire::Stop& order) {
                   if (holds_range()) scribe_->note_stop({order.cause, order.reason, order.grace});
                   stop(order.grace);
                 },
                 [&](const wire::Intervened& person) {
                   if (holds_range()) scribe_->note_person(person);
                 },
                 [&](const wire::Resize& order) { spawner_.resize(order.size); },
                 [&](const wire::Signal& order) { signal_command(order.signal); },
                 [&](const wire::Signalled& news) {
                   if (step_ == Step::running && is_stop_signal(news.signal))
                     tracker_->note_asked([&](const auto& member) { return member.group == news.group; },
                                          range_.grace);
                 },
                 [&](const wire::Name& order) {
                   if (!holds_range()) return;
                   scribe_->note(order);
                   host_.report(order);
                 },
                 [&](const wire::OutputHeld& order) { range_.leftovers.on_output_held(order.held); },
                 [&](const wire::Keep& order) { keep(&order); },
                 [](const wire::Handles& /*taken by the link*/) {},
             },
             next);
}

void Keeper::on_host_gone() {
  if (std::exchange(range_.has_lost_host, true) || range_.is_kept) return;
  drain_meanwhile(spare_readers_);
  scribe_->note_stop({StopCause::shutdown});
  if (step_ == Step::running) stop(range_.grace);
}

void Keeper::keep(const wire::Keep* order) {
  if (order != nullptr) kept_input_ = host_.take_handles();
  if (step_ != Step::running || std::exchange(range_.is_kept, true)) return;
  if (order != nullptr) spooling_ = spool_meanwhile(spare_readers_, order->output_so_far);
  if (order != nullptr && !spooling_) drain_meanwhile(spare_readers_);
  range_.deadline = Clock::time_point::max();
  range_.last = true;
  os::set_title(titles::kept);
  if (containers_) containers_->claims().note_kept();
  scribe_->note_kept(order != nullptr);
  host_.report(wire::Kept{});
}

void Keeper::launch(const wire::Launch& order) {
  if (step_ != Step::idle) return;
  std::vector<os::Handle> handles = host_.take_handles();
  std::string input;
  if (order.leftovers.fate != wire::LeftoverRule::Fate::unwatched)
    input = os::stream_name(os::own_pid(), handles.empty() ? 0 : static_cast<int>(handles.front().native()));
  auto leader = start(order, std::move(handles));
  if (!leader) return host_.report(wire::NotStarted{leader.error()});
  step_ = Step::running;
  range_ = {.grace = order.grace,
            .attachment = order.attachment,
            .stop_signal = order.stop_signal,
            .last = order.last,
            .scratch = order.scratch,
            .shell = order.runs_script ? order.argv.front() : "",
            .leader = leader->pid,
            .leftovers = LeftoverClock(order.leftovers),
            .finishers = {leader->pid, std::move(input)},
            .memory_kills_before = order.expendable ? std::optional(os::memory_kills()) : std::nullopt,
            .deadline = order.deadline,
            .aborted = leader->aborted};
  if (range_.aborted) {
    is_overdue(order.deadline);
    host_.report(wire::Spawned{leader->pid});  // It may not have got as far as saying so itself.
    kill_now();
  }
  leader->stop_signal = order.stop_signal;
  if (order.spare.any() || order.may_use_engine)
    leader->spared = {order.spare, leader->pid, agent::Variables(order.environment)};
  if (order.may_use_engine)
    leader->spared.spare_engines_if_there_is(containers_.emplace(host_, *scribe_).folder());
  for (const os::Handle& reader : spare_readers_) leader->output_readers.push_back(reader.native());
  tracker_->adopt(std::move(*leader));
  host_.report(wire::Started{});
}

bool Keeper::is_overdue(Clock::time_point deadline) {
  if (Clock::now() < deadline) return false;
  announce({StopCause::timeout});
  return true;
}

void Keeper::announce(const wire::Stopping& stop) {
  scribe_->note_stop(stop);
  host_.report(stop);
}

void Keeper::attend_to_record() {
  if (!holds_range()) return;
  const Scribe::News news = scribe_->attend();
  if (news.person) host_.report(*news.person);
  if (news.is_to_be_kept) keep(nullptr);
  if (!news.stop) return;
  host_.report(*news.stop);
  if (step_ == Step::running) stop(news.stop->grace.value_or(range_.grace));
}

os::ProcessTable Keeper::members() const {
  const auto identify = [](os::Pid pid) { return os::inspect(pid).value_or(os::ProcessEntry()).id; };
  // Only a process group's leader is kept from being reaped, and its pid from being reused.
  const bool has_leader = scribe_->plan().kind == Containment::process_group;
  const ledger::Record known{.held = {.plan = scribe_->plan(), .keeper = identify(os::own_pid())},
                             .leader = has_leader ? identify(range_.leader) : os::ProcessId(),
                             .seen = range_.reported,
                             .spared = range_.spared};
  const bool uses_engine = containers_ && containers_->has_been_used();
  return uses_engine ? containment::without_engines(known.view().list()) : known.view().list();
}

void Keeper::deal_with_leftovers() {
  using Fate = wire::LeftoverRule::Fate;
  // A `docker run` that has left nothing must not seem to have.
  if (containers_ && containers_->claims().are_being_decided() && range_.leftovers.put_off()) return;
  const os::ProcessTable left = members();
  // A terminal's session has been hung up by now.
  wire::Leftovers report{.hold_output_back = range_.attachment != wire::Attachment::terminal &&
                                             range_.finishers.are_among(left)};
  // The last of them may have ended during the look.
  if (report.hold_output_back ? range_.leftovers.put_off() : observe()) return;
  // The proof can come later still, as when a cgroup is slow to let go of it.
  const bool can_see = os::inspect(os::own_pid()).has_value();
  if (can_see && (left.empty() || members().empty()) && range_.leftovers.put_off()) return;
  if (range_.leftovers.fate() >= Fate::named) report.processes = name_leftovers(left);
  host_.report(report);
  if (range_.leftovers.fate() != Fate::stopped) return;
  // These get the time to end by themselves, at the end of their input.
  range_.filters = range_.finishers.filters_among(left);
  range_.ask_filters_at = os::from_now(std::min<Duration>(range_.grace / 2, std::chrono::seconds(1)));
  const auto is_filter = [&](const auto& member) {
    return std::ranges::count(range_.filters, member.id) != 0;
  };
  if (!range_.filters.empty()) tracker_->note_asked(is_filter, range_.grace);
  announce({StopCause::leftovers});
  stop(range_.grace);
}

bool Keeper::is_stop_signal(os::Signal signal) const {
  const bool is_term = static_cast<int>(signal) == parse_signal("TERM");
  return signal == range_.stop_signal || (is_term && range_.stop_signal == os::Signal::terminate);
}

bool Keeper::notes_terminated_tree() {
  if (range_.stop_signal != os::Signal::terminate || !HostLink::was_tree_terminated()) return false;
  tracker_->note_asked([](const os::ProcessEntry& /*member*/) { return true; }, range_.grace);
  return true;
}

void Keeper::signal_command(os::Signal signal) {
  if (!holds_range() || range_.exited) return;
  if (range_.attachment == wire::Attachment::caller && is_stop_signal(signal)) {
    if (step_ != Step::running || notes_terminated_tree()) return;
    tracker_->note_asked([&](const auto& member) { return member.id.pid == range_.leader; }, range_.grace);
  }
  const SignalRoute route =
      range_.shell.empty() ? SignalRoute() : route_through_shell(range_.leader, range_.shell, signal);
  if (route.to_leader) tracker_->signal_leader(signal);
  for (const os::ProcessId& other : route.others) os::send(other, {signal});
}

void Keeper::ask_filters() {
  const auto remaining = range_.filters.empty() ? os::ProcessTable() : members();
  for (const os::ProcessEntry& member : remaining) {
    if (std::ranges::count(range_.filters, member.id) != 0) os::send(member.id, {range_.stop_signal});
  }
  range_.filters.clear();
}

void Keeper::kill_now() {
  range_.kill_at = Clock::now();
  step_ = Step::killing;
}

Result<containment::Leader> Keeper::start(const wire::Launch& order, std::vector<os::Handle> handles) {
  std::vector<os::Handle> readers;
  for (; readers.size() < order.spare_readers && !handles.empty(); handles.pop_back()) {
    readers.push_back(std::move(handles.back()));
  }
  if (!tracker_ || !tracker_->fits(order.plan)) {
    tracker_.reset();  // The new one may need the same path.
    auto made = containment::make_tracker(order.plan);
    if (!made) return fail(made.error());
    tracker_ = std::move(*made);
    in_scope_ = !order.plan.scope.empty();
    if (in_scope_) host_.report(wire::Placed{tracker_->path()});
  }
  scribe_.emplace(order, tracker_->path());
  // Getting this far can take seconds, as when a service manager hangs.
  host_.wait({.after = Duration(0)});
  const bool called_off = is_overdue(order.deadline) || host_.has_orders() || host_.gone();
  std::optional<ChildrenExpendable> expendable;
  if (order.expendable) expendable.emplace();
  auto leader = called_off ? fail(ErrorCode::shut_down, "the command was stopped before it started")
                           : spawner_.spawn(order, std::move(handles), tracker_->boundary(), host_);
  if (leader) {
    spare_readers_ = std::move(readers);
    scribe_->note_leader(leader->pid);
  } else {
    scribe_.reset();
    tracker_.reset();
  }
  return leader;
}

void Keeper::stop(Duration grace) {
  const auto kill_at = os::from_now(grace);
  switch (step_) {
    case Step::running:
      if (observe()) return;
      step_ = Step::asking;
      range_.kill_at = kill_at;
      notes_terminated_tree();
      if (range_.exited && scribe_->has_history()) scribe_->note_targets(members());
      if (const auto claims = containers_ ? std::optional(containers_->claims()) : std::nullopt;
          claims && !claims->empty())
        tracker_->note_asked([&](const auto& member) { return claims->is_attached(member); }, range_.grace);
      tracker_->ask(range_.attachment == wire::Attachment::terminal);
      spawner_.hang_up();
      return;
    case Step::asking: range_.kill_at = std::min(range_.kill_at, kill_at); return;
    case Step::idle:
    case Step::killing:
    case Step::done: return;
  }
}

void Keeper::advance() {
  if (!holds_range() || observe()) return;
  // Where members may hide in the group, signals to it are all that can be done before giving up.
  if (step_ == Step::running &&
      (is_overdue(range_.deadline) || tracker_->blind_spot() == BlindSpot::anywhere))
    stop(range_.grace);
  if (step_ == Step::running && range_.leftovers.strikes()) deal_with_leftovers();
  if (step_ == Step::asking && Clock::now() >= range_.ask_filters_at) ask_filters();
  if (step_ == Step::asking && Clock::now() >= range_.kill_at && containers_)
    range_.kill_at = containers_->put_off_kill([this] { return members(); }).value_or(range_.kill_at);
  if (step_ == Step::asking && Clock::now() >= range_.kill_at) {
    range_.forced = true;
    kill_now();
  }
  if (step_ == Step::killing) tracker_->kill();
}

void Keeper::report_leader(LeaderEvent event) {
  if (event.kind == LeaderEvent::Kind::suspended) return host_.report(wire::Suspended{event.value});
  wire::Exited exit;
  (event.kind == LeaderEvent::Kind::exited ? exit.code : exit.signal) = event.value;
  exit.out_of_memory = event.value != 0 && step_ == Step::running && range_.memory_kills_before &&
                       os::memory_kills() > *range_.memory_kills_before;
  scribe_->note(exit);
  host_.report(exit);
}

bool Keeper::observe() {
  const auto event = tracker_->collect();
  if (event && event->kind != LeaderEvent::Kind::suspended) {
    range_.exited = true;
    range_.leftovers.on_exit();
  }
  if (!range_.out_of_memory && tracker_->out_of_memory()) {
    range_.out_of_memory = true;
    kill_now();
    announce({StopCause::memory_limit});
  }
  const bool empty = tracker_->prove_empty();
  if (auto spared = tracker_->spared(); spared != range_.spared) {
    range_.spared = std::move(spared);
    scribe_->note(wire::Spared{range_.spared});
    host_.report(wire::Spared{range_.spared});
  }
  // Before the exit, at which the host lists who remains.
  if (auto seen = tracker_->remembered(); !empty && seen != range_.reported) {
    range_.reported = std::move(seen);
    scribe_->note_seen(range_.reported);
    host_.report(wire::Seen{range_.reported});
  }
  // The death of a child that never became the program is not the program's.
  if (event && (!range_.aborted || event->kind != LeaderEvent::Kind::signalled)) report_leader(*event);
  const BlindSpot blind_spot = tracker_->blind_spot();
  const bool gives_up =
      blind_spot == BlindSpot::outside_group || (blind_spot == BlindSpot::anywhere && step_ == Step::killing);
  if (!empty && !gives_up) return false;
  range_.last = range_.last || tracker_->spares_any();
  const bool containers_are_gone = !containers_ || containers_->finish(step_ != Step::running);
  containers_.reset();
  spooling_.reset();
  const wire::Empty proof{.stopped = step_ != Step::running,
                          .usage = tracker_->usage(),
                          .at = Clock::now(),
                          .confirmed = empty && containers_are_gone,
                          .forced = range_.forced,
                          .last = range_.last,
                          .was_tight = tracker_->is_tight()};
  scribe_->note(proof);
  scribe_.reset();
  spawner_.release();
  if (range_.spared.empty()) spare_readers_.clear();
  if (range_.last) tracker_.reset();  // A host that has heard "empty" may look for what is left at once.
  host_.report(proof);
  step_ = range_.last ? Step::done : Step::idle;
  return true;
}

containment::Wakeup Keeper::next_wakeup() {
  if (!holds_range()) return {.may_be_terminated = in_scope_};
  containment::Wakeup wakeup = tracker_->wakeup();
  wakeup.record_alarm = scribe_->alarm();
  const auto sooner = [&](Duration delay) { wakeup.after = std::min(wakeup.after.value_or(delay), delay); };
  if (step_ == Step::running && range_.deadline != Clock::time_point::max())
    sooner(os::until(range_.deadline));
  if (const auto due_in = scribe_->due_in()) sooner(*due_in);
  if (const auto due_in = range_.leftovers.due_in(); due_in && step_ == Step::running) sooner(*due_in);
  if (step_ == Step::asking) sooner(os::until(range_.kill_at));
  if (step_ == Step::asking && !range_.filters.empty()) sooner(os::until(range_.ask_filters_at));
  if (const Duration killing_for = os::since(range_.kill_at);
      step_ == Step::killing && killing_for < insist_for) {
    sooner(Duration(1) + killing_for / 4);
  }
  return wakeup;
}

}  // namespace paddock::keeper
