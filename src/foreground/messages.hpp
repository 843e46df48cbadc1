#pragma once

#include <paddock/status.hpp>
#include <string>
#include <vector>

namespace paddock::foreground {

/// The status for Paddock's own failures, as GNU `timeout` has it.
inline constexpr int own_failure = 125;
/// What a shell adds to the number of the signal that ended a command.
inline constexpr int by_signal = 128;

/// One line on standard error.
void say(const std::string& message);
/// One line for each.
void name_each(const std::vector<Process>& processes, const std::string& fate);
/// Why a range has failed or is not known to be gone. Nothing if all is well.
void say_what_went_wrong(const Status& status);

}  // namespace paddock::foreground
