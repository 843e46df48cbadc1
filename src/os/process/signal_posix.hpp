#pragma once

#include <csignal>

#include "os/process/process.hpp"

namespace paddock::os {

int signal_number(Signal signal);
/// Whether a key typed at the terminal sent it, not a process. Safe in a handler.
bool came_from_terminal(const siginfo_t& origin);
/// Whether it tells one of our programs to stop its ranges and end. Safe in a handler.
constexpr bool asks_to_leave(int signal) { return signal == SIGTERM || signal == SIGHUP || signal == SIGINT; }

// How this process takes signals. Masks are the calling thread's.

sigset_t signal_set(std::initializer_list<int> signals);
void block_signals(std::initializer_list<int> signals);
void unblock_signals(std::initializer_list<int> signals);

/// While this lives, none of these is taken, or by default none at all. A new thread or child starts so too.
class SignalsBlocked {
 public:
  SignalsBlocked();
  explicit SignalsBlocked(std::initializer_list<int> signals);
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  sigset_t previous_{};
};

bool is_ignored(int signal);
/// Calls that it interrupts are restarted. A handler, unlike a block or SIG_IGN, is not handed on by `exec`.
void set_handler(int signal, void (*handler)(int, siginfo_t*, void*));
/// For a handler: writes one byte, if the descriptor takes it, and leaves `errno` as it was.
void ring(int bell, int byte);

/// Forks a child that takes no signal until it unblocks them, and so runs none of our handlers. -1 on
/// failure.
Pid fork_with_signals_blocked();

/// The caller must know that the id cannot have been reused, as when it has just seen that the group has
/// members.
void send_to_group(Pid group, std::initializer_list<Signal> signals);

/// As `open_process`, for whoever has that pid now. The caller must check who that was, afterwards.
Handle open_pid(Pid pid);

}  // namespace paddock::os
