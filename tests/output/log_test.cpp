// What is kept of a job's output, how it is read, and how it is searched.
#include "output/log.hpp"

#include <gtest/gtest.h>

#include "output/model.hpp"
#include "output/search.hpp"

namespace paddock::test {
namespace {

using output::Log;
using output::Search;

constexpr std::size_t kib = 1024;
constexpr std::size_t kept = 256 * kib;

std::string numbers(int last) {
  std::string lines;
  for (int number = 1; number <= last; ++number) lines += std::to_string(number) + "\n";
  return lines;
}

Log log_of(std::string_view bytes) {
  Log log;
  log.append(bytes);
  return log;
}

std::uint64_t oldest_kept(Log& log) { return log.read({.offset = 0}).dropped_bytes; }

TEST(Ring, HoldsTheNewestBytesAtTheirOffsets) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    model::Dice dice(seed);
    output::Ring ring(32);
    std::string all;
    std::size_t begin = 0;
    for (int step = 0; step < 100; ++step) {
      const std::string bytes = model::stream(dice, dice.below(dice.below(5) == 0 ? 80 : 10));
      ring.append(bytes);
      all += bytes;
      begin = std::max(begin, all.size() - std::min<std::size_t>(all.size(), 32));
      const std::size_t offset = dice.below(all.size() + 5);
      const std::size_t nearest = std::clamp(offset, begin, all.size());
      ASSERT_EQ(ring.from(offset), all.substr(nearest)) << "seed " << seed;
      if (dice.below(4) == 0) {
        ring.drop_before(offset);
        begin = nearest;
      }
      ASSERT_TRUE(ring.begin() == begin && ring.end() == all.size()) << "seed " << seed;
    }
  }
}

TEST(Logs, HoldBackAnUnfinishedCharacterUntilItsRestOrTheEnd) {
  Log log = log_of("a\xe2\x82");
  EXPECT_EQ(log.read({}).text, "a");
  EXPECT_FALSE(log.has_more(log.cursor()));
  log.append("\xac\xe2");
  EXPECT_EQ(log.read({}).text, "€");
  log.close();
  EXPECT_EQ(log.read({}).text, "\\xe2");
  EXPECT_TRUE(log.fully_read());
}

TEST(Logs, BoundTheCleanedTextAndNotTheRawBytes) {
  std::string progress;
  for (int step = 1; step <= 5000; ++step) progress += "\r\x1b[K" + std::to_string(step) + "/5000";
  const Excerpt excerpt = log_of(progress).read({.max_bytes = 50});
  EXPECT_EQ(excerpt.text, R"(1/5000\r[... 4998 redraws left out ...]\r5000/5000)");
  EXPECT_FALSE(excerpt.skipped);
  EXPECT_EQ(excerpt.next_offset, progress.size());
}

