#pragma once

#include <string>

#include "control/client.hpp"

namespace paddock::cli {

/// The server's row for the job, once that has settled or its stop is unconfirmed.
Result<json::Json> await_job_end(control::Client& server, const std::string& id);

}  // namespace paddock::cli
