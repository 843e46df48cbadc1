#pragma once

// `paddock-shell` is two processes. The front is the one that the host started, and ends as soon as the shell
// has. The other, the back, holds the range, and so stays for as long as anything is left running.
//
// A host that reads a pipe or a socket may wait for its end, which a leftover would put off. So the command
// gets pipes of ours in their place. The front copies from those to the host, and when it has gone, the back
// keeps what comes as the job's output.

#include <cstdint>
#include <paddock/error.hpp>
#include <vector>

#include "os/system/handle.hpp"
#include "shell/invocation.hpp"

namespace paddock::shell {

struct Relay {
  os::Handle source;
  os::Handle sink;
  /// The standard streams that it stands in for. Two that were one stay one, so that their order holds.
  std::vector<int> streams;
};

/// From the back to the front.
struct Verdict {
  enum class Kind : std::int32_t {
    started,
    not_started,  ///< The command has not run, and the front is to run it bare.
    ended,
    ended_and_staying,  ///< The back stays for what is left running, so the front must not wait for it.
  };
  Kind kind = Kind::started;
  std::int32_t exit_code = 0;
  std::int32_t signal = 0;
};

/// From the front to the back, one byte at a time: a signal's number, or this plus the index of a relay whose
/// reader has gone.
inline constexpr unsigned char relay_closed = 0x80;

/// Returns the last verdict, or nothing if the back has died without one. After the shell's end it goes on
/// copying for `for_late_output`, while a leftover holds a relay.
std::optional<Verdict> run_front(std::vector<Relay>& relays, const os::Handle& channel,
                                 Duration for_late_output);
[[noreturn]] void run_back(const Invocation& invocation, std::vector<Relay> relays, os::Handle channel);

}  // namespace paddock::shell
