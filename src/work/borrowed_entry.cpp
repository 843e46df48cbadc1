#include "work/borrowed_entry.hpp"

#include "range/recorded.hpp"
#include "range/takeover.hpp"
#include "text/path.hpp"
#include "work/listening.hpp"

namespace paddock::work {

BorrowedEntry::BorrowedEntry(range::Context& context, ledger::RecordFile file)
    : Entry(Kind::borrowed, file.read().name.owner, file.read().name.label),
      context_(context),
      file_(std::move(file)) {
  folder = text::to_path(record_.name.folder);
  lifecycle_.on(Lifecycle::Event::started);
}

Deferred<os::ProcessTable> BorrowedEntry::members() const {
  if (settled()) return already(os::ProcessTable());
  return [record = record_] { return record.view().list(); };
}

Deferred<Status> BorrowedEntry::status() const {
  return [record = record_, lifecycle = lifecycle_, persons_stop = persons_stop_, list = members()] {
    Status status = range::status_of(record, lifecycle, list());
    status.persons_stop = std::max(status.persons_stop, persons_stop);
    return status;
  };
}

Deferred<std::vector<Process>> BorrowedEntry::processes() const {
  return [list = members()] { return range::describe(list()); };
}

ConditionPtr BorrowedEntry::listens_on(std::uint16_t port) {
  return listening(context_, [this, self = shared_from_this()] { return members(); }, port);
}

void BorrowedEntry::stop(StopCause cause, const std::string& reason) {
  if (lifecycle_.stop(cause, reason) != Lifecycle::Action::begin_stop) return;
  file_.ask_for_stop({cause});
  changed.notify();
}

void BorrowedEntry::conclude(const std::string& reason) {
  if (!reason.empty()) lifecycle_.stop(StopCause::request, reason);
  range::conclude(lifecycle_, file_.read());
  file_.close();
  log.close();
  changed.notify();
}

}  // namespace paddock::work
