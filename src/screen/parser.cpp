#include "screen/parser.hpp"

#include <algorithm>

#include "screen/lines.hpp"
#include "text/utf8.hpp"

namespace paddock::screen {
namespace {

constexpr char bell = '\a';
constexpr char escape = '\x1b';
constexpr char del = '\x7f';
constexpr std::size_t introducer_size = 2;
/// Plain text is scanned more than once, so it is passed on in pieces that stay in the cache.
constexpr std::size_t longest_run = std::size_t{32} << 10;

bool in_range(char byte, unsigned low, unsigned high) {
  return static_cast<unsigned char>(byte) - low <= high - low;
}
bool is_printable(char byte) { return in_range(byte, 0x20, 0x7E); }
bool is_ascii(char byte) { return in_range(byte, 0, 0x7F); }
bool is_intermediate(char byte) { return in_range(byte, 0x20, 0x2F); }
bool is_parameter(char byte) { return in_range(byte, '0', ';'); }
bool is_marker(char byte) { return in_range(byte, '<', '?'); }
bool cancels(char byte) { return byte == '\x18' || byte == '\x1a'; }

void report(const text::Decoded& decoded, std::string_view bytes, Parser::Handler& handler) {
  if (decoded.kind != text::Decoded::Kind::character) {
    handler.on_character("\xEF\xBF\xBD", U'\xFFFD');
  } else if (decoded.code_point >= 0xA0) {
    handler.on_character(bytes.substr(0, decoded.size), decoded.code_point);
  }
}

void report_plain(std::string_view text, Parser::Handler& handler) {
  const std::size_t whole_lines = text.rfind('\n') + 1;
  if (whole_lines > 0) handler.on_lines(text.substr(0, whole_lines));
  if (whole_lines < text.size()) handler.on_ascii(text.substr(whole_lines));
}

}  // namespace

void Parser::feed(std::string_view bytes, Handler& handler) {
  while (!bytes.empty()) {
    switch (state_) {
      case State::ground: read_text(bytes, handler); break;
      case State::character: read_character(bytes, handler); break;
      case State::escape:
      case State::control_sequence: read_sequence(bytes, handler); break;
      case State::command:
      case State::ignored_string: read_string(bytes, handler); break;
    }
  }
}

void Parser::read_text(std::string_view& bytes, Handler& handler) {
  while (!bytes.empty() && state_ == State::ground) {
    const char first = bytes.front();
    std::size_t size = 1;
    if (is_printable(first)) {
      size = plain_size(bytes.substr(0, longest_run));
      report_plain(bytes.substr(0, size), handler);
    } else if (first == escape) {
      begin_escape();
    } else if (is_ascii(first)) {
      handler.on_control(first);
    } else if (const auto decoded = text::decode(bytes); decoded.kind == text::Decoded::Kind::character) {
      report(decoded, bytes, handler);
      size = decoded.size;
    } else {
      size = 0;
      state_ = State::character;
    }
    bytes.remove_prefix(size);
  }
}

// Byte by byte, so that a broken character gives the same result wherever the input was cut.
void Parser::read_character(std::string_view& bytes, Handler& handler) {
  held_ += bytes.front();
  const text::Decoded decoded = text::decode(held_);
  const bool begins_something_else = decoded.kind == text::Decoded::Kind::invalid && held_.size() > 1;
  if (!begins_something_else) bytes.remove_prefix(1);
  if (decoded.kind == text::Decoded::Kind::unfinished) return;
  report(decoded, held_, handler);
  return_to_ground();
}

void Parser::read_sequence(std::string_view& bytes, Handler& handler) {
  const char byte = bytes.front();
  if (!is_ascii(byte)) return return_to_ground();
  bytes.remove_prefix(1);
  if (byte == escape) return begin_escape();
  if (cancels(byte)) return return_to_ground();
  if (byte == del) return;
  if (!is_printable(byte)) return handler.on_control(byte);

  if (!too_long()) held_ += byte;
  if (state_ == State::escape) {
    if (!is_intermediate(byte)) end_escape(handler);
  } else if (byte >= '@') {
    end_control_sequence(handler);
  }
}

// ESC ends a string whatever follows it. The usual backslash then makes an escape that does nothing.
void Parser::read_string(std::string_view& bytes, Handler& handler) {
  const bool is_command = state_ == State::command;
  const auto ends = [&](char byte) {
    return byte == escape || cancels(byte) || (is_command && byte == bell);
  };
  const auto size = static_cast<std::size_t>(std::ranges::find_if(bytes, ends) - bytes.begin());
  hold(bytes.substr(0, size));
  bytes.remove_prefix(size);
  if (bytes.empty()) return;

  const char end = bytes.front();
  bytes.remove_prefix(1);
  if (is_command && !cancels(end) && !too_long()) {
    handler.on_command(unfinished().substr(introducer_size), end == bell ? "\a" : "\x1b\\");
  }
  return_to_ground();
  if (end == escape) begin_escape();
}

void Parser::end_escape(Handler& handler) {
  const std::string_view name = unfinished().substr(1);
  if (name == "[") {
    state_ = State::control_sequence;
  } else if (name == "]") {
    state_ = State::command;
  } else if (name == "P" || name == "X" || name == "^" || name == "_") {
    state_ = State::ignored_string;
  } else {
    if (!too_long()) handler.on_escape(name);
    return_to_ground();
  }
}

void Parser::end_control_sequence(Handler& handler) {
  std::string_view body = unfinished().substr(introducer_size);
  const char final = body.back();
  body.remove_suffix(1);
  const char marker = !body.empty() && is_marker(body.front()) ? body.front() : '\0';
  if (marker != 0) body.remove_prefix(1);
  const char intermediate = !body.empty() && is_intermediate(body.back()) ? body.back() : '\0';
  if (intermediate != 0) body.remove_suffix(1);
  if (!too_long() && std::ranges::all_of(body, is_parameter)) {
    handler.on_control_sequence({marker, Parameters(body), intermediate, final});
  }
  return_to_ground();
}

void Parser::hold(std::string_view bytes) { held_ += bytes.substr(0, longest_sequence + 1 - held_.size()); }

void Parser::begin_escape() {
  held_.clear();
  held_ += escape;
  state_ = State::escape;
}

void Parser::return_to_ground() {
  held_.clear();
  state_ = State::ground;
}

}  // namespace paddock::screen
