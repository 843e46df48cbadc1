// From bytes to text: UTF-8, escape sequences, the cleaner, and quantities.
#include <gtest/gtest.h>

#include "output/model.hpp"
#include "output/plain_text.hpp"
#include "text/escape.hpp"
#include "text/quantity.hpp"
#include "text/utf8.hpp"

namespace paddock::test {
namespace {

using namespace std::literals;
using output::PlainText;
using Kind = text::Decoded::Kind;

std::string cleaned(std::string_view raw) {
  PlainText plain;
  EXPECT_EQ(plain.feed(raw, true), raw.size());
  return plain.text();
}

std::string cleaned_in_chunks(std::string_view raw, model::Dice& dice) {
  PlainText plain;
  std::size_t taken = 0;
  for (std::size_t arrived = 0; arrived < raw.size(); arrived += 1 + dice.below(7)) {
    taken += plain.feed(raw.substr(taken, arrived - taken), false);
  }
  plain.feed(raw.substr(taken), true);
  return plain.text();
}

/// Bytes that matter to a decoder, in any order.
std::string noise(model::Dice& dice, std::size_t size) {
  constexpr auto alphabet =
      "\x1b\x1b[]P\\\a\x18;1m(a\r\n\0\x7f\x80\x9b\xa0\xbf\xc2\xe0\xe2\xed\xf0\xf4\xff"sv;
  std::string raw;
  while (raw.size() < size) raw += alphabet[dice.below(alphabet.size())];
  return raw;
}

TEST(Utf8, DecodesEveryScalarValueAndAwaitsTheRestOfEach) {
  for (std::uint32_t value = 0; value <= 0x10FFFF; value += value < 0x11000 ? 1 : 63) {
    const std::string bytes = model::encode(value);
    const text::Decoded decoded = text::decode(bytes + "x");
    if (value >= 0xD800 && value <= 0xDFFF) {
      ASSERT_EQ(decoded.kind, Kind::invalid) << value;
      continue;
    }
    ASSERT_TRUE(decoded.kind == Kind::character && decoded.code_point == value &&
                decoded.size == bytes.size())
        << value;
    for (std::size_t size = 1; size < bytes.size(); ++size) {
      ASSERT_EQ(text::decode(bytes.substr(0, size)).kind, Kind::unfinished) << value;
    }
  }
}

TEST(Utf8, AgreesWithTheModelOnEveryFirstTwoBytes) {
  for (unsigned pair = 0; pair <= 0xFFFF; ++pair) {
    const std::string bytes{static_cast<char>(pair >> 8), static_cast<char>(pair), '\x80', '\x80'};
    const text::Decoded decoded = text::decode(bytes);
    ASSERT_EQ(decoded.kind == Kind::character ? decoded.size : 0, model::character_size(bytes)) << pair;
  }
}

TEST(Utf8, DoesNotAwaitWhatCanNeverBeFinished) {
  for (const auto* bytes :
       {"\x80", "\xc0", "\xe0\x80", "\xed\xa0", "\xf0\x80", "\xf4\x90", "\xf5", "\xe2\x82x"}) {
    EXPECT_EQ(text::decode(bytes).kind, Kind::invalid) << testing::PrintToString(bytes);
    EXPECT_EQ(text::decode(bytes).size, 1U);
  }
}

TEST(OneLine, SpellsOutWhatCouldForgeALine) {
  EXPECT_EQ(text::one_line("größe 😀"), "größe 😀");
  EXPECT_EQ(text::one_line("a\nb\r\x1b[0m\0\x7f\xff"sv), R"(a\nb\x0d\x1b[0m\x00\x7f\xff)");
  EXPECT_EQ(text::one_line("\xe2\x82"), R"(\xe2\x82)");
  for (const std::uint32_t value : {0x85U, 0x9BU, 0x2028U, 0x2029U, 0x202EU, 0x2066U}) {
    EXPECT_EQ(text::one_line(model::encode(value)).size(), 4 * model::encode(value).size()) << value;
  }
}

TEST(OneLine, ShortensBetweenCharacters) {
  EXPECT_EQ(text::one_line("abcd", 4), "abcd");
  EXPECT_EQ(text::one_line("abcde", 4), "abcd…");
  EXPECT_EQ(text::one_line("€€€", 4), "€€…");
}

TEST(Escapes, AreMeasuredWholeAndAwaitedUntilThen) {
  for (const std::string sequence :
       {"\x1b[m", "\x1b[38;2;1;2;3m", "\x1b[?1049h", "\x1b[1 q", "\x1b(B", "\x1b=", "\x1b]0;größe\a",
        "\x1b]8;;x\x1b\\", "\x1bPq#0\x1b\\", "\x1b_G\x1b\\", "\x1b^x\x1b\\", "\x1bXx\x18"}) {
    SCOPED_TRACE(testing::PrintToString(sequence));
    EXPECT_EQ(text::escape_size(sequence + "text"), sequence.size());
    for (std::size_t size = 1; size < sequence.size(); ++size)
      EXPECT_FALSE(text::escape_size(sequence.substr(0, size)));
  }
}

TEST(Escapes, EndAtAByteThatCannotBelongToThem) {
  EXPECT_EQ(text::escape_size("\x1b\n"), 1U);
  EXPECT_EQ(text::escape_size("\x1b€"), 1U);
  EXPECT_EQ(text::escape_size("\x1b[12\n"), 4U);
  EXPECT_EQ(text::escape_size("\x1b]0;x\x1b[m"), 5U);
}

TEST(Escapes, AreAwaitedForFourKibibytes) {
  const std::string open = "\x1b]" + std::string(4093, 'x');
  EXPECT_FALSE(text::escape_size(open));
  EXPECT_EQ(text::escape_size(open + "\a"), 4096U);
  EXPECT_EQ(text::escape_size(open + "x"), 2U);
  EXPECT_EQ(text::escape_size(open + "x\a"), 2U);
}

TEST(Cleaner, FollowsEachRule) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {"a\0b\377c\n"sv, "a\\x00b\\xffc\n"},
      {"\x1b[1;31mred\x1b[0m \x1b]8;;url\alink\x1b]8;;\a", "red link"},
      {"one\r\ntwo\r\r\n\r\n", "one\ntwo\n\n"},
      {"kept\n\r10%\r\r100%\rdone\n", "kept\n10%\\r100%\\rdone\n"},
      {"a\rb\rc\rd\re\rf\rg\rh\ri\rj\rk\rl\nm\rn", "a\\r[... 10 redraws left out ...]\\rl\nm\\rn"},
      {"a\0\r\0\n\0"sv, "a\\x00\\r\\x00\n\\x00"},
      {"a\x1bXstray \x1b[1mb\a\x1b_one\ntwo\x1b\\", "astray b\aone\ntwo"},
      {"last\r\x1b[K\r", "last"},
      {"  tab\t bell\a back\b \x7f \n\n\n", "  tab\t bell\a back\b \x7f \n\n\n"},
      {"cut \xe2\x82", "cut \\xe2\\x82"},
      {"cut \x1b[3", "cut "},
      {"stray \x1b]error: it failed\n", "stray error: it failed\n"},
  };
  for (const auto& [raw, expected] : cases) EXPECT_EQ(cleaned(raw), expected);
}

