// The text cleaner, and the log that is read through it.
#include "fuzz/fuzz.hpp"
#include "output/log.hpp"
#include "output/model.hpp"
#include "output/plain_text.hpp"
#include "text/escape.hpp"

namespace paddock::fuzz {
namespace {

using output::Log;
using output::PlainText;

void require_clean(std::string_view text) {
  require(test::model::valid_utf8(text), "text is valid UTF-8");
  require(text.find_first_of(std::string_view("\0\r\x1b", 3)) == std::string_view::npos,
          "text has no NUL, CR or ESC");
}

std::string cleaned(std::string_view raw, bool ended) {
  PlainText plain;
  plain.feed(raw, ended);
  return plain.text();
}

/// Now and then long enough to pass the limit on a sequence.
std::string some_output(Dice& dice) {
  std::string raw = dice.ConsumeRandomLengthString(100);
  if (dice.below(32) == 31) raw.append(text::longest_escape - dice.below(100), '1');
  return raw + dice.ConsumeRandomLengthString(100);
}

void clean(Dice& dice) {
  const std::size_t chunk = 1 + dice.below(16);
  const std::string raw = some_output(dice);
  PlainText whole;
  require(whole.feed(raw, true) == raw.size(), "at the end all is taken");
  require_clean(whole.text());
  require(cleaned(whole.text(), false) == whole.text(), "clean text stays as it is");

  PlainText pieces;
  std::string waiting;
  in_chunks(raw, chunk + raw.size() / 64, [&](std::string_view bytes) {
    waiting += bytes;
    waiting.erase(0, pieces.feed(waiting, false));
    require(waiting.size() < text::longest_escape, "little is held back");
  });
  pieces.feed(waiting, true);
  require(pieces.text() == whole.text(), "chunking alters nothing");

  const std::size_t place = dice.below(whole.text().size() + 1);
  const auto before = whole.cut_before(place);
  const auto after = whole.cut_after(place);
  require(before.text <= place && place <= after.text, "cuts are in order");
  // Reading on from within such a line brings back some of what it has left out.
  if (whole.text().find(" redraws left out ") != std::string::npos) return;
  require(after.text - before.text <= 4, "cuts are near");
  for (const auto cut : {before, after}) {
    const std::string_view rest = std::string_view(raw).substr(cut.raw);
    // A carriage return is spelt out only after some text.
    require((rest.starts_with('\r') ? "\\r" : "") + cleaned(rest, true) == whole.text().substr(cut.text),
            "reading on from a cut gives the rest of the text");
  }
}

void check_read(Log& log, std::string_view all, const ReadOptions& options) {
  const output::Offset cursor = log.cursor();
  const output::Offset from = std::min<output::Offset>(options.offset.value_or(cursor), all.size());
  const bool has_more = log.has_more(from);
  const Excerpt excerpt = log.read(options);
  require_clean(excerpt.text);
  require(from + excerpt.dropped_bytes <= excerpt.next_offset && excerpt.next_offset <= all.size(),
          "offsets stay in order");
  require(has_more == (excerpt.next_offset > from), "a read gets on just when there is more");
  require(log.cursor() == (options.offset ? cursor : excerpt.next_offset),
          "only reading at the cursor moves it");

  const bool is_whole = !options.offset && !excerpt.skipped && excerpt.dropped_bytes == 0;
  constexpr std::size_t marker_room = 128;  // A reply too small to hold the marker has it on top.
  const bool marker_on_top = !options.offset && !is_whole && options.max_bytes < 2 * marker_room;
  require(
      excerpt.text.size() <= output::clamp_max_bytes(options.max_bytes) + (marker_on_top ? marker_room : 0),
      "max_bytes bounds the text");
  if (const auto& skipped = excerpt.skipped) {
    require(from <= skipped->from && skipped->from < skipped->to && skipped->to <= excerpt.next_offset,
            "what is skipped lies within the read");
    require(log.ring().begin() <= skipped->from, "what is skipped can be fetched");
  }
  if (is_whole && all.size() <= Log::capacity) {
    require(excerpt.text == cleaned(all.substr(from), log.closed()), "a read that skips nothing has it all");
  }
}

void read_log(Dice& dice) {
  Log log;
  std::string all;
  for (int step = 0; step < 16 && !dice.used_up(); ++step) {
    const std::size_t choice = dice.below(8);
    if (choice >= 4 && !log.closed()) {
      std::string raw = some_output(dice);
      // One long sequence for each 4 KiB fills the log without making it slow to clean.
      const bool floods = all.size() < Log::capacity && dice.below(64) == 63;
      for (const std::string more = raw + "\x1b]" + std::string(4000, '.') + '\a';
           floods && raw.size() < Log::capacity;)
        raw += more;
      log.append(raw);
      all += raw;
    } else if (choice == 3) {
      log.close();
    } else {
      ReadOptions options;
      options.max_bytes = dice.below(1000);
      if (choice == 2) options.offset = dice.below(all.size() + 2);
      check_read(log, all, options);
    }
    const std::string_view kept = log.ring().from(0);
    require(log.ring().end() == all.size() && all.ends_with(kept), "the log holds the end of the output");
    require(kept.size() <= Log::capacity, "the log is bounded");
    require(kept.size() >= std::min(all.size(), log.closed() ? Log::kept_when_read : Log::capacity),
            "the newest output is kept");
  }
}

}  // namespace
}  // namespace paddock::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  paddock::fuzz::Dice dice(data, size);
  dice.ConsumeBool() ? paddock::fuzz::clean(dice) : paddock::fuzz::read_log(dice);
  return 0;
}
