#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::guard {

struct SplitScript {
  /// The words of each command, without their quotes or a keyword before them. Nothing is expanded.
  std::set<std::vector<std::string>> commands{};
  bool is_left_open = false;  ///< It ends inside quotes or a here-document.
};

/// For an evaluator that parses no shell.
SplitScript split_script(std::string_view script);

}  // namespace paddock::guard
