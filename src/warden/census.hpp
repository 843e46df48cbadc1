#pragma once

#include <map>

#include "warden/desk.hpp"

namespace paddock::warden {

/// Sorts one snapshot of the process table into an app's ranges. Nobody is taken on suspicion.
class Census {
 public:
  /// `news` says how the app and its children can be told.
  Census(const os::ProcessId& app, const Tokens& tokens, const Desk::News& news);

  /// What is known of a range from before.
  void recall(Token token, os::Pid leader, const os::ProcessId& leaders_id, const os::ProcessTable& members);
  /// The living. A range that has nobody is left out.
  std::map<Token, os::ProcessTable> take();

 private:
  std::map<Token, os::ProcessTable> sort_snapshot();
  /// Nothing for a process that has at most the resting mark.
  [[nodiscard]] std::optional<Token> own_token(const os::ProcessEntry& entry);
  [[nodiscard]] std::optional<Token> token_by_mark(os::Pid pid) const;
  [[nodiscard]] std::string environment_of(const os::ProcessId& process) const;
  [[nodiscard]] std::optional<Token> token_by_variable(const os::ProcessEntry& entry);
  [[nodiscard]] bool is_stray(const os::ProcessEntry& entry, Token token) const;

  const os::ProcessId app_;
  const Tokens& tokens_;
  const Desk::News& news_;
  const os::ProcessEntry warden_;
  const os::Clock::time_point began_ = os::Clock::now();
  struct Known {
    os::ProcessId id;
    Token token;
  };
  std::map<os::Pid, Known> leaders_;
  std::map<os::Pid, Known> members_;
  std::map<Token, os::Pid> leader_of_;
  std::map<os::Pid, std::optional<os::Mark>> marks_;
  /// Someone has ended before its variable could be read. Its children are orphans now, with the variable.
  bool is_stale_ = false;
};

/// Whether it is the child of another app in the range, whose own warden asks it to end.
bool has_inner_warden(const os::ProcessEntry& member);

}  // namespace paddock::warden
