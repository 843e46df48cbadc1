#pragma once

// The keeper's work, done by the host because the keeper is late or dead. All of it reads the process table,
// and so runs on a worker.

#include <optional>
#include <string>
#include <vector>

#include "containment/range_view.hpp"
#include "lifecycle/lifecycle.hpp"
#include "range/context.hpp"

namespace paddock::range {

/// Why a range that was killed has not been reported empty.
std::string why_unconfirmed(const os::ProcessTable& remaining);

/// One round of killing what a lost keeper has left. True if anything may remain.
bool kill_for_lost_keeper(containment::RangeView& view, const Context& context, os::Worker::Gate& gate);

/// The detail of a range that has no proof.
std::string unconfirmed(const std::string& cause);
// How a range is lost.
Lifecycle::Details keeper_lost(std::optional<Proof> proof);
Lifecycle::Details unproven(const Lifecycle& so_far, const std::vector<Container>& containers);
std::string why_unconfirmed(const std::vector<Container>& containers);

}  // namespace paddock::range