TEST(Cleaner, LeavesWhatIsUnfinishedForTheNextCall) {
  for (const auto* rest : {"\xe2\x82", "\x1b", "\x1b[3", "\x1b]0;title\x1b"}) {
    PlainText plain;
    EXPECT_EQ(plain.feed("ab"s + rest, false), 2U);
    EXPECT_EQ(plain.text(), "ab");
  }
}

TEST(Cleaner, AgreesWithTheModelForAnyChunking) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    model::Dice dice(seed);
    const std::string raw =
        model::stream(dice, 200, {"\r", "\r", "\r\n", "\xe2\x82", "\x80", "\xed\xa0\x80"});
    ASSERT_EQ(cleaned_in_chunks(raw, dice), model::clean(raw)) << "seed " << seed;
  }
}

TEST(Cleaner, MakesNoiseIntoTheSameValidTextForAnyChunking) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    model::Dice dice(seed);
    const std::string raw = noise(dice, 60);
    const std::string whole = cleaned(raw);
    ASSERT_TRUE(model::valid_utf8(whole)) << "seed " << seed;
    ASSERT_EQ(whole.find_first_of("\x1b\r\0"sv), std::string::npos) << "seed " << seed;
    ASSERT_EQ(cleaned_in_chunks(raw, dice), whole) << "seed " << seed;
  }
}

