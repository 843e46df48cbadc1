#include "jobs/host_work.hpp"

#include "owners/refusals.hpp"
#include "text/utf8.hpp"

namespace paddock::jobs {

HostWork::HostWork(os::Loop& loop, Entry& entry, Duration patience,
                   std::function<void(std::string, std::string)> on_stop)
    : entry_(entry), patience_(patience), on_stop_(std::move(on_stop)), overdue_(loop) {}

Status HostWork::status() const {
  Status status = status_;
  status.wall = os::since(started_at_);
  return status;
}

void HostWork::stop(const std::string& reason) {
  // A second stop joins the first, but an archive asks again.
  if (status_.state == State::stopping && (reason != owners::archived_reason || reason == status_.reason))
    return;
  status_.state = State::stopping;
  status_.reason = reason;
  status_.detail.clear();
  if (on_stop_) on_stop_(entry_.id, reason);
  overdue_.start(patience_, [this] {
    status_.detail = "the host has not confirmed that the work has stopped";
    entry_.on_work_changed();
  });
  entry_.on_work_changed();
}

void HostWork::settle(State state, const std::string& reason, const std::string& detail) {
  if (state == State::failed) {
    status_.reason = reason.empty() ? "reported by the host" : text::one_line(reason);
  } else if (status_.state == State::stopping) {
    state = State::killed;
  } else if (state == State::killed) {
    status_.reason = reason.empty() ? "stopped" : text::one_line(reason);
  }
  status_.state = state;
  status_.detail = text::one_line(detail, 1000);
  status_.output_ended = true;
  entry_.on_work_changed();
}

}  // namespace paddock::jobs
