#include "output/search.hpp"

#include "text/strings.hpp"

namespace paddock::output {

Search::Search(const Log& log, const ReadOptions& options)
    : log_(log),
      wanted_(options.until),
      until_output_(options.until_output),
      start_(options.offset.value_or(log.cursor())),
      next_(start_) {}

std::optional<WaitEnd> Search::check() {
  if (!matched_ && !wanted_.empty()) {
    next_ = std::max(next_, log_.ring().begin());
    next_ += recent_.feed(log_.ring().from(next_), log_.closed());
    matched_ = std::ranges::any_of(
        wanted_, [&](const auto& string) { return text::contains(recent_.text(), string); });
    recent_.keep_last(std::ranges::max_element(wanted_, {}, &std::string::size)->size());
  }
  if (matched_) return WaitEnd::matched;
  if (until_output_ && log_.has_more(start_)) return WaitEnd::output;
  return std::nullopt;
}

}  // namespace paddock::output
