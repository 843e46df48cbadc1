// usage: paddock-test-screen STEPS-FILE RESULTS-FILE
// Drives a screen for tests in other languages. A step is `new COLS ROWS`, `resize COLS ROWS` or `feed SIZE`,
// then LF, and for `feed` that many bytes. After each come six results, each ended by NUL: the text, the
// scrollback, the cursor's row and column, the replies and the repaint.
#include <fstream>
#include <optional>
#include <string>

#include "screen/screen.hpp"

int main(int count, char** arguments) {
  using namespace paddock::screen;
  if (count != 3) return 2;
  std::ifstream steps(arguments[1], std::ios::binary);
  std::ofstream results(arguments[2], std::ios::binary);
  std::optional<Screen> screen(std::in_place, Size{});
  for (std::string step; steps >> step;) {
    if (step == "feed") {
      std::streamsize size = 0;
      (steps >> size).ignore();
      std::string bytes(static_cast<std::size_t>(size), '\0');
      steps.read(bytes.data(), size);
      screen->feed(bytes);
    } else {
      Size size;
      steps >> size.cols >> size.rows;
      if (step == "new") screen.emplace(size);
      if (step == "resize") screen->resize(size);
    }
    if (!steps) return 1;
    results << screen->text() << '\0' << screen->scrollback_text() << '\0' << screen->cursor().row << '\0'
            << screen->cursor().col << '\0' << screen->take_replies() << '\0' << screen->repaint() << '\0';
  }
  return steps.eof() && results.flush() ? 0 : 1;
}
