#include "output/phrases.hpp"

#include <algorithm>

namespace paddock::output {

Phrases::Phrases(std::vector<std::string> phrases) : phrases_(std::move(phrases)) {
  constexpr std::size_t most_for_plain_searches = 128;
  std::ranges::sort(phrases_, std::greater(), &std::string::size);
  if (phrases_.empty()) return;
  longest_ = phrases_.front().size();
  if (phrases_.back().empty()) phrases_ = {""};  // It is found at once.
  std::size_t total = 0;
  for (const std::string& phrase : phrases_) total += phrase.size();
  if (total > most_for_plain_searches) build_automaton();
}

void Phrases::build_automaton() {
  prefixes_.emplace_back();
  for (const std::string& phrase : phrases_) {
    Index prefix = 0;
    for (const char byte : phrase) {
      if (child(prefix, byte) == 0) {
        prefixes_.push_back({.next_sibling = prefixes_[prefix].first_child, .last = byte});
        prefixes_[prefix].first_child = static_cast<Index>(prefixes_.size() - 1);
      }
      prefix = child(prefix, byte);
    }
    prefixes_[prefix].match_size = static_cast<Index>(phrase.size());
  }
  // Shorter prefixes first, since a fallback is shorter than its owner.
  std::vector<Index> queue{0};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const Prefix& parent = prefixes_[queue[next]];
    for (Index index = parent.first_child; index != 0; index = prefixes_[index].next_sibling) {
      Prefix& prefix = prefixes_[index];
      if (next != 0) prefix.fallback = advance(parent.fallback, prefix.last);
      if (prefix.match_size == 0) prefix.match_size = prefixes_[prefix.fallback].match_size;
      queue.push_back(index);
    }
  }
}

Phrases::Index Phrases::child(Index parent, char byte) const {
  Index index = prefixes_[parent].first_child;
  while (index != 0 && prefixes_[index].last != byte) index = prefixes_[index].next_sibling;
  return index;
}

Phrases::Index Phrases::advance(Index from, char byte) const {
  for (;; from = prefixes_[from].fallback) {
    if (const Index next = child(from, byte); next != 0 || from == 0) return next;
  }
}

std::optional<Phrases::Match> Phrases::find_in(std::string_view text) const {
  if (prefixes_.empty()) {
    std::optional<Match> first;
    for (const std::string& phrase : phrases_) {
      const std::size_t at = text.find(phrase);
      if (at != std::string_view::npos && (!first || at + phrase.size() < first->at + first->size))
        first = {at, phrase.size()};
    }
    return first;
  }
  Index prefix = 0;
  for (std::size_t end = 1; end <= text.size(); ++end) {
    prefix = advance(prefix, text[end - 1]);
    if (const std::size_t size = prefixes_[prefix].match_size) return Match{end - size, size};
  }
  return std::nullopt;
}

}  // namespace paddock::output
