// Valid sequences mixed with resizes and a few raw bytes. Raw bytes alone would never get past the parser.
#include "screen/screen.hpp"

#include "fuzz/fuzz.hpp"
#include "output/model.hpp"
#include "screen/cell.hpp"
#include "screen/output.hpp"
#include "terminal/output_sorter.hpp"
#include "text/utf8.hpp"

namespace paddock::fuzz {
namespace {

using screen::Screen;
using screen::Size;
using test::appearance;

Size choose_size(Dice& dice) {
  const int cols = 2 + static_cast<int>(dice.below(dice.below(64) == 63 ? Size::max_cols - 1 : 14));
  return {cols, 1 + static_cast<int>(dice.below(6))};
}

/// Returns their number.
int check_rows(std::string_view rows, int cols) {
  require(test::model::valid_utf8(rows), "text is valid UTF-8");
  int count = 0;
  for (int width = 0; !rows.empty();) {
    const text::Decoded next = text::decode(rows);
    rows.remove_prefix(next.size);
    if (next.code_point == '\n') {
      ++count;
      width = 0;
      continue;
    }
    require(next.code_point >= 0xA0 || (next.code_point >= ' ' && next.code_point <= '~'),
            "text has no control");
    width += screen::width_of(next.code_point);
    require(width <= cols, "a row fits the width");
  }
  return count;
}

/// Takes the output as a watched shell's, with marks and reads at any point.
class NewOutput {
 public:
  explicit NewOutput(Size size) : transcript_(size, [](std::string_view text) { check(text); }) {}

  void feed(std::string_view output, const Screen& before) {
    sorter_.on_output(output, before.cursor(), before.size());
  }
  void resize(Size size) { transcript_.resize(size); }

  void disturb(Dice& dice) {
    using Sorter = terminal::OutputSorter;
    switch (dice.below(16)) {
      case 0: return sorter_.on_typed(dice.ConsumeBytesAsString(dice.below(4)) + "\r");
      case 1: return static_cast<void>(sorter_.on_hooks_begin());
      case 2: return static_cast<void>(sorter_.on_prompt_due());
      case 3: return sorter_.on_prompt_overdue();
      case 4: return sorter_.on_drawing(dice.below(2) == 0);
      case 5: return sorter_.on_prompt_ready(static_cast<Sorter::Editor>(dice.below(3)));
      case 6: return sorter_.on_batch_end(static_cast<Sorter::Editor>(dice.below(3)));
      case 7: return sorter_.on_redraw();
      case 8: return sorter_.on_continuation();
      case 9: others_ = !others_; return;
      case 10:
      case 11: return sorter_.on_command_start(static_cast<Sorter::Echo>(dice.below(3)));
      default: check(transcript_.pending()); return transcript_.flush();
    }
  }

 private:
  static void check(std::string_view text) {
    require(text.find('\x1b') == std::string_view::npos, "new output has no escape");
  }

  bool others_ = false;
  terminal::Transcript transcript_;
  terminal::OutputSorter sorter_{transcript_, [this] { return others_; }};
};

/// One screen, a twin that gets the same output byte by byte, and a viewer that joins by a repaint.
class Trial {
 public:
  explicit Trial(Size size) : screen_(size), twin_(size), viewer_(size), new_output_(size) {}

  void feed(std::string_view output) {
    new_output_.feed(output, screen_);
    screen_.feed(output);
    in_chunks(output, 1, [&](std::string_view byte) { test::feed_and_draw(twin_, byte); });
    viewer_.feed(output);
    // A repaint does not carry what REP would repeat.
    if (output.find('b') != std::string_view::npos) repaint();
    const std::string replies = screen_.take_replies();
    require(replies == twin_.take_replies(), "chunking does not alter replies");
    require(replies.find_first_of("\r\n") == std::string::npos, "no reply submits a line");
  }

  void resize(Size size) {
    const std::string before = test::characters(screen_);
    for (Screen* each : {&screen_, &twin_, &viewer_}) each->resize(size);
    new_output_.resize(size);
    require(screen_.on_alternate_screen() || test::characters(screen_) == before, "a resize loses no text");
    repaint();
  }

  void repaint() { viewer_.feed(screen_.repaint()); }

  void disturb(Dice& dice) { new_output_.disturb(dice); }

  void check() const {
    const auto [cols, rows] = screen_.size();
    const auto [row, col] = screen_.cursor();
    require(row >= 0 && row < rows && col >= 0 && col < cols, "the cursor is on the screen");
    require(check_rows(screen_.text(), cols) == rows, "there is a line for each row");
    const std::string scrollback = screen_.scrollback_text();
    check_rows(scrollback, cols);
    const std::string seen = appearance(screen_);
    require(appearance(twin_) == seen && twin_.scrollback_text() == scrollback, "chunking alters nothing");
    require(appearance(viewer_) == seen, "a repainted terminal follows further output");
  }

 private:
  Screen screen_;
  Screen twin_;
  Screen viewer_;
  NewOutput new_output_;
};

void run(Dice& dice) {
  Trial trial(choose_size(dice));
  while (!dice.used_up()) {
    switch (dice.below(16)) {
      case 15: trial.resize(choose_size(dice)); break;
      case 14: trial.check(); break;
      case 13: trial.repaint(); break;
      case 12: trial.feed(dice.ConsumeBytesAsString(dice.below(16))); break;
      case 11: trial.disturb(dice); break;
      default: trial.feed(test::piece_of_output(dice));
    }
  }
  trial.check();
}

}  // namespace
}  // namespace paddock::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  paddock::fuzz::Dice dice(data, size);
  paddock::fuzz::run(dice);
  return 0;
}
