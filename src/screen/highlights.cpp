#include "screen/highlights.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace paddock::screen {
namespace {

constexpr int min_panel_rows = 3;

/// The colour that a person sees behind a cell's text.
using Background = std::uint32_t;

Background background_of(Style style) {
  constexpr Background default_foreground = 1;  // No colour of a style has this value.
  const auto color = static_cast<Background>(style.is_inverse() ? style.foreground : style.background);
  if (color == 0 && style.is_inverse()) return default_foreground;
  const bool is_basic_by_index = color >= Style::indexed && color < Style::indexed + 16;
  return is_basic_by_index ? color - Style::indexed + Style::basic : color;
}

/// Neither a blank nor a part of a frame (U+2500 to U+25BF).
bool is_wording(std::string_view text) {
  return !text.empty() && text != " " && !text.starts_with("\xe2\x94") && !text.starts_with("\xe2\x95") &&
         !text.starts_with("\xe2\x96");
}

/// Neighbouring cells of one row that have one background.
struct Run {
  int row = 0;
  int begin = 0;
  int end = 0;
  Background background = 0;
  bool inverse = false;
  bool has_wording = false;
  bool in_panel = false;
  std::size_t joined_to = 0;  ///< An earlier run of the same area, or itself if it is the area's first.
};

class Layout {
 public:
  Layout(const Grid& grid, int cols) : grid_(grid) {
    for (int row = 0; row < grid.height(); ++row) add_row(row, cols);
    mark_panels();
    std::map<Background, int> cells;
    for (const Run& run : runs_) cells[run.background] += run.end - run.begin;
    commonest_ = std::ranges::max_element(cells, {}, &decltype(cells)::value_type::second)->first;
  }

  [[nodiscard]] std::vector<HighlightedRow> highlights() const {
    const auto above = nearest_panels(0, 1);
    const auto below = nearest_panels(grid_.height() - 1, -1);
    std::vector<HighlightedRow> found;
    for (int row = 0; row < grid_.height(); ++row) {
      std::string text;
      bool has_wording = false;
      for (std::size_t at = row_starts_[row]; at < row_starts_[row + 1]; ++at) {
        const Run& run = runs_[at];
        if (!run.in_panel && above[at] != run.background && below[at] != run.background &&
            stands_out_in_row(at)) {
          for (int col = run.begin; col < run.end; ++col) text += grid_[row].at(col).text();
          has_wording = has_wording || run.has_wording;
        } else if (!text.ends_with(' ')) {
          text += ' ';
        }
      }
      if (!has_wording) continue;
      text.erase(text.find_last_not_of(' ') + 1);
      found.push_back({row, text.substr(text.find_first_not_of(' '))});
    }
    return found;
  }

 private:
  void add_row(int row, int cols) {
    for (int col = 0; col < cols; ++col) {
      const Cell cell = grid_[row].at(col);
      const Background background = background_of(cell.style);
      if (col == 0 || runs_.back().background != background) {
        runs_.push_back({.row = row,
                         .begin = col,
                         .background = background,
                         .inverse = cell.style.is_inverse(),
                         .joined_to = runs_.size()});
      }
      runs_.back().end = col + 1;
      if (is_wording(cell.text())) runs_.back().has_wording = true;
    }
    row_starts_.push_back(runs_.size());
    if (row == 0) return;
    for (std::size_t upper = row_starts_[row - 1], lower = row_starts_[row]; lower < runs_.size();) {
      if (runs_[upper].background == runs_[lower].background) join(upper, lower);
      const int end = std::min(runs_[upper].end, runs_[lower].end);
      if (runs_[upper].end == end) ++upper;
      if (runs_[lower].end == end) ++lower;
    }
  }

  std::size_t area_of(std::size_t at) {
    while (runs_[at].joined_to != at) at = runs_[at].joined_to = runs_[runs_[at].joined_to].joined_to;
    return at;
  }

  void join(std::size_t one, std::size_t other) {
    one = area_of(one);
    other = area_of(other);
    runs_[std::max(one, other)].joined_to = std::min(one, other);
  }

  // Inverse text throughout is a selection of several rows, since a box has a frame or a margin.
  void mark_panels() {
    struct Area {
      int last_row = 0;
      bool is_selection = true;
    };
    std::vector<Area> areas(runs_.size());
    for (std::size_t at = 0; at < runs_.size(); ++at) {
      Area& area = areas[area_of(at)];
      area = {runs_[at].row, area.is_selection && runs_[at].inverse && runs_[at].has_wording};
    }
    for (std::size_t at = 0; at < runs_.size(); ++at) {
      const std::size_t first = area_of(at);
      runs_[at].in_panel =
          areas[first].last_row - runs_[first].row + 1 >= min_panel_rows && !areas[first].is_selection;
    }
  }

  /// For each run, the last panel met in its middle column on the way to it from `first_row`.
  [[nodiscard]] std::vector<std::optional<Background>> nearest_panels(int first_row, int step) const {
    std::vector<std::optional<Background>> by_run(runs_.size());
    std::vector<std::optional<Background>> by_column(runs_.back().end);
    for (int row = first_row; row >= 0 && row < grid_.height(); row += step) {
      for (std::size_t at = row_starts_[row]; at < row_starts_[row + 1]; ++at) {
        const Run& run = runs_[at];
        by_run[at] = by_column[(run.begin + run.end) / 2];
        if (run.in_panel) std::fill_n(by_column.begin() + run.begin, run.end - run.begin, run.background);
      }
    }
    return by_run;
  }

  [[nodiscard]] bool stands_out_in_row(std::size_t at) const {
    const Run& run = runs_[at];
    std::optional<Background> left;
    std::optional<Background> right;
    for (std::size_t other = at; !left && other > row_starts_[run.row];) {
      if (runs_[--other].in_panel) left = runs_[other].background;
    }
    for (std::size_t other = at + 1; !right && other < row_starts_[run.row + 1]; ++other) {
      if (runs_[other].in_panel) right = runs_[other].background;
    }
    if (left == run.background || right == run.background) return false;
    // The screen's own colour marks a choice only inside a box. Elsewhere it is what lies between two bars.
    return run.background != commonest_ || (left && right);
  }

  const Grid& grid_;
  std::vector<Run> runs_;
  std::vector<std::size_t> row_starts_{0};  ///< Indexes into `runs_`, with one more for the end.
  Background commonest_ = 0;
};

}  // namespace

std::vector<HighlightedRow> find_highlights(const Grid& grid, int cols) {
  return Layout(grid, cols).highlights();
}

}  // namespace paddock::screen
