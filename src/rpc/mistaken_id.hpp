#pragma once

#include "rpc/method.hpp"

namespace paddock::rpc {

/// Refuses a tool call that names unknown work. If the name is a label, or the id of the other kind of work,
/// the refusal says so and names the tool to use. Nothing if the call may go ahead.
std::optional<Pending> refuse_mistaken_id(const Request& request);

}  // namespace paddock::rpc
