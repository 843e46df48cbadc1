#include "work/host_work.hpp"

#include "base/failure.hpp"
#include "text/utf8.hpp"

namespace paddock::work {

HostWork::HostWork(range::Context& its_context, std::string its_owner, std::string_view description,
                   Duration patience, std::function<void(std::string, std::string)> on_stop)
    : Work(its_context, Kind::host_job, std::move(its_owner), description),
      patience_(patience),
      on_stop_(std::move(on_stop)),
      overdue_(context.loop) {
  lifecycle_.on(Lifecycle::Event::started);
}

Status HostWork::status() const {
  Status status{.output_ended = settled(),
                .wall = settled() ? wall_ : os::since(began_),
                .started_at = started_at_,
                .persons_stop = persons_stop_};
  lifecycle_.describe(status);
  return status;
}

void HostWork::request_stop(const wire::Stopping& stop) {
  if (lifecycle_.stop(stop.cause, stop.reason) != Lifecycle::Action::begin_stop) return;
  ask_host();
  overdue_.start(patience_, [this] {
    lifecycle_.on(Lifecycle::Event::proof_overdue,
                  {.detail = "the host has not confirmed that the work has stopped"});
    changed.notify();
  });
  changed.notify();
}

void HostWork::ask_host() {
  if (on_stop_ && !id().empty() && lifecycle_.state() == State::stopping) on_stop_(id(), lifecycle_.reason());
}

void HostWork::shut_down() {
  stop(StopCause::shutdown, {});
  settle(State::failed, "the runtime has shut down", {});
}

tl::unexpected<Error> HostWork::no_process() const {
  return fail(ErrorCode::refused, "job " + id() + " is the host's own work, and has no process");
}

void HostWork::settle(State state, const std::string& reason, const std::string& detail) {
  using Event = Lifecycle::Event;
  // The host cannot know whether a stop came in time, so after one any end counts as its doing.
  const bool stopped = state == State::killed || lifecycle_.state() == State::stopping;
  const Event event = state == State::failed ? Event::lost : stopped ? Event::ended_by_stop : Event::ended;
  const char* const default_reason = state == State::failed ? "reported by the host" : "stopped";
  const auto action =
      lifecycle_.on(event, {.reason = reason.empty() ? default_reason : text::one_line(reason),
                            .detail = text::one_line(detail, 1000)});
  if (action == Lifecycle::Action::ignore) return;
  const auto self = shared_from_this();
  wall_ = os::since(began_);
  overdue_.cancel();
  on_stop_ = nullptr;
  log.close();
  changed.notify();
}

}  // namespace paddock::work
