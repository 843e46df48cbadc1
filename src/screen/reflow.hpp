#pragma once

#include <span>

#include "screen/grid.hpp"
#include "screen/screen.hpp"
#include "screen/scrollback.hpp"

namespace paddock::screen {

/// Fits the main screen, which is `cols` wide, to a new size. What no longer fits goes to the scrollback,
/// and a screen that was in use down to its last row is filled up from there.
/// Each of the `marks` moves with the character that it is on. The first is the cursor, whose row is in use.
void reflow(Grid& grid, Scrollback& scrollback, int cols, Size size, std::span<Position* const> marks);

/// Fits the alternate screen to a new size by cutting it off, keeping the cursor's row in view.
void crop(Grid& grid, Size size, Position& cursor);

}  // namespace paddock::screen
