#include "terminal/views.hpp"

#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::terminal {
namespace {

/// A line editor redraws a long line as it wraps, which leaves only its last piece.
bool is_echo(std::string_view line, std::string_view sent) {
  constexpr std::size_t may_wrap = 40;
  line = text::trim(line);
  return text::contains(line, sent) || (sent.size() > may_wrap && !line.empty() && sent.ends_with(line));
}

bool take_echo(std::string_view line, Echoes& echoes) {
  if (echoes.empty() || !is_echo(line, echoes.front().line)) return false;
  echoes.erase(echoes.begin());
  return true;
}

/// Moves those that an echo holds into `echoed`.
ReadOptions without_echoed(ReadOptions options, const Echoes& echoes, std::vector<std::string>& echoed) {
  std::erase_if(options.until, [&](const std::string& wanted) {
    const bool at_risk = std::ranges::any_of(
        echoes, [&](const Echo& echo) { return text::contains(echo.line, text::trim(wanted)); });
    if (at_risk) echoed.push_back(wanted);
    return at_risk;
  });
  return options;
}

}  // namespace

Excerpt excerpt_of(std::string_view text, const ReadOptions& options) {
  const std::size_t size = output::clamp_max_bytes(options.max_bytes);
  auto from = static_cast<std::size_t>(std::min<std::uint64_t>(
      options.offset.value_or(text.size() - std::min(size, text.size())), text.size()));
  if (const auto line_end = text.find('\n', from); !options.offset && from != 0 && line_end < from + size / 2)
    from = line_end + 1;
  while (from < text.size() && text::is_continuation(text[from])) ++from;
  std::size_t to = std::min(from + size, text.size());
  while (to < text.size() && text::is_continuation(text[to])) --to;
  Excerpt excerpt{.text = std::string(text.substr(from, to - from)), .next_offset = to};
  if (!options.offset && from != 0) excerpt.skipped = {0, from};
  return excerpt;
}

void settle_echoes(std::string& text, Echoes& echoes) {
  for (std::size_t at = 0; at < text.size() && !echoes.empty();) {
    const std::size_t size = std::min(text.find('\n', at), text.size() - 1) + 1 - at;
    const std::string_view line = text::trim(std::string_view(text).substr(at, size));
    const bool left_out = echoes.front().to_be_left_out && line == echoes.front().line;
    // An echo comes before anything else, so after any other line it will never come.
    if (!take_echo(line, echoes) && echoes.size() == 1 && !line.empty()) echoes.clear();
    if (left_out) {
      text.erase(at, size);
    } else {
      at += size;
    }
  }
}

EchoProofSearch::EchoProofSearch(const output::Log& log, const ReadOptions& options, Echoes echoes)
    : log_(log),
      echoes_(std::move(echoes)),
      others_(log, without_echoed(options, echoes_, echoed_)),
      next_(options.offset.value_or(log.cursor())) {}

std::optional<WaitEnd> EchoProofSearch::check() {
  constexpr std::size_t longest_line = std::size_t{64} << 10;
  if (!matched_ && !echoed_.empty()) {
    next_ = std::max(next_, log_.ring().begin());
    next_ += line_.feed(log_.ring().from(next_), log_.closed());
    const auto has_wanted = [&](std::string_view line) {
      return std::ranges::any_of(echoed_, [&](const auto& wanted) { return text::contains(line, wanted); });
    };
    std::string_view rest = line_.text();
    for (auto end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      const std::string_view line = rest.substr(0, end + 1);
      if (!take_echo(line, echoes_) && has_wanted(line)) matched_ = true;
      rest.remove_prefix(line.size());
    }
    // An unfinished line may yet turn out to be the echo.
    if (echoes_.empty() && has_wanted(rest)) matched_ = true;
    line_.keep_last(std::min(rest.size(), longest_line));
  }
  return matched_ ? WaitEnd::matched : others_.check();
}

}  // namespace paddock::terminal
