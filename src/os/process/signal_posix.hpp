#pragma once

#include <csignal>

#include "os/process/process.hpp"

namespace paddock::os {

int signal_number(Signal signal);
/// Whether a key typed at the terminal sent it, not a process. Safe in a handler.
bool came_from_terminal(const siginfo_t& origin);
/// Whether it tells one of our programs to stop its ranges and end. Safe in a handler.
constexpr bool asks_to_leave(int signal) { return signal == SIGTERM || signal == SIGHUP || signal == SIGINT; }

/// Forks a child that takes no signal until it unblocks them, and so runs none of our handlers. -1 on
/// failure.
Pid fork_with_signals_blocked();

/// The caller must know that the id cannot have been reused, as when it has just seen that the group has
/// members.
void send_to_group(Pid group, std::initializer_list<Signal> signals);

/// As `open_process`, for whoever has that pid now. The caller must check who that was, afterwards.
Handle open_pid(Pid pid);

}  // namespace paddock::os
