#include "cli/borrower.hpp"

#include <algorithm>
#include <map>

#include "ledger/record.hpp"
#include "os/thread/thread.hpp"

namespace paddock::cli {

bool Borrower::Copy::advance(Duration wait) {
  const auto reply = lender.ask("follow", {{"id", id}, {"offset", offset}, {"wait_ms", wait.count()}},
                                wait == Duration(0) ? std::optional(control::time_to_answer) : std::nullopt);
  if (reply) {
    if (reply->contains("dropped_bytes"))
      loan.append("[" + reply->at("dropped_bytes").dump() + " bytes are no longer kept]\n");
    loan.append(reply->at("output").get<std::string>());
    const std::uint64_t next = reply->at("next_offset");
    const bool has_more = std::exchange(offset, next) != next;
    if (has_more || reply->at("state") == "running" || reply->at("state") == "stopping") return true;
  }
  loan.conclude(reply ? reply->value("reason", "") : "",
                reply && reply->contains("stopped_by") ? PersonsStop::whole : PersonsStop::none);
  done = true;
  return false;
}

void Borrower::borrow(const std::string& owner, const std::vector<std::string>& ids) {
  std::map<os::Pid, ledger::Record> by_lender;
  control::Search lenders;
  for (ledger::Record& record : ledger::read_records()) {
    const wire::Name& name = record.name;
    const bool is_leftover =
        record.held.attachment == wire::Attachment::caller && name.id.starts_with("bash-");
    if (!is_leftover || (name.owner != owner && std::ranges::count(ids, name.id) == 0)) continue;
    const auto known = runtime_.job(name.owner, name.id);
    if (known || known.error().code != ErrorCode::unknown_id || !os::is_alive(record.held.host)) continue;
    lenders.pids.push_back(record.held.host.pid);
    by_lender.emplace(lenders.pids.back(), std::move(record));
  }
  const std::lock_guard lock(mutex_);
  copies_.remove_if([](Copy& copy) {
    if (!copy.done) return false;
    if (copy.thread.joinable()) copy.thread.join();
    return true;
  });
  if (lenders.pids.empty() || closed_) return;
  const auto begin_copy = [&](control::Client& lender) {
    const ledger::Record& record = by_lender.at(lender.pid());
    auto loan = detail::Access::borrow(runtime_, record.path);
    if (!loan) return;
    Copy& copy = copies_.emplace_back(std::move(lender), record.name.id, std::move(*loan));
    if (!copy.advance(Duration(0))) return;  // So that the call which has led here has the output so far.
    try {
      copy.thread = os::start_thread([&copy] {
        while (copy.advance(std::chrono::hours(1))) {
        }
      });
    } catch (const std::system_error&) {
      copy.lender.shut();
      copy.advance(Duration(0));
    }
  };
  control::Client::for_each(begin_copy, lenders);
}

void Borrower::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  for (Copy& copy : copies_) {
    copy.lender.shut();
    if (copy.thread.joinable()) copy.thread.join();
  }
}

}  // namespace paddock::cli