TEST(Logs, SkipWholeLinesFromTheMiddleWhichAnOffsetFetches) {
  const std::string all = numbers(20'000);
  Log log = log_of(all);
  log.close();
  const Excerpt excerpt = log.read({.max_bytes = 1000});
  ASSERT_TRUE(excerpt.skipped);
  const auto [from, to] = *excerpt.skipped;
  EXPECT_TRUE(all[from - 1] == '\n' && all[to - 1] == '\n');
  EXPECT_GT(excerpt.text.size(), 800U);
  EXPECT_EQ(log.read({}).text, "");
  EXPECT_FALSE(log.fully_read());
  EXPECT_EQ(log.read({.offset = from, .max_bytes = to - from}).text, all.substr(from, to - from));
}

TEST(Logs, ClampTheSizeOfAReply) {
  EXPECT_EQ(log_of("😀😀").read({.offset = 0, .max_bytes = 0}).text, "😀");
  EXPECT_EQ(log_of(std::string(kept, '\0')).read({.offset = 0, .max_bytes = 4 * kept}).text.size(), kept);
}

TEST(Logs, AnswerAnOffsetPastTheEndWithTheEnd) {
  const Excerpt excerpt = log_of("abc").read({.offset = UINT64_MAX});
  EXPECT_EQ(excerpt.text, "");
  EXPECT_EQ(excerpt.next_offset, 3U);
}

TEST(Logs, ShowTheirDroppedStartInTheFirstReadAlone) {
  Log log = log_of(std::string(8 * kib, 'a'));
  log.append(std::string(2 * kept, 'b'));
  const Excerpt first = log.read({});
  EXPECT_EQ(first.text.find_first_not_of('a'), 4 * kib);
  EXPECT_EQ(first.dropped_bytes, kept + 4 * kib);
  log.append(std::string(kept + 5, 'c'));
  const Excerpt second = log.read({.max_bytes = kept});
  EXPECT_EQ(second.dropped_bytes, 5U);
  EXPECT_TRUE(second.text == std::string(kept, 'c'));
  EXPECT_EQ(log.read({}).dropped_bytes, 0U);
}

TEST(Logs, EndTheirDroppedStartWithAWholeLine) {
  const std::string text = log_of(numbers(100'000)).read({}).text;
  EXPECT_EQ(text.substr(0, text.find('[')), numbers(1040));
}

TEST(Logs, CountHalfADroppedCharacterAsDropped) {
  const Excerpt excerpt = log_of("€" + std::string(kept - 2, 'x')).read({.offset = 0, .max_bytes = 4});
  EXPECT_EQ(excerpt.text, "xxxx");
  EXPECT_EQ(excerpt.dropped_bytes, 3U);
}

TEST(Logs, KeepWhatIsUnreadAndTheNewestOnceClosed) {
  Log log = log_of(std::string(100 * kib, 'a'));
  log.read({.max_bytes = kept});
  log.append(std::string(100 * kib, 'b'));
  EXPECT_EQ(oldest_kept(log), 0U);
  log.close();
  EXPECT_EQ(oldest_kept(log), 100 * kib);
  log.read({.max_bytes = kept});
  EXPECT_EQ(oldest_kept(log), 184 * kib);
}

/// Follows a log with all of its bytes in hand, and checks that each read accounts for what it passes.
class Ledger {
 public:
  explicit Ledger(std::string_view raw) : raw_(raw) {}

  [[nodiscard]] std::size_t written() const { return end_; }
  [[nodiscard]] std::size_t cursor() const { return cursor_; }

  void append(std::size_t size) {
    const std::string_view bytes = raw_.substr(end_, size);
    log_.append(bytes);
    end_ += bytes.size();
    begin_ = end_ - std::min(end_, kept);
  }

  void close() {
    log_.close();
    closed_ = true;
    forget();
  }

  void read(std::size_t max_bytes) {
    const Excerpt got = log_.read({.max_bytes = max_bytes});
    const std::size_t start = first_kept(cursor_);
    ASSERT_LE(got.dropped_bytes, start - cursor_);
    const std::size_t opening = start - cursor_ - got.dropped_bytes;
    ASSERT_LE(opening, cursor_ == 0 ? 4 * kib : 0);
    ASSERT_LE(end_ - got.next_offset, closed_ ? 0 : longest_part);

    const ByteRange skipped = got.skipped.value_or(ByteRange{start, start});
    ASSERT_TRUE(start <= skipped.from && skipped.from <= skipped.to && skipped.to <= got.next_offset);
    const std::string head = text(0, opening) + text(start, skipped.from);
    const std::string tail = text(skipped.to, got.next_offset);
    ASSERT_LE(head.size() + tail.size(), max_bytes);
    ASSERT_GE(got.text.size(), head.size() + tail.size());
    ASSERT_TRUE(got.text.starts_with(head) && got.text.ends_with(tail));
    if (max_bytes >= 256) {
      ASSERT_LE(got.text.size(), max_bytes);
    }
    check_marker(got, got.text.substr(head.size(), got.text.size() - head.size() - tail.size()));

    if (got.skipped) unread_.push_back(skipped);
    cursor_ = got.next_offset;
    forget();
  }

  /// `offset` is the start, or an earlier `next_offset`, and is moved on.
  void follow(std::size_t& offset, std::size_t max_bytes) {
    const Excerpt got = log_.read({.offset = offset, .max_bytes = max_bytes});
    const std::size_t start = first_kept(offset);
    ASSERT_EQ(got.dropped_bytes, start - offset);
    ASSERT_FALSE(got.skipped);
    ASSERT_TRUE(got.text == text(start, got.next_offset));
    ASSERT_LE(got.text.size(), max_bytes);
    ASSERT_TRUE(got.text.size() + 4 > max_bytes || end_ - got.next_offset <= longest_part);
    offset = got.next_offset;
  }

 private:
  static constexpr std::size_t longest_part = 12;

  static void check_marker(const Excerpt& got, const std::string& marker) {
    std::string words = got.dropped_bytes == 0 ? "" : std::to_string(got.dropped_bytes) + " bytes dropped";
    if (got.skipped) {
      words += (words.empty() ? "bytes " : ", bytes ") + std::to_string(got.skipped->from) + "-" +
               std::to_string(got.skipped->to) + " skipped";
    }
    const std::string line = "[... " + words + " ...]\n";
    ASSERT_TRUE(marker == line || marker == "\n" + line || (marker.empty() && !got.skipped)) << marker;
  }

  [[nodiscard]] std::string text(std::size_t from, std::size_t to) const {
    return model::spell(raw_.substr(from, to - from));
  }

  [[nodiscard]] std::size_t first_kept(std::size_t offset) const {
    if (offset >= begin_) return offset;
    for (offset = begin_; (static_cast<unsigned char>(raw_[offset]) & 0xC0) == 0x80;) ++offset;
    return offset;
  }

  void forget() {
    if (!closed_) return;
    std::size_t needed = std::min(cursor_, end_ - std::min(end_, 16 * kib));
    for (const ByteRange& range : unread_) {
      if (range.to > begin_) needed = std::min<std::size_t>(needed, range.from);
    }
    begin_ = std::max(begin_, needed);
  }

  Log log_;
  std::string_view raw_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t cursor_ = 0;
  std::vector<ByteRange> unread_;
  bool closed_ = false;
};

TEST(Logs, PassEachByteOnceAsDeliveredSkippedOrDropped) {
  model::Dice source(0);
  const std::string raw = model::stream(source, 3 * kept);
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    model::Dice dice(seed);
    const std::vector<std::size_t> chunks{
        1, 2, 3, 17, 300, 5000, dice.among<std::size_t>({1, 40 * kib, kept + 1})};
    const std::vector<std::size_t> replies{4, 5, 100, 256, 1000, 16 * kib, seed % 10 == 0 ? kept : 257};
    Ledger ledger(raw);
    std::size_t follower = 0;
    for (int step = 0; step < 50 && !HasFailure(); ++step) {
      if (step == 44) {
        // The model knows whole sequences only.
        ledger.append(std::min(raw.find('\n', ledger.written()), raw.size()) - ledger.written());
        ledger.close();
      }
      const std::size_t action = dice.below(4);
      if (action == 0) ledger.read(dice.among(replies));
      if (action == 1) ledger.follow(follower, dice.among(replies));
      if (action > 1 && step < 44) ledger.append(dice.among(chunks));
    }
    ASSERT_FALSE(HasFailure());
    ledger.read(1000);
    ASSERT_EQ(ledger.cursor(), ledger.written());
  }
}

TEST(Searches, LookAtUnreadTextOrFromTheirOffset) {
  Log log = log_of("ready\n");
  EXPECT_EQ(Search(log, {.until = {"absent", "ready"}}).check(), WaitEnd::matched);
  log.read({});
  EXPECT_FALSE(Search(log, {.until = {"ready"}}).check());
  EXPECT_EQ(Search(log, {.until = {"ready"}, .offset = 0}).check(), WaitEnd::matched);
}

TEST(Searches, MatchLiteralStringsInTheCleanedText) {
  const Log log = log_of("\x1b]0;hidden\a\x1b[32mlisten\x1b[0ming\r\non a.b");
  EXPECT_EQ(Search(log, {.until = {"listening\non a.b"}}).check(), WaitEnd::matched);
  EXPECT_FALSE(Search(log, {.until = {"hidden", "32m", "l.sten", "LISTEN"}}).check());
}

TEST(Searches, RememberAMatchThatHasSinceBeenDropped) {
  Log log = log_of("ready");
  Search search(log, {.until = {"ready"}});
  EXPECT_EQ(search.check(), WaitEnd::matched);
  log.append(std::string(2 * kept, 'x'));
  EXPECT_EQ(search.check(), WaitEnd::matched);
}

TEST(Searches, WakeAFollowerOnlyWhenAReadWouldGetSomewhere) {
  Log log = log_of("old");
  Search search(log, {.until_output = true, .offset = 3});
  log.append("\xe2\x82");
  EXPECT_FALSE(search.check());
  log.append("\xac");
  EXPECT_EQ(search.check(), WaitEnd::output);
}

TEST(Searches, MatchAsSoonAsTheTextIsThereForAnyChunking) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    model::Dice dice(seed);
    const std::string before = model::stream(dice, dice.below(100));
    const std::string phrase = "<" + model::stream(dice, dice.below(30)) + ">";
    const std::string raw = before + phrase + model::stream(dice, 20);
    Log log;
    Search search(log, {.until = {"no", model::clean(phrase)}});
    for (std::size_t written = 0; written < raw.size();) {
      const std::string chunk = raw.substr(written, 1 + dice.below(9));
      log.append(chunk);
      written += chunk.size();
      ASSERT_EQ(search.check().has_value(), written >= before.size() + phrase.size()) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace paddock::test
