#include <algorithm>

#include "owners/refusals.hpp"
#include "runtime/calls.hpp"

namespace paddock {
namespace {

class ArchiveCall final : public Call<std::vector<JobInfo>> {
 public:
  ArchiveCall(detail::Core& core, std::string owner) : core_(core), owner_(std::move(owner)) {}

  std::vector<JobInfo> take() override {
    std::vector<JobInfo> outcomes;
    for (const auto& entry : entries_) {
      // A foreground command has no id to report it by, but one that would not go must not pass in silence.
      if (!entry->id.empty() || !entry->settled()) outcomes.push_back(entry->info());
    }
    for (const auto& session : sessions_) {
      const TerminalInfo info = session->info();
      if (!info.range.confirmed_empty) outcomes.push_back({info.id, info.owner, info.label, info.range});
    }
    return outcomes;
  }

 private:
  void start() override {
    entries_ = core_.jobs.entries(owner_);
    std::erase_if(entries_, [](const auto& entry) { return entry->settled(); });
    for (const auto& entry : entries_) entry->archive();
    sessions_ = core_.terminals.sessions(owner_);
    for (const auto& session : sessions_) session->close(std::string(owners::archived_reason));
    const auto check = [this] {
      if (std::ranges::all_of(entries_, &jobs::Entry::at_rest) &&
          std::ranges::all_of(sessions_, &terminal::Session::at_rest)) {
        ready();
      }
    };
    for (const auto& entry : entries_) subscriptions_.push_back(entry->changed.subscribe(check));
    for (const auto& session : sessions_) subscriptions_.push_back(session->changed.subscribe(check));
    check();
  }

  detail::Core& core_;
  std::string owner_;
  jobs::Entries entries_;
  terminal::Sessions sessions_;
  std::vector<Notifier::Subscription> subscriptions_;
};

}  // namespace

std::vector<JobInfo> Runtime::archive(const std::string& owner) {
  return detail::wait_for<std::vector<JobInfo>>(*core_, std::make_unique<ArchiveCall>(*core_, owner));
}

Pending Runtime::archive(const std::string& owner, Callback<std::vector<JobInfo>> done) {
  return detail::call_back<std::vector<JobInfo>>(core_, std::make_unique<ArchiveCall>(*core_, owner),
                                                 std::move(done));
}

}  // namespace paddock
