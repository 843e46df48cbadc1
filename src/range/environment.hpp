#pragma once

#include <paddock/command.hpp>
#include <string>
#include <vector>

namespace paddock::range {

/// What the command gets, as `NAME=value`: the inherited variables, changed by its preset and then by its
/// `env`.
std::vector<std::string> environment_for(const Command& command, std::vector<std::string> inherited);

}  // namespace paddock::range
