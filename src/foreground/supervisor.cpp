#include "foreground/supervisor.hpp"

#include "base/failure.hpp"
#include "foreground/head_start.hpp"
#include "os/host/console.hpp"
#include "os/system/error.hpp"
#include "runtime/access.hpp"

namespace paddock::foreground {
namespace {

/// Most commands are over before anyone could look for them, and are spared the cost of a socket.
constexpr Duration time_unlisted{200};

/// An error would say that the command has not run.
Status unfollowed(const Error& error) {
  Status status;
  status.state = State::failed;
  status.phase = Phase::settled;
  status.reason = "the command may have run, and its end is not known";
  status.detail = error.message;
  return status;
}

}  // namespace

Supervisor::Supervisor(MainLoop::Role role, Duration grace, std::optional<Containment> containment)
    : main_(role), defaults_{.containment = containment, .grace = grace} {}

Result<void> Supervisor::make_runtime() try {
  if (!runtime_) {
    runtime_.emplace(
        RuntimeOptions{.grace = defaults_.grace,
                       .containment = defaults_.containment,
                       .on_note = [this](std::string note) { note_ = std::move(note); },
                       .executor = [this](std::function<void()> task) { main_.post(std::move(task)); }});
    detail::Access::adopt_orphans(*runtime_);
  }
  start_threads();
  return {};
} catch (const std::system_error& error) {
  return os::cannot("make an event loop", error.code());
}

Result<Status> Supervisor::supervise(const Command& command, Identity identity, wire::Grouping grouping) {
  auto request = range::describe(command, wire::Attachment::caller, defaults_);
  if (!request) return fail(request.error());
  request->order.grouping = grouping;
  if (!runtime_) give_head_start(*request);
  Result<Status> end;
  if (auto status = await_plain_end(*request, [this] { return make_runtime().has_value(); })) {
    note_ = request->selection.note().value_or("");
    end = std::move(*status);
  } else {
    end = follow(std::move(*request), std::move(identity));
  }
  may_have_typed_ = job_.take_back_terminal() || may_have_typed_;
  if (end) job_.restore_modes(end->state != State::completed || end->signal);
  return end;
}

Result<Status> Supervisor::follow(range::Request request, Identity identity) {
  const bool may_have_run = request.ordered.has_value();
  const wire::Grouping grouping = request.order.grouping;
  auto started = make_runtime().and_then([&] {
    return detail::Access::start_with_caller(
        *runtime_, std::move(request),
        {.owner = std::move(identity.owner),
         .label = std::move(identity.label),
         .on_start = [this, grouping](const Result<void>& start) { on_start_outcome(start, grouping); },
         .on_suspend = [this](int signal) { job_.on_command_suspended(signal); }});
  });
  if (!started && may_have_run) return unfollowed(started.error());
  if (!started) return fail(started.error());
  range_ = std::move(*started);
  on_launch();
  main_.run([this](Notice notice) { on_notice(notice); });
  return end_;
}

void Supervisor::on_start_outcome(const Result<void>& start, wire::Grouping grouping) {
  if (!start) {
    end_ = fail(start.error());
    return main_.quit();
  }
  os::console::release_inherited();
  const bool own_group = grouping == wire::Grouping::own ||
                         detail::Access::containment_of(*range_) == Containment::process_group;
  job_.started(range_->pid(), grouping, own_group);
  const auto early = std::exchange(early_notices_, std::nullopt);
  on_start();
  await_exit(control_ ? std::nullopt : std::optional(time_unlisted));
  for (const Notice notice : *early) on_notice(notice);
}

void Supervisor::await_exit(std::optional<Duration> until_listed) {
  range_->wait({.event = Event::exit, .timeout = until_listed}, [this](const Status& status) {
    if (status.pid && status.phase != Phase::unconfirmed) {
      std::ignore = open_control(os::LocalListener::Life::brief);  // The command matters more.
      return await_exit(std::nullopt);
    }
    if (status.state != State::running) return await_end();
    may_have_typed_ = job_.take_back_terminal() || may_have_typed_;
    on_exit();
  });
}

void Supervisor::await_end() {
  range_->wait({}, [this](Status status) {
    end_ = std::move(status);
    main_.quit();
  });
}

Result<void> Supervisor::open_control(os::LocalListener::Life life) {
  // Closing a server would wait for its callers, who may be waiting for the range.
  if (control_) return {};
  return make_runtime()
      .and_then([&] { return control::Server::open(*runtime_, life); })
      .map([this](std::unique_ptr<control::Server> opened) { control_ = std::move(opened); });
}

void Supervisor::close() {
  if (runtime_) runtime_->shutdown();
  if (control_) control_->let_callers_finish();
  control_.reset();
}

// A command that has exited gets nothing, as it would not without us.
void Supervisor::pass_on(int signal) {
  if (early_notices_) return early_notices_->push_back({Notice::Kind::for_command, signal});
  std::ignore = range_->signal(signal);
}

void Supervisor::on_notice(Notice notice) {
  if (early_notices_ && notice.kind != Notice::Kind::leave) return early_notices_->push_back(notice);
  switch (notice.kind) {
    case Notice::Kind::typed_interrupt:
      may_have_typed_ = true;
      job_.share_typed(notice.signal);
      return on_typed_interrupt(notice.signal);
    case Notice::Kind::leave: return on_leave(notice.signal);
    case Notice::Kind::typed_suspend: return job_.on_typed_suspend();
    case Notice::Kind::resumed: return job_.on_resumed();
    case Notice::Kind::resized: return job_.share_typed(notice.signal);
    case Notice::Kind::child_changed: return detail::Access::reap_orphans(*runtime_);
    case Notice::Kind::for_command: return pass_on(notice.signal);
  }
}

}  // namespace paddock::foreground
