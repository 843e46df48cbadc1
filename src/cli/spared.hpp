#pragma once

// What was spared stays in sight, and can be stopped. No server holds it, so it is known from the ledger.

#include <paddock/runtime.hpp>

#include "json/json.hpp"
#include "os/process/process.hpp"

namespace paddock::cli {

/// The start of a row of `ps`, for a program that is in no range.
json::Json row_for_program(os::Pid pid, const std::string& command, const os::ProcessTable& processes);

/// One row of `ps` for each spared program.
json::Json list_spared();

/// Stops a spared program, or one of its processes. Nothing if there is no such one.
std::optional<StoppedProcesses> stop_spared(std::int64_t pid);

}  // namespace paddock::cli
