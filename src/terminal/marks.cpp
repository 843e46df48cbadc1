#include "terminal/marks.hpp"

#include <utility>

#include "text/escape.hpp"
#include "text/strings.hpp"

namespace paddock::terminal {
namespace {

constexpr std::size_t longest_of_interest = 96;

/// `KIND;NUMBER;VALUE`, of which the end may be missing.
Mark parse_mark(std::string_view body) {
  const std::string_view fields = body.substr(std::min<std::size_t>(2, body.size()));
  const std::size_t separator = std::min(fields.find(';'), fields.size());
  return {static_cast<Mark::Kind>(body[0]),
          text::to_number<std::uint64_t>(fields.substr(0, separator)).value_or(0),
          fields.substr(std::min(separator + 1, fields.size()))};
}

}  // namespace

MarkScanner::MarkScanner(const std::string& nonce, Handlers handlers) : handlers_(std::move(handlers)) {
  change_nonce(nonce);
}

void MarkScanner::change_nonce(const std::string& nonce) { opening_ = "\x1b]7770;" + nonce + ";"; }

void MarkScanner::feed(std::string_view bytes) {
  const std::string joined = held_.empty() ? "" : std::exchange(held_, {}).append(bytes);
  if (!joined.empty()) bytes = joined;
  const auto pass = [&](std::size_t size) {
    if (size != 0) handlers_.on_piece(bytes.substr(0, size));
    bytes.remove_prefix(size);
  };
  for (auto at = bytes.find('\x1b'); at != std::string_view::npos; at = bytes.find('\x1b', at)) {
    const std::string_view start = bytes.substr(at, longest_of_interest);
    const auto size = text::escape_size(start);
    if (!size && start.size() < longest_of_interest) {
      held_ = start;
      return pass(at);
    }
    const std::string_view sequence = start.substr(0, size.value_or(1));
    if (sequence.starts_with(opening_) && sequence.size() > opening_.size() + 1) {
      pass(std::exchange(at, 0));
      bytes.remove_prefix(sequence.size());
      handlers_.on_mark(parse_mark(sequence.substr(opening_.size(), sequence.size() - opening_.size() - 1)));
    } else if (sequence.starts_with("\x1b[?") || sequence == "\033c") {
      pass(std::exchange(at, 0) + sequence.size());
    } else {
      at += sequence.size();
    }
  }
  pass(bytes.size());
}

void MarkScanner::finish() {
  if (!held_.empty()) handlers_.on_piece(std::exchange(held_, {}));
}

}  // namespace paddock::terminal
