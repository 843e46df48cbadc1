#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::output {

/// How much of a long line is shown on each side of a match.
inline constexpr std::size_t near_match = 256;

/// Strings to look for together. A search takes time in proportion to the text, however many or long they
/// are.
class Phrases {
 public:
  struct Match {
    std::size_t at = 0;
    std::size_t size = 0;
    bool operator==(const Match&) const = default;
  };

  explicit Phrases(std::vector<std::string> phrases = {});

  /// The one that is complete first. Of two that end together, the longer.
  [[nodiscard]] std::optional<Match> find_in(std::string_view text) const;
  [[nodiscard]] bool empty() const { return phrases_.empty(); }
  [[nodiscard]] std::size_t longest() const { return longest_; }

 private:
  using Index = std::uint32_t;
  /// A state of the Aho-Corasick automaton: a prefix of some phrase. The root is 0, which also means none.
  struct Prefix {
    Index first_child = 0;
    Index next_sibling = 0;
    Index fallback = 0;    ///< Its longest proper suffix that is a prefix too.
    Index match_size = 0;  ///< Of the longest phrase that it ends with.
    char last = 0;
  };

  void build_automaton();
  [[nodiscard]] Index child(Index parent, char byte) const;
  [[nodiscard]] Index advance(Index from, char byte) const;

  std::vector<std::string> phrases_;
  std::size_t longest_ = 0;
  std::vector<Prefix> prefixes_;  ///< Empty for a few short phrases, where plain searches are quicker.
};

}  // namespace paddock::output
