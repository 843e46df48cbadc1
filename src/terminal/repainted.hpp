#pragma once

#include <string>
#include <string_view>

#include "screen/screen.hpp"

namespace paddock::terminal {

/// Windows' console does not pass on what a program wrote. It repaints, and moves the cursor over blank lines
/// and spaces. This feeds such output to the screen, and returns it with those moves written out as text.
std::string feed_repainted(screen::Screen& screen, std::string_view bytes);

}  // namespace paddock::terminal
