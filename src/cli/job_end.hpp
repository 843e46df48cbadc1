#pragma once

#include <string>

#include "control/client.hpp"

namespace paddock::cli {

/// The server's row for the job, once that has settled or its stop is unconfirmed.
Result<json::Json> await_job_end(control::Client& server, const std::string& id);
/// Its outcome, and its last lines.
std::string job_end_in_words(const json::Json& end);

}  // namespace paddock::cli
