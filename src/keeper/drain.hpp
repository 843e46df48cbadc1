#pragma once

// Once the host has gone, a process that prints must neither block nor die of SIGPIPE.

#include <memory>
#include <string_view>
#include <vector>

#include "os/process/process.hpp"

namespace paddock::keeper {

/// Discards what comes from these pipes, for as long as this process lives.
void drain_meanwhile(const std::vector<os::Handle>& readers);
/// Leaves a process to discard it until the last writer has gone. That process goes with the spared program.
void leave_drain_behind(const std::vector<os::Handle>& readers, os::Pid spared);

/// Copies what comes from the pipes into this process's spool, for as long as the result lives, and then what
/// is left in them. Null if it cannot.
std::shared_ptr<void> spool_meanwhile(const std::vector<os::Handle>& readers, std::string_view output_so_far);

}  // namespace paddock::keeper
