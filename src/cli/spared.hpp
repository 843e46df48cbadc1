#pragma once

// What was spared stays in sight, and can be stopped. No server holds it, so it is known from the ledger.

#include <paddock/runtime.hpp>

#include "json/json.hpp"

namespace paddock::cli {

/// One row of `ps` for each spared program.
json::Json list_spared();

/// Stops a spared program, or one of its processes. Nothing if there is no such one.
std::optional<StoppedProcesses> stop_spared(std::int64_t pid);

}  // namespace paddock::cli
