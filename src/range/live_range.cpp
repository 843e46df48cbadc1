#include "range/live_range.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "base/overloaded.hpp"
#include "os/loop/process_watch.hpp"
#include "text/utf8.hpp"

namespace paddock::range {
namespace {

constexpr Duration tick{100};

std::string why_unconfirmed(const os::ProcessTable& remaining) {
  if (remaining.empty()) return "the keeper has given no proof";
  const bool refused =
      std::ranges::any_of(remaining, [](const auto& entry) { return os::out_of_reach(entry.id.pid); });
  return refused ? "there is no permission to kill what remains" : "processes have outlived the kill";
}

}  // namespace

LiveRange::LiveRange(Context& context, Handlers handlers)
    : context_(context), handlers_(std::move(handlers)), deadline_(context.loop), ticker_(context.loop) {}

void LiveRange::launch(Request request) {
  const auto read = [this](Stream stream, os::Handle source) {
    if (!source) return;
    readers_[static_cast<std::size_t>(stream)].emplace(
        context_.loop, std::move(source),
        os::Reader::Handlers{[this, stream](std::string_view bytes) {
                               const auto self = shared_from_this();
                               handlers_.on_output(stream, bytes);
                             },
                             [this] { on_output_end(); }});
  };
  read(Stream::out, std::move(request.out));
  read(Stream::err, std::move(request.err));
  if (request.in) {
    input_.emplace(context_.loop, std::move(request.in));
    input_->write(request.input);
    input_->close_when_written();
  }
  timeout_ = request.timeout;
  launch_ =
      std::make_unique<Launch>(context_, std::move(request.order), std::move(request.handles),
                               [this](Result<Launch::Started> result) { on_launched(std::move(result)); });
  launch_->begin();
}

void LiveRange::on_launched(Result<Launch::Started> result) {
  const auto self = shared_from_this();
  launch_.reset();
  if (!result) {
    start_error_ = result.error();
    return finish(State::failed);
  }
  site_ = std::move(result->site);
  keeper_ = std::move(result->keeper);
  keeper_reusable_ = result->keeper_reusable;
  status_.containment = site_.plan.kind;
  if (!keeper_) return on_keeper_lost();

  phase_ = Phase::held;
  keeper_->listener = {[this](const wire::Report& report) { on_report(report); },
                       [this] { on_keeper_lost(); }};
  if (leader_watch_ = os::watch_process(context_.loop, site_.leader); leader_watch_) {
    leader_watch_->when_exited([this] { wake_keeper(); });
  } else {
    wake_keeper();
  }
  if (timeout_) deadline_.start(*timeout_, [this] { stop("timeout"); });
  if (status_.state == State::stopping) order_stop();
  changed.notify();
}

void LiveRange::on_report(const wire::Report& report) {
  const auto self = shared_from_this();
  std::visit(Overloaded{
                 [&](const wire::Exited& exit) { on_exited(exit); },
                 [&](const wire::Empty& proof) { on_empty(proof); },
                 [&](const wire::Seen& seen) { site_.seen = seen.processes; },
                 [&](const wire::OutOfMemory&) { stop("memory limit", Duration(0)); },
                 [&](const wire::Suspended& suspension) {
                   if (handlers_.on_suspend) handlers_.on_suspend(suspension.signal);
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
    status_.signal = exit.signal;
  } else {
    status_.exit_code = exit.code;
  }
  site_.leader_unreaped = site_.plan.kind == Containment::process_group;
  leader_watch_.reset();
  changed.notify();
}

void LiveRange::on_empty(const wire::Empty& proof) {
  const bool stopped = proof.stopped || killed_by_host_;
  context_.keepers.give_back(std::exchange(keeper_, nullptr),
                             keeper_reusable_ && context_.reuse_keepers && !killed_by_host_);
  status_.confirmed_empty = true;
  status_.detail.clear();
  status_.cpu = proof.usage.cpu;
  if (proof.usage.peak_memory_bytes != 0) status_.peak_memory_bytes = proof.usage.peak_memory_bytes;
  if (!stopped) status_.reason.clear();
  finish(stopped ? State::killed : State::completed);
}

void LiveRange::on_output_end() {
  if (!std::ranges::all_of(readers_, [](const auto& reader) { return !reader || reader->ended(); })) return;
  const auto self = shared_from_this();
  status_.output_ended = true;
  wake_keeper();
  changed.notify();
}

/// Nothing tells a library that its child was stopped. So whenever a report may be due and does not come,
/// the keeper is continued.
void LiveRange::wake_keeper() {
  if (phase_ == Phase::held && !ticker_.running())
    ticker_.start(Duration(20), [this] { keeper_->link->resume(); });
}

void LiveRange::stop(std::string reason, std::optional<Duration> grace) {
  if (phase_ != Phase::launching && phase_ != Phase::held) return;
  const auto self = shared_from_this();
  const Duration patience =
      std::clamp<Duration>(grace.value_or(context_.grace), {}, std::chrono::hours(24 * 365));
  const auto kill_at = os::Clock::now() + patience;
  if (status_.state != State::stopping) {
    status_.state = State::stopping;
    status_.reason = std::move(reason);
  } else if (kill_at >= kill_at_) {
    if (!status_.detail.empty()) order_stop();  // Wakes the keeper for another try.
    return;
  }
  kill_at_ = kill_at;
  deadline_.cancel();
  if (phase_ == Phase::launching) {
    launch_->stop(patience);
  } else {
    order_stop();
  }
  changed.notify();
}

void LiveRange::order_stop() {
  const auto grace = std::max(Duration(0), -os::since(kill_at_));
  std::ignore = keeper_->link->send(wire::encode(wire::Stop{grace}), {});
  ticker_.start(Duration(20), [this] { follow_stop(); });
}

void LiveRange::follow_stop() {
  const Duration since_kill = os::since(kill_at_);
  // The keeper is late. The range may be stopping it as fast as we continue it.
  const bool stepped_in = since_kill > 2 * tick && kill_for_keeper();
  keeper_->link->resume();
  if (since_kill < proof_time || !stepped_in) return ticker_.start(tick, [this] { follow_stop(); });
  const auto self = shared_from_this();
  mark_unconfirmed(why_unconfirmed(members()));
  changed.notify();
}

bool LiveRange::kill_for_keeper() {
  killed_by_host_ = true;
  if (context_.stepping_in.spend_on([this] { containment::kill(site_); })) return true;
  containment::kill_enclosed(site_);
  return false;
}

void LiveRange::on_keeper_lost() {
  const auto self = shared_from_this();
  keeper_.reset();
  leader_watch_.reset();
  deadline_.cancel();
  phase_ = Phase::keeper_lost;
  status_.state = State::stopping;
  status_.reason = "keeper lost";
  status_.detail.clear();
  kill_at_ = os::Clock::now();
  clear_up_for_keeper();
  changed.notify();
}

void LiveRange::clear_up_for_keeper() {
  containment::kill(site_);
  // With nobody to keep the leader unreaped, its number is good only for as long as the group has members.
  if (site_.seen.empty()) site_.leader_unreaped = false;
  const bool orphans = context_.adopts_orphans &&
                       containment::orphans::kill(site_.keeper, context_.is_keeper(), context_.is_claimed);
  const bool has_boundary = !site_.plan.path.empty();
  const bool remains = orphans || !site_.seen.empty() || (has_boundary && !containment::vacant(site_));
  if (const Duration spent = os::since(kill_at_); remains && spent < proof_time) {
    return ticker_.start(Duration(1) + spent / 4, [this] { clear_up_for_keeper(); });
  }
  containment::clear_away(site_.plan);
  status_.confirmed_empty = has_boundary && !remains;
  if (!status_.confirmed_empty) {
    mark_unconfirmed("its keeper was killed");
    status_.processes = processes();
  }
  finish(State::failed);
}

void LiveRange::abandon() {
  if (finished()) return;
  const auto self = shared_from_this();
  if (starting()) return on_launched(fail(ErrorCode::shut_down, "the runtime has shut down"));
  if (kill_for_keeper()) status_.processes = processes();
  mark_unconfirmed("the runtime has shut down");
  if (keeper_) std::exchange(keeper_, nullptr)->listener = {};
  finish(State::failed);
}

void LiveRange::mark_unconfirmed(const std::string& cause) {
  status_.detail = std::string(unconfirmed_message) + ": " + cause;
}

void LiveRange::finish(State state) {
  const auto self = shared_from_this();
  phase_ = Phase::draining;  // Whoever gets the last output may ask for a stop.
  for (auto& reader : readers_) {
    if (reader) reader->finish();
    reader.reset();
  }
  input_.reset();
  leader_watch_.reset();
  deadline_.cancel();
  ticker_.cancel();
  site_.job.close();
  status_.output_ended = true;
  status_.state = state;
  status_.wall = os::since(started_at_);
  phase_ = Phase::finished;
  changed.notify();
}

Status LiveRange::status() const {
  Status status = status_;
  if (finished()) return status;
  status.wall = os::since(started_at_);
  if (status.exit_code || status.signal || !status.detail.empty()) {
    if (keeper_) keeper_->link->resume();
    status.processes = processes();
  }
  return status;
}

os::ProcessTable LiveRange::members() const {
  return starting() || finished() ? os::ProcessTable() : containment::list(site_);
}

std::vector<Process> LiveRange::processes() const {
  std::vector<Process> processes;
  for (const auto& entry : members()) {
    const std::string line = os::command_line(entry.id.pid);
    processes.push_back({entry.id.pid, entry.parent, text::one_line(line.empty() ? entry.name : line),
                         entry.memory_bytes, entry.cpu});
  }
  return processes;
}

bool LiveRange::claims(const os::ProcessEntry& orphan) const {
  return phase_ == Phase::held && site_.plan.kind == Containment::process_group &&
         (orphan.group == site_.leader.pid || orphan.session == site_.leader.pid ||
          std::ranges::find(site_.seen, orphan.id) != site_.seen.end());
}

void LiveRange::pause_output(bool paused) {
  for (auto& reader : readers_) {
    if (reader) reader->pause(paused);
  }
}

void LiveRange::catch_up() {
  for (auto& reader : readers_) {
    if (reader) reader->catch_up();
  }
}

void LiveRange::resize_terminal(wire::TerminalSize size) {
  if (keeper_) std::ignore = keeper_->link->send(wire::encode(wire::Resize{size}), {});
}

}  // namespace paddock::range
