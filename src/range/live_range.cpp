#include "range/live_range.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "base/overloaded.hpp"
#include "engine/claims.hpp"
#include "ledger/record.hpp"
#include "os/loop/process_watch.hpp"
#include "range/takeover.hpp"

namespace paddock::range {
namespace {

constexpr Duration tick{100};
/// How long after the kill a keeper is left to itself.
constexpr Duration keepers_time{200};
constexpr const char* never_ran = "it was still starting";
constexpr const char* output_cut_short =
    "the output may be cut short: a process that was still passing it on has been stopped";

}  // namespace

LiveRange::LiveRange(Context& context, Handlers handlers)
    : context_(context), handlers_(std::move(handlers)), deadline_(context.loop), ticker_(context.loop) {}

void LiveRange::read_output(Stream stream, os::Handle source) {
  if (!source || lifecycle_.settled()) return;
  readers_[static_cast<std::size_t>(stream)].emplace(
      context_.loop, std::move(source),
      os::Reader::Handlers{[this, stream](std::string_view bytes) {
                             const auto self = shared_from_this();
                             handlers_.on_output(stream, bytes);
                           },
                           [this] { on_output_end(); }});
}

void LiveRange::launch(Request request) {
  started_at_ = request.made_at;
  grace_ = request.order.grace;
  published_ = request.order.name;
  leftover_rule_ = request.order.leftovers;
  read_output(Stream::out, std::move(request.out));
  read_output(Stream::err, std::move(request.err));
  if (request.keep_input) {
    input_.keep_open(context_.loop, std::move(request.in), request.input);
  } else if (request.in) {
    input_.give(context_.loop, std::move(request.in), request.input);
  }
  if (const auto deadline = request.order.deadline; deadline != os::Clock::time_point::max()) {
    deadline_.start(os::until(deadline), [this] { stop(StopCause::timeout); });
  }
  launch_ = std::make_shared<Launch>(
      context_, request,
      Launch::Handlers{[this](const wire::Stopping& by_keeper) { stop(by_keeper.cause); },
                       std::bind_front(&LiveRange::on_launched, this)});
  launch_->begin();
}

void LiveRange::on_launched(Result<Launch::Started> result) {
  const auto self = shared_from_this();
  launch_.reset();
  if (!result) {
    const bool was_stopped = lifecycle_.state() == State::stopping;
    if (!was_stopped || lifecycle_.cause() == StopCause::shutdown) start_error_ = result.error();
    return settle(Event::start_failed, {.reason = "could not start",
                                        .detail = was_stopped ? never_ran : result.error().message,
                                        .proof = Proof::kernel});
  }
  view_ = std::move(result->view);
  keeper_ = std::move(result->keeper);
  recorded_.containment = view_.plan().kind;
  if (!keeper_) return on_keeper_lost();

  keeper_->listener = {[this](const wire::Report& report) { on_report(report); },
                       [this] { on_keeper_lost(); }};
  if (!context_.hears_of_stopped_keepers) leader_watch_ = os::watch_process(context_.loop, view_.leader());
  if (leader_watch_) {
    leader_watch_->when_exited([this] { wake_keeper(); });
  } else {
    wake_keeper();
  }
  if (lifecycle_.on(Event::started) != Lifecycle::Action::run) order_stop();
  changed();
}

void LiveRange::on_report(const wire::Report& report) {
  const auto self = shared_from_this();
  std::visit(Overloaded{
                 [&](const wire::Exited& exit) { on_exited(exit); },
                 [&](const wire::Empty& empty) { on_empty(empty); },
                 [&](const wire::Seen& seen) { view_.set_seen(seen.processes); },
                 [&](const wire::Spared& spared) { on_spared(spared); },
                 [&](const wire::Stopping& stopping) {
                   stop(stopping.cause, stopping.reason,
                        stopping.cause == StopCause::memory_limit ? Duration(0) : stopping.grace);
                 },
                 [&](const wire::Leftovers& leftovers) { on_leftovers(leftovers); },
                 [&](const wire::Intervened& person) {
                   recorded_.persons_stop = std::max(recorded_.persons_stop, person.extent);
                 },
                 [&](const wire::Name& written) {
                   is_published_ = written == published_;
                   changed();
                 },
                 [&](const wire::Suspended& suspension) {
                   if (handlers_.on_suspend) handlers_.on_suspend(suspension.signal);
                 },
                 [&](const wire::Containers& containers) { on_containers(containers); },
                 [&](const wire::Kept&) {
                   recorded_.kept = true;
                   changed();
                 },
                 [](const wire::Placed&) {},
                 [](const wire::Spawned&) {},
                 [](const wire::Started&) {},
                 [](const wire::NotStarted&) {},
             },
             report);
}

void LiveRange::on_exited(const wire::Exited& exit) {
  catch_up();  // Whoever hears of the exit has all that the command itself wrote.
  if (exit.signal != 0) {
    recorded_.signal = exit.signal;
  } else {
    recorded_.exit_code = exit.code;
  }
  recorded_.out_of_memory = exit.out_of_memory;
  view_.on_leader_exited();
  leader_watch_.reset();
  tell_of_hold();
  if (awaits_leftovers()) wake_keeper();
  changed();
}

void LiveRange::on_leftovers(const wire::Leftovers& leftovers) {
  catch_up();
  has_leftovers_ = true;
  output_held_back_ = leftovers.hold_output_back;
  recorded_.leftovers = leftovers.processes;
  // Otherwise the report of the stop comes next.
  if (leftover_rule_.fate != wire::LeftoverRule::Fate::stopped) changed();
}

bool LiveRange::awaits_leftovers() const {
  return has_exited() && !has_leftovers_ && leftover_rule_.fate != wire::LeftoverRule::Fate::unwatched;
}

void LiveRange::tell_of_hold() {
  if (leftover_rule_.awaits_reader && awaits_leftovers()) send(wire::OutputHeld{paused_[0] || paused_[1]});
}

void LiveRange::on_spared(const wire::Spared& spared) {
  std::vector<os::ProcessId> ids;
  recorded_.spared.clear();
  for (const auto& [id, command] : spared.programs) {
    ids.push_back(id);
    recorded_.spared.push_back({.pid = id.pid, .command = command});
    // It may have become a spared program only after it was named.
    std::erase_if(recorded_.leftovers, [pid = id.pid](const Process& left) { return left.pid == pid; });
  }
  view_.set_spared(std::move(ids));
}

void LiveRange::on_containers(const wire::Containers& containers) {
  recorded_.containers = containers.all;
  if (!containers.proof_due) return;
  awaits_engine_ = true;
  ticker_.start(os::until(*containers.proof_due),
                [this] { on_overdue(why_unconfirmed(recorded_.containers)); });
}

void LiveRange::on_empty(const wire::Empty& empty) {
  const auto keeper = std::exchange(keeper_, nullptr);
  if (!recorded_.spared.empty()) catch_up();  // Once we have hung up, what is in their pipes is discarded.
  context_.keepers.give_back(keeper, !empty.last && context_.reuse_keepers && !killed_by_host_);
  recorded_.forced = empty.forced || killed_by_host_;
  recorded_.cpu = empty.usage.cpu;
  if (empty.usage.peak_memory_bytes != 0) recorded_.peak_memory_bytes = empty.usage.peak_memory_bytes;
  if (!empty.confirmed) return settle(Event::lost, unproven(lifecycle_, recorded_.containers), empty.at);
  const char* detail = has_exited() ? "" : never_ran;
  if (output_held_back_ && empty.stopped) detail = output_cut_short;
  settle(empty.stopped || killed_by_host_ ? Event::ended_by_stop : Event::ended,
         {.detail = detail, .proof = empty.proof_under(view_.plan().kind)}, empty.at);
}

void LiveRange::on_output_end() {
  if (output_ended(Stream::out) && output_ended(Stream::err)) {
    recorded_.output_ended = true;
    wake_keeper();
  }
  changed();
}

bool LiveRange::output_ended(Stream stream) const {
  const auto& reader = readers_[static_cast<std::size_t>(stream)];
  return !reader || reader->ended();
}

/// Nothing tells a library that its child was stopped. So whenever a report may be due and does not come,
/// the keeper is continued.
void LiveRange::wake_keeper() {
  if (!keeper_ || context_.hears_of_stopped_keepers || ticker_.running()) return;
  ticker_.start(awaits_leftovers() ? std::max(tick, leftover_rule_.linger) : Duration(20), [this] {
    keeper_->link->resume();
    if (awaits_leftovers()) wake_keeper();
  });
}

void LiveRange::stop(StopCause cause, std::string reason, std::optional<Duration> grace) {
  // Without either, the range is being cleared up or drained, and nothing could hasten that.
  if (!launch_ && !keeper_) return;
  const auto self = shared_from_this();
  const bool began = lifecycle_.stop(cause, std::move(reason)) == Lifecycle::Action::begin_stop;
  const bool is_first = kill_at_ == os::Clock::time_point::max();
  const auto kill_at = grace || is_first ? os::from_now(grace.value_or(grace_)) : kill_at_;
  if (!began && kill_at >= kill_at_ && lifecycle_.phase() != Phase::unconfirmed) return;
  if (is_first) recorded_.exited_before_stop = has_exited();
  kill_at_ = std::min(kill_at_, kill_at);
  deadline_.cancel();
  if (launch_) {
    ticker_.start(keepers_time, [this] { follow_stop(); });
    launch_->cancel(stop_order());
  } else {
    order_stop();
  }
  changed();
}

Result<void> LiveRange::signal(int number) {
  if (!parse_signal(std::to_string(number)))
    return fail(ErrorCode::invalid_argument, "this system has no signal " + std::to_string(number));
  if (launching()) return fail(ErrorCode::refused, "the command is still starting");
  if (has_exited() || !keeper_) return fail(ErrorCode::refused, "the command has exited");
  send(wire::Signal{os::Signal{number}});
  wake_keeper();
  return {};
}

void LiveRange::publish(wire::Name name) {
  if (!keeper_ || name == published_) return;
  published_ = std::move(name);
  is_published_ = false;
  send(published_);
}

wire::Stop LiveRange::stop_order() const {
  return {os::until(kill_at_), lifecycle_.cause().value_or(StopCause::request), lifecycle_.reason()};
}

void LiveRange::order_stop() {
  send(stop_order());
  if (!awaits_engine_) ticker_.start(Duration(20), [this] { follow_stop(); });
}

void LiveRange::follow_stop() {
  if (launch_) {
    launch_->give_up_on_keeper();
    if (os::since(kill_at_) >= proof_time)
      return on_overdue("its start is stuck, and the keeper does not answer");
  } else {
    keeper_->link->resume();
    // The keeper is late. The range may be stopping it as fast as we continue it.
    if (os::since(kill_at_) > keepers_time) return kill_for_late_keeper();
  }
  ticker_.start(tick, [this] { follow_stop(); });
}

void LiveRange::kill_for_late_keeper() {
  killed_by_host_ = true;  // So the keeper serves no other range, which a late task would kill.
  context_.scanner.post([weak = weak_from_this(), view = view_, budget = context_.stepping_in,
                         overdue = os::since(kill_at_) >= proof_time](os::Worker::Gate& gate) mutable {
    bool wanted = false;
    gate.enter(weak,
               [&](const LiveRange& range) { wanted = range.keeper_ != nullptr && !range.awaits_engine_; });
    if (!wanted) return;
    const bool looked = budget->spend_on([&] { view.kill(); });
    if (!looked) view.kill_within_boundary();
    const auto why = looked && overdue ? std::optional(why_unconfirmed(view.list())) : std::nullopt;
    gate.enter(weak, [&](LiveRange& range) {
      if (!range.keeper_ || range.awaits_engine_) return;
      if (looked) range.view_.set_seen(view.seen());
      range.keeper_->link->resume();
      if (why) return range.on_overdue(*why);
      range.ticker_.start(tick, [&range] { range.follow_stop(); });
    });
  });
}

void LiveRange::on_overdue(const std::string& cause) {
  lifecycle_.on(Event::proof_overdue, {.detail = unconfirmed(cause)});
  changed();
}

void LiveRange::on_keeper_lost() {
  keeper_.reset();
  leader_watch_.reset();
  deadline_.cancel();
  ticker_.cancel();
  lifecycle_.stop(StopCause::keeper_lost);
  kill_at_ = os::Clock::now();
  clear_up_for_keeper(std::nullopt);
  changed();
}

void LiveRange::clear_up_for_keeper(std::optional<os::Clock::time_point> first_kill) {
  context_.spawner.post([weak = weak_from_this(), view = view_, &context = context_,
                         first_kill](os::Worker::Gate& gate) mutable {
    const bool remains = kill_for_lost_keeper(view, context, gate);
    if (!first_kill) first_kill = os::Clock::now();  // We may have been suspended since the loss.
    const Duration spent = os::since(*first_kill);
    engine::Claims claims(view.keeper());
    // A watcher that has been killed leaves its cgroup a moment before it is dead.
    const bool tries_again = (remains || claims.are_watched()) && spent < proof_time;
    const bool containers_are_gone = tries_again || claims.stop_all();
    if (!tries_again) claims.close(containers_are_gone);
    const auto proof = remains || !containers_are_gone ? std::nullopt : view.proof_without_keeper();
    auto survivors = proof || tries_again ? std::vector<Process>() : containment::describe(view.list());
    if (!tries_again) containment::remove_boundary(view.plan());
    if (!tries_again) ledger::sweep();
    gate.enter(weak, [&](LiveRange& range) {
      if (range.lifecycle_.settled()) return;
      range.view_ = std::move(view);
      if (tries_again) {
        return range.ticker_.start(Duration(1) + spent / 4,
                                   [&range, first_kill] { range.clear_up_for_keeper(first_kill); });
      }
      range.recorded_.processes = std::move(survivors);
      range.recorded_.containers = claims.containers();
      range.settle(Event::lost, keeper_lost(proof));
    });
  });
}

Result<void> LiveRange::hand_over(std::string_view output_so_far) {
  if (!keeper_) return fail(ErrorCode::refused, "it is ending");
  const auto self = shared_from_this();
  // Or one that ends with its input, as many a watcher does, would end now.
  const std::vector<os::Handle> input = input_.copy_if_open();
  if (auto sent =
          keeper_->link->send(wire::encode(wire::Order(wire::Keep{std::string(output_so_far)})), input);
      !sent)
    return sent;
  for (auto& reader : readers_) reader.reset();
  context_.keepers.let_go(std::exchange(keeper_, nullptr));
  recorded_.kept = true;
  settle(Event::handed_over, {});
  return {};
}

void LiveRange::abandon() {
  if (lifecycle_.settled()) return;
  const auto self = shared_from_this();
  if (std::exchange(launch_, nullptr))
    start_error_ = Error{ErrorCode::shut_down, "the runtime has shut down"};
  if (keeper_) std::exchange(keeper_, nullptr)->listener = {};
  settle(Event::lost, {lifecycle_.cause(), lifecycle_.reason(), unconfirmed("the runtime has shut down")});
}

void LiveRange::settle(Event event, Lifecycle::Details details, os::Clock::time_point at) {
  const auto self = shared_from_this();
  for (auto& reader : readers_) {
    if (reader) reader->finish();
    reader.reset();
  }
  input_.finish();
  leader_watch_.reset();
  deadline_.cancel();
  ticker_.cancel();
  view_.release();
  recorded_.output_ended = true;
  recorded_.wall = std::max(std::chrono::duration_cast<Duration>(at - started_at_), Duration(0));
  lifecycle_.on(event, std::move(details));
  changed();
}

void LiveRange::changed() {
  const auto self = shared_from_this();
  // Whoever is told of the end may be gone afterwards.
  const auto tell = lifecycle_.settled() ? std::exchange(handlers_.on_change, nullptr) : handlers_.on_change;
  if (tell) tell();
}

Status LiveRange::status() const {
  Status status = recorded_;
  lifecycle_.describe(status);
  status.unread_input_bytes = input_.unread();
  if (lifecycle_.settled()) return status;
  status.wall = os::since(started_at_);
  if (!launching() && !has_exited()) status.pid = view_.leader().pid;
  // Whoever asks may be waiting for a report that a leftover holds up, by having stopped the keeper.
  if (keeper_ && (has_exited() || lifecycle_.phase() == Phase::unconfirmed)) keeper_->link->resume();
  return status;
}

Scan LiveRange::members() const { return launching() || lifecycle_.settled() ? Scan() : Scan(view_); }

void LiveRange::pause_output(bool paused) {
  for (const Stream stream : {Stream::out, Stream::err}) pause_output(stream, paused);
}

void LiveRange::pause_output(Stream stream, bool paused) {
  const auto index = static_cast<std::size_t>(stream);
  if (readers_[index]) readers_[index]->pause(paused);
  paused_[index] = paused;
  tell_of_hold();
}

void LiveRange::close_output(Stream stream) {
  if (output_ended(stream)) return;
  readers_[static_cast<std::size_t>(stream)].reset();
  on_output_end();
}

void LiveRange::catch_up() {
  for (auto& reader : readers_) {
    if (reader) reader->catch_up();
  }
}

void LiveRange::resize_terminal(wire::TerminalSize size) { send(wire::Resize{size}); }

void LiveRange::send(const wire::Order& order) {
  if (keeper_) std::ignore = keeper_->link->send(wire::encode(order), {});
}

}  // namespace paddock::range