TEST(Cleaner, CutsWhereTheRawRestGivesTheRestOfTheText) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    model::Dice dice(seed);
    const std::string raw = model::stream(dice, 120, {"\r", "\r\n"});
    PlainText plain;
    plain.feed(raw, true);
    for (std::size_t place = 0; place <= plain.text().size(); ++place) {
      const auto before = plain.cut_before(place);
      const auto after = plain.cut_after(place);
      ASSERT_TRUE(before.text <= place && place <= after.text && after.text - before.text <= 4)
          << "seed " << seed;
      for (const auto& cut : {before, after}) {
        // A carriage return is spelt out only after some text.
        const std::string rest = plain.text().substr(cut.text);
        ASSERT_EQ(model::clean(raw.substr(cut.raw)), rest.substr(rest.starts_with("\\r") ? 2 : 0))
            << "seed " << seed;
      }
    }
  }
}

TEST(Quantities, ParseDurations) {
  const std::vector<std::pair<const char*, Duration>> cases{
      {"500ms", 500ms}, {"1.5s", 1500ms}, {"2m", 2min}, {"1h", 1h},     {"1d", 24h},
      {"3", 3s},        {".5", 500ms},    {"0", 0s},    {"0.0001", 1ms}};
  for (const auto& [words, duration] : cases) EXPECT_EQ(text::parse_duration(words), duration) << words;
  for (const auto* words :
       {"", "s", ".", "-1", "1.2.3", "1e3", "0x10", "-inf", "1m30s", "5x", "99999999999999999999"}) {
    EXPECT_FALSE(text::parse_duration(words)) << words;
  }
}

TEST(Quantities, ParseSizes) {
  const std::vector<std::pair<const char*, std::uint64_t>> cases{
      {"100", 100},         {"100B", 100},        {"64KiB", 64 << 10}, {"512M", 512 << 20},
      {"512mb", 512 << 20}, {"1.5G", 3ULL << 29}, {"2T", 2ULL << 40}};
  for (const auto& [words, size] : cases) EXPECT_EQ(text::parse_size(words), size) << words;
  for (const auto* words : {"", "M", "B", "-1M", "1P", "1MM", "1MbB", "1KbiB", "99999999T"}) {
    EXPECT_FALSE(text::parse_size(words)) << words;
  }
}

TEST(Quantities, AreShownBriefly) {
  const std::vector<std::pair<Duration, const char*>> cases{{999ms, "999ms"},   {1s, "1.0s"},
                                                            {59999ms, "59.9s"}, {187s, "3m07s"},
                                                            {3599s, "59m59s"},  {125min, "2h05m"}};
  for (const auto& [duration, words] : cases) EXPECT_EQ(text::show_duration(duration), words);
  EXPECT_EQ(text::show_size(512 << 10), "512K");
  EXPECT_EQ(text::show_size(1 << 20), "1.0M");
  EXPECT_EQ(text::show_size(3ULL << 29), "1.5G");
}

}  // namespace
}  // namespace paddock::test
