#pragma once

#include <paddock/runtime.hpp>

#include "json/json.hpp"

namespace paddock::control {

/// The longest that `follow` and `frame` wait. It is how soon the thread of a caller that has died is freed.
inline constexpr Duration longest_poll = std::chrono::seconds(10);

/// Carries out one request, and may block. The reply is an object, which has `error` if it was refused.
///
///   method     given        reply
///   hello      id           pid, and whether it `has` that job or terminal
///   list                    jobs, terminals
///   processes  id           processes
///   follow     id, offset   a job's fields, with output
///   frame      id, after    number, repaint, cols, rows, last
///   type       id, bytes
///   stop       id           the job or terminal, once it has settled or is unconfirmed
///   archive    owner        stopped: the same for each that was in progress
json::Json answer(Runtime& runtime, const json::Json& request);

inline json::Json refusal(const std::string& why) { return {{"error", why}}; }

}  // namespace paddock::control
