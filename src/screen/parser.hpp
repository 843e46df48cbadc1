#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "screen/parameters.hpp"

namespace paddock::screen {

/// CSI, a marker, parameters, an intermediate byte and a final byte. A part that is absent is 0.
struct ControlSequence {
  char marker;
  Parameters parameters;
  char intermediate;
  char final;
};

/// Splits UTF-8 output into text and ECMA-48 control functions, however it is cut into pieces.
/// It knows their syntax and nothing of their meaning.
class Parser {
 public:
  /// A longer sequence is read to its end, and ignored.
  static constexpr std::size_t longest_sequence = 4096;

  class Handler {
   public:
    virtual ~Handler() = default;
    /// Printable ASCII.
    virtual void on_ascii(std::string_view run) = 0;
    /// Lines of printable ASCII, each ended by CR LF. It means what its parts would, and is quicker.
    virtual void on_lines(std::string_view lines) = 0;
    /// One valid character from U+00A0 up. Invalid bytes arrive as U+FFFD.
    virtual void on_character(std::string_view utf8, char32_t code_point) = 0;
    virtual void on_control(char control) = 0;
    /// What followed ESC.
    virtual void on_escape(std::string_view name) = 0;
    virtual void on_control_sequence(const ControlSequence& sequence) = 0;
    /// An operating system command, and the terminator that an answer should use.
    virtual void on_command(std::string_view command, std::string_view terminator) = 0;
  };

  void feed(std::string_view bytes, Handler& handler);

  [[nodiscard]] bool in_sequence() const { return state_ != State::ground && state_ != State::character; }
  /// Bytes that bring a fresh parser to where this one is: the start of a character or of a sequence.
  [[nodiscard]] std::string_view unfinished() const { return held_; }

 private:
  enum class State { ground, character, escape, control_sequence, command, ignored_string };

  /// Each of these takes from the front of `bytes`, or changes the state, or both.
  void read_text(std::string_view& bytes, Handler& handler);
  void read_character(std::string_view& bytes, Handler& handler);
  void read_sequence(std::string_view& bytes, Handler& handler);
  void read_string(std::string_view& bytes, Handler& handler);

  void end_escape(Handler& handler);
  void end_control_sequence(Handler& handler);
  void hold(std::string_view bytes);
  [[nodiscard]] bool too_long() const { return held_.size() > longest_sequence; }
  void begin_escape();
  void return_to_ground();

  State state_ = State::ground;
  std::string held_;
};

}  // namespace paddock::screen
