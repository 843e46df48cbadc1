#include "range/launch.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "os/host/host.hpp"
#include "text/strings.hpp"

namespace paddock::range {
namespace {

constexpr Duration slow_refusal = std::chrono::seconds(2);

}  // namespace

Launch::Launch(Context& context, wire::Launch order, std::vector<os::Handle> handles, Done done)
    : context_(context),
      order_(std::move(order)),
      handles_(std::move(handles)),
      done_(std::move(done)),
      nudge_(context.loop) {
  for (const Containment kind : containment::preference()) {
    if (context.containment.value_or(kind) == kind) candidates_.push_back(kind);
  }
  order_.grace = context.grace;
  order_.descriptor_limit = context.commands_descriptor_limit;
}

Launch::~Launch() {
  if (keeper_) context_.keepers.give_back(keeper_, false);
}

void Launch::try_next() {
  if (stopped_) return finish(fail(ErrorCode::shut_down, "the command was stopped before it started"));
  if (candidates_.empty()) {
    const std::string why =
        rejections_.empty() ? "this system does not have it" : text::join(rejections_, "; ");
    if (order_.plan.capped()) {
      return finish(fail(ErrorCode::cap_unenforceable,
                         "this machine cannot enforce the cap, so nothing was started (" + why + ")"));
    }
    const std::string wanted = context_.containment ? " " + std::string(name(*context_.containment)) : "";
    return finish(fail(ErrorCode::containment_unavailable,
                       "the containment" + wanted + " is unavailable (" + why + ")"));
  }
  if (auto prepared = prepare(order_.attachment != wire::Attachment::caller); !prepared) {
    return step_down(prepared.error());
  }
  send_order();
}

Result<void> Launch::prepare(bool may_reuse) {
  order_.plan = {.kind = candidates_.front(),
                 .memory_bytes = order_.plan.memory_bytes,
                 .max_processes = order_.plan.max_processes};
  // Without proof that all is gone, something from the last range might still know the keeper as its parent.
  order_.last = !may_reuse || !context_.reuse_keepers || order_.plan.kind == Containment::process_group;
  if (may_reuse) keeper_ = context_.keepers.take_idle(order_.plan.kind);
  const std::string token = keeper_ ? keeper_->token : os::random_token();
  auto site = containment::probe(order_.plan, token);
  if (!site) return fail(site.error());
  if (!keeper_) {
    auto spawned = context_.keepers.spawn(token, order_.attachment == wire::Attachment::caller);
    if (!spawned) return fail(spawned.error());
    keeper_ = std::move(*spawned);
  }
  site_ = std::move(*site);
  site_.keeper = keeper_->link->id();
  if (!site_.plan.scope.empty() && site_.plan.scope == keeper_->last_plan.scope) {
    site_.plan.path = keeper_->last_plan.path;
  }
  keeper_->listener = {[this](const wire::Report& report) { on_report(report); },
                       [this] { on_keeper_lost(); }};
  return {};
}

void Launch::send_order() {
  order_.plan = keeper_->last_plan = site_.plan;
  ordered_at_ = os::Clock::now();
  if (auto sent = keeper_->link->send(wire::encode(order_), handles_); !sent)
    return finish(fail(sent.error()));
  keep_keeper_awake();
}

void Launch::keep_keeper_awake() {
  // The command can stop its keeper before that has reported the start.
  nudge_.start(Duration(100), [this] {
    keeper_->link->resume();
    keep_keeper_awake();
  });
}

void Launch::step_down(const Error& error) {
  if (error.code != ErrorCode::containment_unavailable && error.code != ErrorCode::cap_unenforceable) {
    return finish(fail(error));
  }
  nudge_.cancel();
  if (keeper_) context_.keepers.give_back(std::exchange(keeper_, nullptr), false);
  rejections_.push_back(std::string(name(candidates_.front())) + ": " + error.message);
  candidates_.pop_front();
  try_next();
}

void Launch::stop(Duration grace) {
  stopped_ = true;
  std::ignore = keeper_->link->send(wire::encode(wire::Stop{grace}), {});
}

void Launch::on_report(const wire::Report& report) {
  if (const auto* placed = std::get_if<wire::Placed>(&report)) {
    site_.plan.path = keeper_->last_plan.path = placed->path;
  } else if (const auto* spawned = std::get_if<wire::Spawned>(&report)) {
    const auto entry = os::inspect(spawned->pid);
    // A quick command is reaped by now, and its pid is anyone's. Only a keeper's death changes its parent.
    const bool ours = entry && (entry->parent == site_.keeper.pid || !os::is_alive(site_.keeper));
    site_.leader = ours ? entry->id : os::ProcessId{spawned->pid, 0};
    site_.leader_unreaped = true;
  } else if (const auto* refusal = std::get_if<wire::NotStarted>(&report)) {
    if (site_.leader.pid == 0) {
      if (os::since(ordered_at_) > slow_refusal) containment::note_slow_refusal(site_.plan);
      return step_down(refusal->error);
    }
    context_.keepers.give_back(std::exchange(keeper_, nullptr), !order_.last && !stopped_);
    finish(fail(refusal->error));
  } else if (std::holds_alternative<wire::Started>(report)) {
    note_if_weaker();
    finish(Started{std::exchange(keeper_, nullptr), std::move(site_), !order_.last});
  }
}

void Launch::on_keeper_lost() {
  nudge_.cancel();
  const bool died_while_idle = std::exchange(keeper_, nullptr)->has_served;
  if (site_.leader.pid != 0) return finish(Started{nullptr, std::move(site_)});
  // The connection is shut, so a child that it had forked fails to announce itself, and runs nothing.
  containment::kill(site_);
  containment::clear_away(site_.plan);
  if (died_while_idle) return try_next();
  finish(fail(
      ErrorCode::system,
      "the keeper ended before it started the command: it was killed, ran out of resources, or belongs to "
      "another version of Paddock"));
}

void Launch::note_if_weaker() {
  const Containment kind = site_.plan.kind;
  if (context_.containment || (kind != Containment::subreaper && kind != Containment::process_group)) return;
  if (const auto on_note = std::exchange(context_.on_note, nullptr)) {
    const std::string why =
        rejections_.empty() ? "this system has no stronger one" : text::join(rejections_, "; ");
    on_note("using weaker process containment, " + std::string(name(kind)) + " (" + why +
            "). 'paddock doctor' says what would fix it");
  }
}

void Launch::finish(Result<Started> result) { std::exchange(done_, nullptr)(std::move(result)); }

}  // namespace paddock::range
