#include "range/launch.hpp"

#include "base/failure.hpp"

namespace paddock::range {
namespace {

constexpr Duration slow_refusal = std::chrono::seconds(2);

tl::unexpected<Error> called_off() {
  return fail(ErrorCode::shut_down, "the command was stopped before it started");
}

}  // namespace

Launch::Launch(Context& context, Request& request, Handlers handlers)
    : context_(context),
      order_(std::move(request.order)),
      handles_(std::move(request.handles)),
      selection_(std::move(request.selection)),
      handlers_(std::move(handlers)),
      nudge_(context.loop) {
  order_.descriptor_limit = context.commands_descriptor_limit;
}

Launch::~Launch() {
  if (keeper_) context_.keepers.give_back(keeper_, false);
}

void Launch::begin() {
  const auto self = shared_from_this();
  const auto& candidate = selection_.candidate();
  if (!candidate) return finish(fail(candidate.error()));
  const Containment kind = candidate->plan.kind;
  const bool with_caller = order_.attachment == wire::Attachment::caller;
  // Without the kernel's proof, something from the last range might still know the keeper as its parent.
  order_.last = with_caller || !context_.reuse_keepers || containment::proof_of(kind) != Proof::kernel;
  if (auto idle = with_caller ? nullptr : context_.keepers.take_idle(kind))
    return send_order(std::move(idle));
  if (const auto fork_keeper = std::exchange(context_.fork_keeper, nullptr)) {
    if (const auto forked = fork_keeper(kind)) return send_order(context_.keepers.add(*forked));
  }
  context_.keepers.spawn(with_caller, self, std::bind_front(&Launch::send_order, this));
}

void Launch::send_order(Result<std::shared_ptr<Keeper>> keeper) {
  if (!keeper) return finish(fail(keeper.error()));
  keeper_ = std::move(*keeper);
  auto view = containment::RangeView::make(*selection_.candidate(), keeper_->token, keeper_->last_plan);
  if (!view) return step_down(view.error());
  if (!view->replaces_cleanly(keeper_->last_plan)) {
    context_.keepers.give_back(std::exchange(keeper_, nullptr), false);
    return begin();
  }
  view_ = std::move(*view);
  view_.set_keeper(keeper_->link->id());
  keeper_->listener = {[this](const wire::Report& report) { on_report(report); },
                       [this] { on_keeper_lost(); }};
  order_.plan = keeper_->last_plan = view_.plan();
  ordered_at_ = os::Clock::now();
  if (auto sent = keeper_->link->send(wire::encode(order_), handles_); !sent)
    return finish(fail(sent.error()));
  keep_keeper_awake();
}

void Launch::keep_keeper_awake() {
  // The command can stop its keeper before that has reported the start.
  nudge_.start(std::max(Duration(100), os::since(ordered_at_) / 4), [this] {
    keeper_->link->resume();
    keep_keeper_awake();
  });
}

void Launch::step_down(const Error& error) {
  if (cancelled_ || !containment::Selection::may_step_down(error)) return finish(fail(error));
  nudge_.cancel();
  context_.keepers.give_back(std::exchange(keeper_, nullptr), false);
  const auto slow = os::since(ordered_at_) > slow_refusal ? std::optional(view_.plan()) : std::nullopt;
  context_.spawner.post(
      [weak = weak_from_this(), selection = selection_, error, slow](os::Worker::Gate& gate) mutable {
        if (slow) containment::note_slow_refusal(*slow);
        selection.step_down(error);
        gate.enter(weak, [&](Launch& launch) {
          launch.selection_ = std::move(selection);
          launch.begin();
        });
      });
}

void Launch::cancel(const wire::Stop& order) {
  const auto self = shared_from_this();
  cancelled_ = true;
  if (!keeper_) return finish(called_off());
  std::ignore = keeper_->link->send(wire::encode(order), {});
  keeper_->link->resume();
}

void Launch::give_up_on_keeper() {
  if (view_.leader().pid == 0) keeper_->link->kill();
}

void Launch::on_report(const wire::Report& report) {
  const auto self = shared_from_this();
  if (const auto* placed = std::get_if<wire::Placed>(&report)) {
    view_.set_path(keeper_->last_plan.path = placed->path);
  } else if (const auto* spawned = std::get_if<wire::Spawned>(&report)) {
    view_.set_leader(spawned->pid);
  } else if (const auto* stopping = std::get_if<wire::Stopping>(&report)) {
    handlers_.on_stopping(*stopping);
  } else if (const auto* refusal = std::get_if<wire::NotStarted>(&report)) {
    if (view_.leader().pid == 0) return step_down(refusal->error);
    context_.keepers.give_back(std::exchange(keeper_, nullptr), !order_.last && !cancelled_);
    finish(fail(refusal->error));
  } else if (std::holds_alternative<wire::Started>(report)) {
    if (const auto note = context_.on_note ? selection_.note() : std::nullopt) {
      std::exchange(context_.on_note, nullptr)(*note);
    }
    finish(Started{std::exchange(keeper_, nullptr), std::move(view_)});
  }
}

void Launch::on_keeper_lost() {
  const auto self = shared_from_this();
  nudge_.cancel();
  const bool died_while_idle = std::exchange(keeper_, nullptr)->has_served;
  if (view_.leader().pid != 0) return finish(Started{nullptr, std::move(view_)});
  // The connection is shut, so a child that it had forked fails to announce itself, and runs nothing.
  os::when_unlocked([view = view_] {
    view.kill_within_boundary();
    containment::remove_boundary(view.plan());
  });
  if (cancelled_) return finish(called_off());
  if (died_while_idle) return begin();
  finish(fail(
      ErrorCode::system,
      "the keeper ended before it started the command: it was killed, ran out of resources, or belongs to "
      "another version of Paddock"));
}

void Launch::finish(Result<Started> result) { std::exchange(handlers_.on_done, nullptr)(std::move(result)); }

}  // namespace paddock::range
