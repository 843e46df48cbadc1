#include "output/phrases.hpp"

#include <gtest/gtest.h>

#include <random>

namespace paddock::output {
namespace {

std::optional<Phrases::Match> first_to_end(std::string_view text, const std::vector<std::string>& phrases) {
  for (std::size_t end = 1; end <= text.size(); ++end) {
    std::size_t longest = 0;
    for (const std::string& phrase : phrases) {
      if (text.substr(0, end).ends_with(phrase)) longest = std::max(longest, phrase.size());
    }
    if (longest != 0) return Phrases::Match{end - longest, longest};
  }
  return std::nullopt;
}

TEST(Phrases, AreFoundAsByTryingEachEverywhere) {
  std::mt19937 chance(1);
  const auto word = [&](std::size_t size) {
    std::string letters(size, 'a');
    for (char& letter : letters) letter = "aab\xff"[chance() % 4];
    return letters;
  };
  int found = 0;
  constexpr int rounds = 1000;
  for (int round = 0; round < rounds; ++round) {
    std::vector<std::string> phrases(1 + chance() % 30);
    for (std::string& phrase : phrases) phrase = word(5 + chance() % 12);
    const std::string text = word(chance() % 100);
    const auto expected = first_to_end(text, phrases);
    ASSERT_EQ(Phrases(phrases).find_in(text), expected) << "round " << round;
    found += expected ? 1 : 0;
  }
  EXPECT_GT(found, rounds / 4);
  EXPECT_LT(found, rounds * 3 / 4);
}

TEST(Phrases, AnEmptyOneIsFoundAtOnceAndNoneNever) {
  EXPECT_EQ(Phrases({std::string(500, 'x'), ""}).find_in("text"), Phrases::Match());
  EXPECT_EQ(Phrases().find_in("text"), std::nullopt);
}

}  // namespace
}  // namespace paddock::output
