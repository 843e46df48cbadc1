#include "output/search.hpp"

#include "text/utf8.hpp"

namespace paddock::output {

Search::Search(const Log& log, const ReadOptions& options)
    : log_(log),
      wanted_(options.until),
      until_output_(options.until_output),
      start_(log.start_of_wait(options)),
      next_(start_) {}

void Search::look_further() {
  next_ = std::max(next_, log_.ring().begin());
  next_ += recent_.feed(log_.ring().from(next_), log_.closed());
  const std::string_view seen = recent_.text();
  const auto match = wanted_.find_in(seen);
  if (!match) {
    line_complete_ = line_.has_value();  // It was one of many redraws.
    return recent_.keep_last(wanted_.longest() + near_match);
  }
  const std::size_t first = match->at;
  const std::size_t last = first + std::max<std::size_t>(match->size, 1) - 1;
  const std::size_t line_start = first == 0 ? 0 : seen.rfind('\n', first - 1) + 1;
  std::size_t from = std::max(line_start, first - std::min(first, near_match));
  std::size_t to = std::min({seen.find('\n', last), last + near_match, seen.size()});
  while (from < first && text::is_continuation(seen[from])) ++from;
  while (to < seen.size() && text::is_continuation(seen[to])) ++to;
  line_ = seen.substr(from, to - from);
  line_complete_ = to < seen.size();
  recent_.keep_last(line_complete_ ? 0 : seen.size() - from);
}

std::optional<WaitEnd> Search::check() {
  if (!line_complete_ && !wanted_.empty()) look_further();
  if (line_) return WaitEnd::matched;
  if (until_output_ && log_.has_more(start_)) return WaitEnd::output;
  return std::nullopt;
}

}  // namespace paddock::output
