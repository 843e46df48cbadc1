#include "terminal/views.hpp"

#include <utility>

#include "output/backlog.hpp"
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

void keep_last(std::string& text, std::size_t size) {
  text.erase(0, text.size() - std::min(size, text.size()));
}

}  // namespace

Excerpt excerpt_of(std::string_view text, const ReadOptions& options) {
  if (!options.search.empty() || options.tail) return output::Backlog{{0, std::string(text)}}.read(options);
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

std::optional<std::string> matched_line(std::string_view text, const ReadOptions& options) {
  const output::Phrases wanted(options.until);
  std::optional<std::string> line;
  for (auto match = wanted.find_in(text); match && (!line || options.fresh); match = wanted.find_in(text)) {
    const std::string_view to_its_end = text.substr(0, text.find('\n', match->at));
    line = text::one_line(to_its_end.substr(to_its_end.rfind('\n') + 1), 1000);
    text.remove_prefix(std::min(to_its_end.size() + 1, text.size()));
    if (text.empty()) break;
  }
  return line;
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
      until_output_(options.until_output),
      start_(log.start_of_wait(options)),
      next_(start_),
      progress_{std::move(echoes)} {
  std::vector<std::string> plain;
  std::vector<std::string> echoed;
  for (const std::string& wanted : options.until) {
    const auto holds_it = [&](const Echo& echo) { return text::contains(echo.line, text::trim(wanted)); };
    (std::ranges::any_of(progress_.echoes, holds_it) ? echoed : plain).push_back(wanted);
  }
  plain_ = output::Phrases(std::move(plain));
  echoed_ = output::Phrases(std::move(echoed));
}

bool EchoProofSearch::finds_in(std::string_view text, Progress& progress) const {
  constexpr std::size_t longest_line = std::size_t{64} << 10;
  if (!plain_.empty()) {
    if (plain_.find_in(progress.tail.append(text))) return true;
    keep_last(progress.tail, plain_.longest());
  }
  if (echoed_.empty()) return false;
  std::string_view rest = progress.line.append(text);
  for (auto end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
    const std::string_view line = rest.substr(0, end + 1);
    if (!take_echo(line, progress.echoes) && echoed_.find_in(line)) return true;
    rest.remove_prefix(line.size());
  }
  keep_last(progress.line, std::min(rest.size(), longest_line));
  // An unfinished line may yet turn out to be the echo.
  return progress.echoes.empty() && echoed_.find_in(progress.line);
}

std::optional<WaitEnd> EchoProofSearch::check(std::string_view pending) {
  const std::string_view logged = log_.ring().from(std::exchange(next_, log_.ring().end()));
  matched_ = matched_ || finds_in(logged, progress_);
  if (Progress trial = progress_; matched_ || finds_in(pending, trial)) return WaitEnd::matched;
  if (until_output_ && (log_.has_more(start_) || !pending.empty())) return WaitEnd::output;
  return std::nullopt;
}

}  // namespace paddock::terminal
