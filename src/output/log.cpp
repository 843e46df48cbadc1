#include "output/log.hpp"

#include <utility>

#include "output/plain_text.hpp"
#include "text/escape.hpp"
#include "text/utf8.hpp"

namespace paddock::output {
namespace {

using Cut = PlainText::Cut;

/// Room for the longest marker, and the line ends around it.
constexpr std::size_t marker_room = 128;

/// At most `size` bytes of the start, in whole lines if that costs little.
Cut end_of_head(const PlainText& plain, std::size_t size) {
  size = std::min(size, plain.text().size());
  const std::size_t line_end = std::string_view(plain.text()).substr(0, size).rfind('\n');
  const bool near = line_end != std::string_view::npos && line_end >= size / 2;
  return plain.cut_before(near ? line_end + 1 : size);
}

Cut start_of_tail(const PlainText& plain, std::size_t size) {
  if (size >= plain.text().size()) return {};
  const std::size_t place = plain.text().size() - size;
  const std::size_t line_end = plain.text().find('\n', place - 1);
  return plain.cut_after(line_end < place + size / 2 ? line_end + 1 : place);
}

std::string marker(const Excerpt& excerpt) {
  std::string line = "[... ";
  if (excerpt.dropped_bytes != 0) line += std::to_string(excerpt.dropped_bytes) + " bytes dropped";
  if (excerpt.dropped_bytes != 0 && excerpt.skipped) line += ", ";
  if (const auto& range = excerpt.skipped) {
    line += "bytes " + std::to_string(range->from) + "-" + std::to_string(range->to) + " skipped";
  }
  return line + " ...]\n";
}

}  // namespace

void Log::append(std::string_view bytes) {
  // It is copied only when the ring is about to lose it.
  if (cursor_ == 0 && opening_.empty() && ring_.end() + bytes.size() > capacity) {
    opening_ = ring_.from(0).substr(0, opening_size);
    opening_ += bytes.substr(0, opening_size - opening_.size());
  }
  if (ring_.end() + bytes.size() > capacity) announce_drop();
  ring_.append(bytes);
}

void Log::announce_drop() {
  if (before_first_drop) std::exchange(before_first_drop, nullptr)(ring_.from(0));
}

void Log::close() {
  closed_ = true;
  shrink();
}

Excerpt Log::read(const ReadOptions& options) {
  if (!options.offset) return consume(clamp_max_bytes(options.max_bytes));
  const Offset start = std::clamp(*options.offset, ring_.begin(), ring_.end());
  return excerpt_at(*options.offset, start, ring_.from(start), closed_, options.max_bytes);
}

Excerpt Log::consume(std::size_t max_bytes) {
  const Offset start = first_kept(cursor_);
  PlainText recent;
  Excerpt excerpt{.dropped_bytes = start - cursor_};
  excerpt.next_offset = start + recent.feed(ring_.from(start), closed_);

  PlainText opening;
  opening.feed(std::string_view(opening_).substr(0, static_cast<std::size_t>(start)), false);
  const bool has_opening = !opening.text().empty();
  if (!has_opening && recent.text().size() <= max_bytes) {
    excerpt.text = recent.text();
  } else {
    // A reply that is too small for the marker as well has it on top. The end of a log matters most.
    const std::size_t room = max_bytes >= 2 * marker_room ? max_bytes - marker_room : max_bytes;
    const PlainText& source = has_opening ? opening : recent;
    const Cut head = end_of_head(source, room / 3);
    const Cut tail = start_of_tail(recent, room - head.text);
    if (has_opening) excerpt.dropped_bytes -= head.raw;
    const ByteRange between{start + (has_opening ? 0 : head.raw), start + tail.raw};
    if (between.from < between.to) excerpt.skipped = skipped_.emplace_back(between);
    excerpt.text = source.text().substr(0, head.text);
    if (excerpt.skipped || excerpt.dropped_bytes != 0) {
      if (!excerpt.text.empty() && !excerpt.text.ends_with('\n')) excerpt.text += '\n';
      excerpt.text += marker(excerpt);
    }
    excerpt.text.append(recent.text(), tail.text);
  }
  cursor_ = excerpt.next_offset;
  std::string().swap(opening_);
  shrink();
  return excerpt;
}

Excerpt excerpt_at(Offset wanted, Offset start, std::string_view raw, bool has_ended, std::size_t max_bytes) {
  for (int left = 3; start > wanted && left > 0 && !raw.empty() && text::is_continuation(raw[0]);
       --left, ++start)
    raw.remove_prefix(1);
  PlainText plain;
  plain.feed(raw, has_ended);
  const Cut end = plain.cut_before(clamp_max_bytes(max_bytes));
  return {.text = plain.text().substr(0, end.text),
          .dropped_bytes = start - std::min(wanted, start),
          .next_offset = start + end.raw};
}

std::string Log::last_lines(std::size_t count) const {
  PlainText plain;
  plain.feed(ring_.from(first_kept(0)), closed_);
  const std::string_view text = plain.text();
  constexpr std::size_t room_for_a_line = 200;
  const std::size_t earliest = start_of_tail(plain, std::min(count * room_for_a_line, kept_when_read)).text;
  std::size_t start = text.size();
  for (; count > 0 && start > earliest; --count) start = start < 2 ? 0 : text.rfind('\n', start - 2) + 1;
  return std::string(text.substr(std::max(start, earliest)));
}

bool Log::has_more(Offset offset) const {
  return offset < ring_.begin() ||
         PlainText().feed(ring_.from(offset).substr(0, text::longest_escape), closed_) != 0;
}

bool Log::overflows(std::size_t max_bytes) const {
  if (cursor_ < ring_.begin()) return true;
  constexpr std::size_t most_text_per_byte = 4;  // As in `\xff`.
  const std::string_view unread = ring_.from(cursor_);
  if (unread.size() * most_text_per_byte <= clamp_max_bytes(max_bytes)) return false;
  PlainText plain;
  plain.feed(unread, closed_);
  return plain.text().size() > clamp_max_bytes(max_bytes);
}

Offset Log::first_kept(Offset offset) const {
  if (offset >= ring_.begin()) return offset;
  const std::string_view first = ring_.from(0).substr(0, 3);
  return ring_.begin() +
         static_cast<Offset>(std::ranges::find_if_not(first, text::is_continuation) - first.begin());
}

Offset Log::first_unread() const { return skipped_.empty() ? cursor_ : skipped_.front().from; }

void Log::shrink() {
  std::erase_if(skipped_, [&](const ByteRange& range) { return range.to <= ring_.begin(); });
  if (!closed_) return;
  const Offset first = std::min(first_unread(), ring_.end() - std::min<Offset>(ring_.end(), kept_when_read));
  if (first != 0) announce_drop();
  ring_.drop_before(first);
}

}  // namespace paddock::output
