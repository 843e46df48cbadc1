#pragma once

// Which containers are a command's own, and what becomes of them. All of this asks the engine, and blocks.

#include "wire/claim.hpp"

namespace paddock::engine {

wire::Moment now();

/// As the range's. One that was left is not.
bool may_still_run(const Container& container);

/// Takes in what the command has started, and how each stands. False if the engine does not answer.
bool review(wire::Claim& claim);
/// Whether all that the command is to start has been found.
bool is_complete(const wire::Claim& claim);
/// The ids of those that run, or may, and are the range's to stop.
std::vector<std::string> in_custody(const wire::Claim& claim);

/// Notes that those are about to be stopped. Review the claim just before.
void condemn(wire::Claim& claim);
/// Has the engine stop them, by their own signals and within their own timeouts.
void stop(const wire::Claim& claim);
/// The longest that this may take.
Duration time_to_stop(const wire::Claim& claim);

}  // namespace paddock::engine
