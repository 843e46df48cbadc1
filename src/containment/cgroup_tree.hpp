#pragma once

// The cgroup v2 file system. A cgroup is named by the absolute path of its folder.

#include <cstdint>
#include <optional>
#include <paddock/error.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "containment/plan.hpp"
#include "os/process/process.hpp"

namespace paddock::containment::cgroup {

/// Every cgroup and scope that Paddock makes has a name that begins so.
inline constexpr std::string_view prefix = "paddock-";

/// Whether the name is one that `prefix` and a keeper's token make, with anything after it.
bool is_paddocks(std::string_view name);

/// The cgroup that a process is in.
Result<std::string> of(os::Pid pid);
/// Whether we may make cgroups in this one: it is writable, and systemd has no claim on it.
Result<void> check_ours(const std::string& folder);
std::string parent(const std::string& folder);
std::string_view name(std::string_view folder);
std::vector<std::string> children(const std::string& folder);
/// Checks that the controllers which the plan's caps need are in `file`, a list of them in `folder`.
Result<void> check_controllers(const Plan& plan, const std::string& folder, const char* file);
/// As `cgroup.controllers` names them.
std::vector<std::string> controllers_for(const Plan& plan);

/// The number after `key` in text such as `cgroup.events` holds.
std::optional<std::uint64_t> value(std::string_view content, std::string_view key);
/// A cgroup that is gone counts as empty. One that cannot be read does not.
bool is_empty(const std::string& folder);

// These three cover the cgroups below it too.
void add_members(const std::string& folder, os::ProcessTable& table);
void kill(const std::string& folder);
bool remove(const std::string& folder);

}  // namespace paddock::containment::cgroup
