#pragma once

#include <map>

#include "warden/child_range.hpp"

namespace paddock::warden {

/// Follows the ranges of one app's children, and stops them. POSIX only, and one to a process.
class Warden {
 public:
  /// `bell` is a new pipe.
  Warden(const os::ProcessEntry& app, Duration grace, Desk::Pipes pipes, std::array<os::Handle, 2> bell);

  /// Returns once the app and all its ranges have gone.
  void run();

 private:
  ChildRange& range_for(Token token);
  void take(const Signalled& sent);
  void look();
  void wait();
  void answer_bell();
  /// Looks take a bounded share of the time, which is larger while something is being stopped.
  void look_soon(bool urgently);
  [[nodiscard]] bool was_asked(const os::ProcessEntry& process) const;

  const os::ProcessId app_;
  Terms terms_;
  const Tokens tokens_;
  const std::array<os::Handle, 2> bell_;
  Desk desk_;
  const os::Handle app_process_ = os::open_process(app_);
  bool app_lives_ = true;
  std::map<Token, ChildRange> ranges_;
  /// Who has been sent TERM by someone else, and until when that counts. A group is negative, and 0 is all.
  std::map<os::Pid, os::Clock::time_point> asked_;
  std::optional<os::Clock::time_point> look_at_;
  os::Clock::time_point looked_at_{};
  os::Clock::duration cost_of_look_{};
};

}  // namespace paddock::warden
