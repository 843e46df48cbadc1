#pragma once

#include <optional>
#include <paddock/status.hpp>

#include "range/request.hpp"

namespace paddock::foreground {

/// Has the command started at once, by a keeper that is a fork of this process, and sets `Request::ordered`.
/// That saves the keeper's `exec`, and the runtime can then be made while the command starts. Call it before
/// any thread is started.
///
/// It does nothing if the kernel is not to give the proof, or if the system refuses something.
void give_head_start(range::Request& request);

/// Waits a few milliseconds for such a command. If it exits in that time, leaves nothing and meets with
/// nothing unusual, this gives its status, and no runtime is needed. Otherwise it has consumed nothing.
std::optional<Status> await_quick_end(range::Request& request);

}  // namespace paddock::foreground
