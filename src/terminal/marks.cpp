#include "terminal/marks.hpp"

#include <utility>

#include "text/escape.hpp"

namespace paddock::terminal {
namespace {

constexpr std::size_t longest_of_interest = 96;

}  // namespace

MarkScanner::MarkScanner(const std::string& nonce, Handlers handlers)
    : opening_("\x1b]7770;" + nonce + ";"), handlers_(std::move(handlers)) {}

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
      const std::string_view body = sequence.substr(opening_.size(), sequence.size() - opening_.size() - 1);
      handlers_.on_mark(
          {static_cast<Mark::Kind>(body[0]), body.substr(std::min<std::size_t>(2, body.size()))});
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
