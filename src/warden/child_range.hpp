#pragma once

#include "containment/spared.hpp"
#include "ledger/record.hpp"
#include "warden/desk.hpp"

namespace paddock::warden {

/// What all of one app's ranges have in common.
struct Terms {
  wire::Held held{};  ///< As in each record, but for the token and the time.
  std::string owner{};
  /// Whether someone else has just asked it to end.
  std::function<bool(const os::ProcessEntry&)> was_asked{};
};

/// One child of the app's, and all that it has started.
class ChildRange {
 public:
  /// `token` is 0 for what the app has started unhooked, since the app wears that mark too.
  ChildRange(const Terms& terms, Token token) : terms_(terms), token_(token) {}

  void set_leader(os::Pid pid);
  [[nodiscard]] os::Pid leader() const { return leader_pid_; }
  /// Its pid is 0 if the child was gone before it could be identified.
  [[nodiscard]] const os::ProcessId& leaders_id() const { return leader_; }
  [[nodiscard]] const os::ProcessTable& members() const { return members_; }

  /// If the child is gone by then, the app has ended it, and the rest is to be stopped.
  void condemn_until(os::Clock::time_point limit) { condemned_until_ = std::max(condemned_until_, limit); }
  /// It begins at the next `update`. A second stop joins the first.
  void stop(const wire::Stopping& stop);
  /// Takes in a person's stop. True if there was one.
  bool read_record();
  /// Does what is due, given who is in it now.
  void update(os::ProcessTable members);

  [[nodiscard]] bool is_empty() const { return members_.empty(); }
  [[nodiscard]] bool spares_any() const { return stop_ && stop_->spared.any(); }
  /// Whether what remains has outlasted the kill, as another user's process does.
  [[nodiscard]] bool is_beyond_help() const;
  /// Whether the end of a member calls for an `update` at once.
  [[nodiscard]] bool is_ending() const { return stop_ || os::Clock::now() <= condemned_until_; }
  /// Becomes ready when one of the members has ended. All must, so it is enough to hear of any one.
  os::Handle& watched() { return watched_; }
  /// When it needs an `update`, whatever happens.
  [[nodiscard]] std::optional<os::Clock::time_point> due_at() const;

 private:
  struct Stop {
    wire::Stopping why;
    containment::Spared spared;
    std::optional<os::Clock::time_point> kill_at{};  ///< Set once they have been asked.
    bool forced = false;
  };
  void carry_out(Stop& stop);
  void write_record();
  void close_record();
  [[nodiscard]] const os::ProcessEntry& eldest() const;
  [[nodiscard]] bool has_leader() const;

  const Terms& terms_;
  const Token token_;
  const os::Clock::time_point since_ = os::Clock::now();
  os::Pid leader_pid_ = 0;
  os::ProcessId leader_;
  os::ProcessTable members_;
  os::Clock::time_point condemned_until_{};
  std::optional<Stop> stop_;
  os::Handle watched_;
  bool is_watching_ = false;
  bool record_is_due_ = true;
  std::optional<ledger::RecordFile> record_;
  wire::Name name_;
};

}  // namespace paddock::warden
