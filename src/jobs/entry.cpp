#include "jobs/entry.hpp"

#include "owners/refusals.hpp"
#include "text/utf8.hpp"

namespace paddock::jobs {

Entry::Entry(std::string owner_name, std::string_view description)
    : owner(std::move(owner_name)), label(text::one_line(description)) {}

void Entry::append(std::string_view bytes) {
  log.append(bytes);
  grew.notify();
}

void Entry::on_work_changed() {
  const auto self = shared_from_this();
  if (work_->facts().settled()) {
    outcome_ = work_->status();
    start_error_ = work_->start_error();
    work_.reset();
    log.close();
  }
  changed.notify();
}

void Entry::stop(const std::string& reason) {
  if (work_) work_->stop(reason.empty() ? "stopped" : text::one_line(reason));
}

void Entry::archive() {
  if (!work_) return;
  archived_ = true;
  work_->stop(std::string(owners::archived_reason));
}

JobInfo Entry::info() const {
  JobInfo info{id, owner, label, work_ ? work_->status() : outcome_};
  if (archived_ && (info.status.state == State::stopping || info.status.state == State::killed)) {
    info.status.reason = owners::archived_reason;
  }
  return info;
}

}  // namespace paddock::jobs
