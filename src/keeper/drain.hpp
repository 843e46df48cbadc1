#pragma once

// Once the host has gone, a process that prints must neither block nor die of SIGPIPE.

#include <vector>

#include "os/process/process.hpp"

namespace paddock::keeper {

/// Discards what comes from these pipes, for as long as this process lives.
void drain_meanwhile(const std::vector<os::Handle>& readers);
/// Leaves a process to discard it until the last writer has gone. That process goes with the spared program.
void leave_drain_behind(const std::vector<os::Handle>& readers, os::Pid spared);

}  // namespace paddock::keeper
