#pragma once

#include "contract/contract.hpp"

namespace paddock::test {

/// The cgroup that this run is in, and owns. Empty if it has none.
std::filesystem::path own_cgroup();
/// The cgroups below it, at any depth.
Arguments cgroups_made();
/// What each of this process's descriptors refers to, sorted.
Arguments open_descriptors();
/// True if this process has a child, alive or not yet reaped.
bool has_children();

}  // namespace paddock::test
