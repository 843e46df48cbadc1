#pragma once

#include <paddock/command.hpp>

namespace paddock::terminal {

/// The variables that make programs write UTF-8, which is all that the screen reads.
Environment utf8_locale();

}  // namespace paddock::terminal
