#pragma once

#include <termios.h>

namespace paddock::os {

/// Restores these modes after ICANON was turned off, without showing the queued input again.
void gather_lines_again(int terminal, const termios& modes);

}  // namespace paddock::os
