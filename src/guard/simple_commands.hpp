#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::guard {

/// The words of each command in a list or pipeline, without their quotes, for an evaluator that parses no
/// shell. Nothing is expanded. It reads no further than the line of a here-document, whose body is no
/// command.
std::set<std::vector<std::string>> simple_commands(std::string_view script);

}  // namespace paddock::guard
