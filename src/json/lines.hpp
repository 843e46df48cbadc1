#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "json/json.hpp"

namespace paddock::json {

/// One line of input: a value, or why there is none.
struct Line {
  enum class Fault { none, malformed, over_limit };
  Fault fault = Fault::none;
  std::string why{};
  /// After a fault, what could be made of the top level, with 0 for all that is nested in it. A refusal can
  /// then still carry the request's id.
  Json value{};
};

/// Cuts a stream into lines of JSON. Its memory is bounded whatever comes.
class LineReader {
 public:
  static constexpr std::size_t most_bytes = std::size_t{8} << 20;
  static constexpr std::size_t most_depth = 64;
  /// A parsed value takes many times the room of its text.
  static constexpr std::size_t most_values = 100'000;

  explicit LineReader(std::function<void(Line)> on_line) : on_line_(std::move(on_line)) {}

  void feed(std::string_view bytes);
  /// For a stream that is cut up by other means: line ends are white space, and `finish` ends the value.
  void add(std::string_view bytes) { scan_.add(bytes); }
  /// A last line needs no line end.
  void finish();

 private:
  struct Scan {
    std::string text;
    std::string outline;
    std::size_t size = 0;
    std::size_t depth = 0;
    std::size_t deepest = 0;
    std::size_t values = 0;
    bool in_string = false;
    bool escaped = false;

    void add(std::string_view bytes);
  };

  std::function<void(Line)> on_line_;
  Scan scan_;
};

}  // namespace paddock::json
