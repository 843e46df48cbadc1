#pragma once

#include <functional>
#include <paddock/runtime.hpp>

#include "os/process/process.hpp"

namespace paddock::range {

/// Asks the roots and all below them to end, waits the grace period, and kills. It blocks until then. `look`
/// gives a table in which their descendants are to be found.
StoppedProcesses stop_branches(std::vector<os::ProcessId> roots,
                               const std::function<os::ProcessTable()>& look, Duration grace);

}  // namespace paddock::range
