#pragma once

#include <paddock/runtime.hpp>
#include <string>
#include <vector>

namespace paddock::setup {

/// Runs one of a host's own commands to its end, and returns its standard output. If it fails, the error has
/// what it said.
Result<std::string> ask_host(Command command);
Result<std::string> ask_host(Runtime& runtime, Command command);

/// The words as a POSIX shell needs them.
std::string shell_line(const std::vector<std::string>& words);

}  // namespace paddock::setup
