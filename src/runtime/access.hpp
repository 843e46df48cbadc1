#pragma once

#include <paddock/runtime.hpp>

#include "os/process/process.hpp"
#include "range/request.hpp"

namespace paddock::detail {

/// What Paddock's own programs may do and a library may not, since they own their process.
struct Access {
  struct CallersCommand {
    std::string owner{};
    std::string label{};
    Callback<Result<void>> on_start{};
    Callback<int> on_suspend{};  ///< Gets the signal that stopped the command.
  };
  /// Runs on the process's own descriptors and terminal, as a foreground command. It does not wait for the
  /// start, so that one which stalls can be stopped.
  static Result<Range> start_with_caller(Runtime& runtime, range::Request request, CallersCommand options);
  /// Gives such a command an id, unless it has settled.
  static void make_job(Range& range, const std::string& owner, const std::string& id_prefix);
  /// What comes from there becomes that job's output.
  static void collect_output(Range& range, Stream stream, os::Handle source);
  /// Unlike `Range::status`, it lists no processes.
  static std::optional<Containment> containment_of(const Range& range);
  static void stop(Range& range, StopCause cause);
  /// Stops the range when that process has ended, and the delay has passed.
  static void tie_to(Range& range, const os::ProcessId& process, const std::string& reason, Duration delay);

  /// Another program's job, which its owner can use in this runtime.
  struct Loan {
    std::function<void(std::string_view)> append{};
    /// Call it once, when there is no more output, with what the lender knows of a stop.
    std::function<void(const std::string& reason, PersonsStop persons_stop)> conclude{};
  };
  /// Nothing if the record has gone. Its id must be unknown to the runtime.
  static std::optional<Loan> borrow(Runtime& runtime, const std::string& record_path);

  // These are for before the first command.
  /// Commands run in the folder that has the present one's path, whatever becomes of the present one.
  static void pin_folder(Runtime& runtime);
  /// From now on, the range of a keeper that is killed falls to this process, which ends it.
  static void adopt_orphans(Runtime& runtime);
  /// For this process alone: commands get the limit that it had.
  static void raise_descriptor_limit(Runtime& runtime);

  /// Call it on SIGCHLD.
  static void reap_orphans(Runtime& runtime);
};

}  // namespace paddock::detail
