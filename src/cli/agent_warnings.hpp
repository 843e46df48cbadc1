#pragma once

#include <optional>
#include <string>
#include <vector>

namespace paddock::cli {

/// For an agent that would hand its work to a service outside the range: what happens, and the way round it.
std::optional<std::string> warning_about(const std::vector<std::string>& argv);

}  // namespace paddock::cli
