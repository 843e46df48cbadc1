#include "foreground/supervisor.hpp"

#include "base/failure.hpp"
#include "foreground/fork_keeper.hpp"
#include "ledger/record.hpp"
#include "os/host/console.hpp"
#include "os/loop/process_watch.hpp"
#include "text/path.hpp"
#include "text/utf8.hpp"
#include "work/id_counter.hpp"

namespace paddock::foreground {
namespace {

/// After the proof: time for the keeper to remove its cgroup or scope, and to be reaped.
constexpr Duration time_for_keeper{300};

}  // namespace

Supervisor::Supervisor(MainLoop::Role role, Duration grace, std::optional<Containment> containment)
    : main_(role),
      defaults_{.containment = containment, .grace = grace, .host = range::Host::foreground},
      context_{.loop = main_,
               .keepers = {main_, context_.spawner, {}, {}},
               .fork_keeper = fork_keeper,
               .on_note = [this](std::string note) { note_ = std::move(note); },
               .is_claimed = [this](const os::ProcessEntry& orphan) { return range_->claims(orphan); }},
      range_(std::make_shared<range::LiveRange>(
          context_, range::LiveRange::Handlers{
                        .on_change = [this] { on_range_changed(); },
                        .on_output = [this](Stream /*stream*/, std::string_view bytes) { on_output(bytes); },
                        .on_suspend = [this](int signal) { job_.on_command_suspended(signal); }})),
      keeper_gone_(context_.keepers.keeper_gone.subscribe([this] {
        context_.reap_orphans();
        quit_if_done();
      })),
      tie_due_(main_),
      witness_due_(main_),
      keeper_overdue_(main_) {
  context_.adopt_orphans();
}

Result<Status> Supervisor::supervise(const Command& command, Terms terms) {
  auto request = range::describe(command, wire::Attachment::caller, defaults_);
  if (!request) return fail(request.error());
  std::error_code unknown;
  terms_ = std::move(terms);
  terms_.name.label = text::one_line(terms_.name.label);
  terms_.name.folder = text::from_path(std::filesystem::current_path(unknown));
  request->order.name = terms_.name;
  request->order.grouping = terms_.grouping;
  request->order.leftovers = terms_.leftovers;
  ledger::sweep();  // First, since what it kills may hold the command's port or lock.
  {
    const std::lock_guard lock(main_);
    range_->launch(std::move(*request));
    on_launch();
  }
  main_.run([this](Notice notice) { on_notice(notice); });
  witness_.reset();

  Status end = range_->lifecycle().settled() ? range_->status() : give_up_on_range();
  may_have_typed_ = job_.take_back_terminal() || may_have_typed_;
  if (const auto& error = range_->start_error()) return fail(*error);
  job_.restore_modes(end.state != State::completed || end.signal);
  // After a typed interrupt, a program that has a screen puts it away itself.
  if (end.signal && !(may_have_typed_ && end.signal == parse_signal("INT"))) job_.restore_screen();
  return end;
}

/// Its stop is unconfirmed. The keeper goes on without us.
Status Supervisor::give_up_on_range() {
  std::unique_lock lock(main_);
  Status status = range_->status();
  const range::Scan scan = range_->members();
  range_->abandon();
  lock.unlock();
  status.processes = containment::describe(scan());
  context_.scanner.close(os::from_now(time_for_keeper));
  return status;
}

void Supervisor::on_range_changed() {
  if (early_notices_ && range_->held_by()) on_started();
  if (range_->has_exited() && !std::exchange(exit_seen_, true)) {
    may_have_typed_ = job_.take_back_terminal() || may_have_typed_;
    witness_due_.cancel();
    witness_.reset();
  }
  if (!early_notices_) on_change();
  quit_if_done();
}

void Supervisor::on_started() {
  os::console::release_inherited();
  const bool own_group =
      terms_.grouping == wire::Grouping::own || range_->held_by() == Containment::process_group;
  job_.started(range_->leader().pid, terms_.grouping, own_group);
  if (!own_group) witness_due_.start(terms_.time_unwitnessed, [this] { witness_.emplace(); });
  const auto early = std::exchange(early_notices_, std::nullopt);
  on_start();
  for (const Notice notice : *early) on_notice(notice);
}

void Supervisor::quit_if_done() {
  const Lifecycle& lifecycle = range_->lifecycle();
  if (!lifecycle.at_rest()) return;
  if (!lifecycle.settled() || context_.keepers.empty()) return main_.quit();
  if (!keeper_overdue_.running()) keeper_overdue_.start(time_for_keeper, [this] { main_.quit(); });
}

void Supervisor::give_id(const std::string& kind) {
  terms_.name.id = work::IdCounter::next_now(kind);
  range_->publish(terms_.name);
}

void Supervisor::tie_to(const os::ProcessId& process, const std::string& reason, Duration delay) {
  const auto end = [=, this] {
    tie_due_.start(delay, [=, this] { range_->stop(StopCause::request, reason); });
  };
  tie_ = os::watch_process(main_, process);
  if (tie_) return tie_->when_exited(end);
  // Out of descriptors we can see nobody, not even ourselves.
  if (os::inspect(os::own_pid()) && !os::is_alive(process)) return end();
  // Linux before 5.3 has no handle to wait on.
  tie_due_.start(std::chrono::seconds(1), [=, this] { tie_to(process, reason, delay); });
}

void Supervisor::untie() {
  tie_.reset();
  tie_due_.cancel();
}

// A command that has exited gets nothing, as it would not without us.
void Supervisor::pass_on(int signal) {
  if (early_notices_) return early_notices_->push_back({Notice::Kind::for_command, signal});
  if (!has_reached_command(signal)) std::ignore = range_->signal(signal);
}

bool Supervisor::has_reached_command(int signal) {
  if (!witness_ || !witness_->has_seen(signal)) return false;
  const auto own = os::inspect(os::own_pid());
  if (!own) return false;
  range_->note_signalled(signal, own->group);
  const auto command = os::inspect(range_->leader().pid);
  return !command || command->group == own->group;
}

void Supervisor::on_notice(Notice notice) {
  if (early_notices_ && notice.kind != Notice::Kind::leave) return early_notices_->push_back(notice);
  switch (notice.kind) {
    case Notice::Kind::typed_interrupt:
      may_have_typed_ = true;
      if (witness_) witness_->has_seen(notice.signal);  // Or it would count for the next that comes.
      job_.share_typed(notice.signal);
      return on_typed_interrupt(notice.signal);
    case Notice::Kind::leave: return on_leave(notice.signal);
    case Notice::Kind::typed_suspend: return job_.on_typed_suspend();
    case Notice::Kind::resumed: return job_.on_resumed();
    case Notice::Kind::resized:
      if (witness_) witness_->has_seen(notice.signal);
      return job_.share_typed(notice.signal);
    case Notice::Kind::child_changed: return context_.reap_orphans();
    case Notice::Kind::for_command: return pass_on(notice.signal);
  }
}

}  // namespace paddock::foreground
