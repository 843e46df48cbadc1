#pragma once

#include <vector>

#include "screen/grid.hpp"
#include "screen/screen.hpp"

namespace paddock::screen {

/// The text whose background differs from that of the panel around it. A panel is a connected area of one
/// background that is at least three rows high: the screen itself, or a dialog's box.
std::vector<HighlightedRow> find_highlights(const Grid& grid, int cols);

}  // namespace paddock::screen
