#include "json/lines.hpp"

#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::json {

void LineReader::Scan::add(std::string_view bytes) {
  constexpr std::size_t longest_outline = 4096;
  size += bytes.size();
  if (size <= most_bytes) {
    text += bytes;
  } else {
    std::string().swap(text);
  }
  for (const char byte : bytes) {
    const std::size_t depth_before = depth;
    if (in_string) {
      in_string = escaped || byte != '"';
      escaped = !escaped && byte == '\\';
    } else if (byte == '"') {
      in_string = true;
    } else if (byte == '{' || byte == '[') {
      deepest = std::max(deepest, ++depth);
      ++values;
    } else if ((byte == '}' || byte == ']') && depth > 0) {
      --depth;
    } else if (byte == ',') {
      ++values;
    }
    if (depth_before <= 1 && outline.size() < longest_outline) outline += depth <= 1 ? byte : '0';
  }
}

void LineReader::feed(std::string_view bytes) {
  for (auto end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    scan_.add(bytes.substr(0, end));
    bytes.remove_prefix(end + 1);
    finish();
  }
  scan_.add(bytes);
}

void LineReader::finish() {
  const Scan scan = std::exchange(scan_, {});
  Line line{.fault = Line::Fault::over_limit};
  if (scan.size > most_bytes) {
    line.why = "the message is too large (limit: 8 MiB)";
  } else if (scan.deepest > most_depth) {
    line.why = "the message is nested too deeply (limit: 64 levels)";
  } else if (scan.values > most_values) {
    line.why = "the message holds too many values (limit: 100000)";
  } else if (text::trim(scan.text).empty()) {
    return;
  } else {
    try {
      line = {.value = Json::parse(scan.text)};
    } catch (const Json::exception& error) {
      line = {.fault = Line::Fault::malformed, .why = text::one_line(error.what())};
    }
  }
  if (line.fault != Line::Fault::none) line.value = Json::parse(scan.outline, nullptr, false);
  on_line_(std::move(line));
}

}  // namespace paddock::json
