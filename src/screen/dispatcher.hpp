#pragma once

#include <string_view>

#include "screen/display.hpp"
#include "screen/parser.hpp"
#include "screen/replies.hpp"

namespace paddock::screen {

/// Gives each control function its meaning. Those that it does not know do nothing.
class Dispatcher final : public Parser::Handler {
 public:
  Dispatcher(Display& display, Replies& replies) : display_(display), replies_(replies) {}

  void on_ascii(std::string_view run) override;
  void on_lines(std::string_view lines) override;
  void on_character(std::string_view utf8, char32_t code_point) override;
  void on_control(char control) override;
  void on_escape(std::string_view name) override;
  void on_control_sequence(const ControlSequence& sequence) override;
  void on_command(std::string_view command, std::string_view terminator) override;

 private:
  /// Returns false if the sequence is none of the standard commands.
  bool run_standard(char final, const Parameters& parameters);
  void set_private_mode(int number, bool on);
  void repeat(int count);
  void write(std::string_view utf8, int width);

  Display& display_;
  Replies& replies_;
  Cell last_written_;  ///< What REP repeats. Blank after any control function.
};

}  // namespace paddock::screen
