#include "screen/dispatcher.hpp"

#include <algorithm>
#include <array>

#include "screen/lines.hpp"
#include "text/utf8.hpp"

namespace paddock::screen {
namespace {

/// The DEC special graphics, which stand in for the characters from _ to ~.
constexpr std::array<std::string_view, 32> line_drawing{" ", "◆", "▒", "␉", "␌", "␍", "␊", "°", "±", "␤", "␋",
                                                        "┘", "┐", "┌", "└", "┼", "⎺", "⎻", "─", "⎼", "⎽", "├",
                                                        "┤", "┴", "┬", "│", "≤", "≥", "π", "≠", "£", "·"};

constexpr char shift_out = '\x0e';
constexpr char shift_in = '\x0f';

}  // namespace

void Dispatcher::on_ascii(std::string_view run) {
  if (display_.pen().draws_lines()) {
    for (const char& byte : run)
      write(byte >= '_' ? line_drawing[byte - '_'] : std::string_view(&byte, 1), 1);
    return;
  }
  display_.write_ascii(run);
  last_written_ = {.bytes = {run.back()}, .size = 1};
}

void Dispatcher::on_lines(std::string_view lines) {
  if (display_.pen().draws_lines()) {
    while (!lines.empty()) {
      on_ascii(take_line(lines));
      display_.next_line();
    }
  } else {
    display_.write_lines(lines);
  }
  last_written_ = {};
}

void Dispatcher::on_character(std::string_view utf8, char32_t code_point) {
  // The screen is drawn again in a person's terminal.
  if (!text::can_forge_layout(code_point)) write(utf8, width_of(code_point));
}

void Dispatcher::write(std::string_view utf8, int width) {
  display_.write(utf8, width);
  if (width > 0) last_written_ = Cell::of(utf8, width, {});
}

void Dispatcher::on_control(char control) {
  switch (control) {
    case '\b': display_.backspace(); break;
    case '\t': display_.move_tabs(1); break;
    case '\n':
    case '\v':
    case '\f':
      display_.index();
      if (display_.modes().newline) display_.move_to_column(0);
      break;
    case '\r': display_.move_to_column(0); break;
    case shift_out: display_.pen().shifted_out = true; break;
    case shift_in: display_.pen().shifted_out = false; break;
    default: break;
  }
  last_written_ = {};
}

void Dispatcher::on_escape(std::string_view name) {
  switch (name.front()) {
    case '#':
      if (name == "#8") display_.fill_with_alignment_pattern();
      break;
    case '(': display_.pen().line_drawing[0] = name == "(0"; break;
    case ')': display_.pen().line_drawing[1] = name == ")0"; break;
    case '7': display_.save_cursor(); break;
    case '8': display_.restore_cursor(); break;
    case '=': display_.modes().set(Mode::application_keypad, true); break;
    case '>': display_.modes().set(Mode::application_keypad, false); break;
    case 'D': display_.index(); break;
    case 'E': display_.next_line(); break;
    case 'H': display_.set_tab_stop(true); break;
    case 'M': display_.reverse_index(); break;
    case 'c': display_.reset(); break;
    default: break;
  }
  last_written_ = {};
}

void Dispatcher::on_control_sequence(const ControlSequence& sequence) {
  const auto& [marker, parameters, intermediate, final] = sequence;
  const bool is_private = marker == '?' && intermediate == 0;
  // No cell is ever protected, so selective erasing is plain erasing.
  const bool is_standard =
      (marker == 0 && intermediate == 0) || (is_private && (final == 'J' || final == 'K'));
  if (is_private && (final == 'h' || final == 'l')) {
    for (std::size_t at = 0; at < parameters.size(); ++at) set_private_mode(parameters[at], final == 'h');
  } else if (marker == 0 && intermediate == '!' && final == 'p') {
    display_.soft_reset();
  } else if (marker == 0 && intermediate == ' ' && final == 'q') {
    if (parameters[0] <= 6) display_.modes().cursor_shape = parameters[0];
  } else if (marker == 0 && intermediate == ' ' && (final == '@' || final == 'A')) {  // SL, SR
    display_.shift_columns(0, final == 'A' ? parameters.positive(0) : -parameters.positive(0));
  } else if (marker == 0 && intermediate == '\'' && (final == '}' || final == '~')) {  // DECIC, DECDC
    display_.shift_columns(display_.position().col,
                           final == '}' ? parameters.positive(0) : -parameters.positive(0));
  } else if (!is_standard || !run_standard(final, parameters)) {
    replies_.answer(sequence, display_);
  }
  last_written_ = {};
}

void Dispatcher::on_command(std::string_view command, std::string_view terminator) {
  replies_.answer_command(command, terminator);
  last_written_ = {};
}

bool Dispatcher::run_standard(char final, const Parameters& parameters) {
  const int choice = parameters[0];
  const int count = parameters.positive(0);
  const auto [row, col] = display_.address();
  switch (final) {
    case 'A': display_.move_rows(-count); break;                                 // CUU
    case 'B': display_.move_rows(count); break;                                  // CUD
    case 'C':                                                                    // CUF
    case 'a': display_.move_to_column(col + count); break;                       // HPR
    case 'D': display_.move_to_column(col - count); break;                       // CUB
    case 'G':                                                                    // CHA
    case '`': display_.move_to_column(count - 1); break;                         // HPA
    case 'd': display_.move_to({count - 1, col}); break;                         // VPA
    case 'e': display_.move_to({row + count, col}); break;                       // VPR
    case 'H':                                                                    // CUP
    case 'f': display_.move_to({count - 1, parameters.positive(1) - 1}); break;  // HVP
    case 'I': display_.move_tabs(count); break;                                  // CHT
    case 'Z': display_.move_tabs(-count); break;                                 // CBT
    case '@': display_.insert_cells(count); break;                               // ICH
    case 'P': display_.delete_cells(count); break;                               // DCH
    case 'X': display_.erase_cells(count); break;                                // ECH
    case 'L': display_.insert_rows(count); break;                                // IL
    case 'M': display_.delete_rows(count); break;                                // DL
    case 'S': display_.scroll_up(count); break;                                  // SU
    case 'T': display_.scroll_down(count); break;                                // SD
    case 'b': repeat(count); break;                                              // REP
    case 'm': display_.pen().style.apply(parameters); break;                     // SGR
    case 's': display_.save_cursor(); break;                                     // SCOSC
    case 'u': display_.restore_cursor(); break;                                  // SCORC
    case 'E':                                                                    // CNL
    case 'F':                                                                    // CPL
      display_.move_rows(final == 'E' ? count : -count);
      display_.move_to_column(0);
      break;
    case 'J':  // ED
      if (choice <= 2) display_.erase_in_screen(static_cast<Extent>(choice));
      if (choice == 3 && !display_.on_alternate()) display_.erase_scrollback();
      break;
    case 'K':  // EL
      if (choice <= 2) display_.erase_in_row(static_cast<Extent>(choice));
      break;
    case 'g':  // TBC
      if (choice == 0) display_.set_tab_stop(false);
      if (choice == 3) display_.clear_tab_stops();
      break;
    case 'h':  // SM
    case 'l':  // RM
      for (std::size_t at = 0; at < parameters.size(); ++at) {
        if (parameters[at] == 4) display_.modes().insert = final == 'h';
        if (parameters[at] == 20) display_.modes().newline = final == 'h';
      }
      break;
    case 'r':  // DECSTBM
      display_.set_region({count - 1, (parameters[1] > 0 ? parameters[1] : display_.size().rows) - 1});
      break;
    default: return false;
  }
  return true;
}

void Dispatcher::set_private_mode(int number, bool on) {
  switch (number) {
    case 3: display_.start_afresh(); break;  // DECCOLM. The width is the owner's to choose.
    case 6: display_.set_origin_mode(on); break;
    case 47:
    case 1047: display_.use_alternate(on); break;
    case 1048: on ? display_.save_cursor() : display_.restore_cursor(); break;
    case 1049:
      if (on) display_.save_cursor();
      display_.use_alternate(on);
      if (!on) display_.restore_cursor();
      break;
    default:
      if (const auto mode = Modes::find(number)) display_.modes().set(*mode, on);
  }
}

// Curses repeats within one row. With no limit, eight bytes could ask for 65,535 characters.
void Dispatcher::repeat(int count) {
  if (last_written_.is_blank()) return;
  display_.write(last_written_.text(), last_written_.width, std::min(count, display_.size().cols));
}

}  // namespace paddock::screen
