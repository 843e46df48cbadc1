#pragma once

#include <functional>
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

/// Waits for such a command while `is_followed`, which is asked every few milliseconds, says no. If the
/// command exits in that time, leaves nothing and meets with nothing unusual, this gives its status, and no
/// runtime is needed. Otherwise it has consumed none of the keeper's reports. If those prove that nothing has
/// run, it clears `Request::ordered`, and the command can be started in the usual way.
std::optional<Status> await_plain_end(range::Request& request, const std::function<bool()>& is_followed);

}  // namespace paddock::foreground
