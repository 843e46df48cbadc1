#pragma once

#include <string>

#include "screen/display.hpp"

namespace paddock::screen {

/// Escape sequences that bring a terminal of the same size, in any state, to that of the display.
/// They ask for no answer, and leave the terminal's scrollback alone.
std::string repaint(const Display& display);

}  // namespace paddock::screen
