#include "output/backlog.hpp"

#include <deque>

#include "output/log.hpp"
#include "output/phrases.hpp"
#include "output/plain_text.hpp"
#include "text/utf8.hpp"

namespace paddock::output {
namespace {

constexpr std::size_t piece_size = std::size_t{1} << 20;

/// Gathers the lines that a read wants, within its size.
class LinePicker {
 public:
  explicit LinePicker(const ReadOptions& options)
      : wanted_(options.search), tail_(options.tail), room_(clamp_max_bytes(options.max_bytes)) {}

  /// `line` is a part of the text of `plain`, whose raw bytes begin at `base`.
  void offer(std::string_view line, const PlainText& plain, Offset base) {
    if (wanted_.empty()) {
      found_ = std::min<std::uint64_t>(found_ + 1, *tail_);
      return add({base, std::string(line)});
    }
    const auto match = wanted_.find_in(line);
    if (!match) return;
    ++found_;
    if (first_left_out_) return;
    const auto start = static_cast<std::size_t>(line.data() - plain.text().data());
    const auto from = plain.cut_before(start + match->at - std::min(match->at, near_match));
    const auto to = plain.cut_before(start + std::min(line.size(), match->at + match->size + near_match));
    const std::string_view shown = std::string_view(plain.text()).substr(from.text, to.text - from.text);
    const Offset at = base + from.raw;
    add({at, std::to_string(at) + ": " + std::string(shown) + (shown.ends_with('\n') ? "" : "\n")});
  }

  [[nodiscard]] std::size_t overlap() const { return std::max<std::size_t>(wanted_.longest(), 1) - 1; }

  void finish(Excerpt& excerpt) const {
    for (const Piece& line : lines_) excerpt.text += line.bytes;
    excerpt.next_offset = first_left_out_.value_or(excerpt.next_offset);
    if (!wanted_.empty() || lines_.size() < found_) excerpt.matches = {found_, lines_.size()};
  }

 private:
  void add(Piece line) {
    if (!tail_ && size_ + line.bytes.size() > room_) {
      first_left_out_ = line.at;
      return;
    }
    if (line.bytes.size() > room_) {
      std::size_t excess = line.bytes.size() - room_;
      while (excess < line.bytes.size() && text::is_continuation(line.bytes[excess])) ++excess;
      line.bytes.erase(0, excess);
    }
    size_ += lines_.emplace_back(std::move(line)).bytes.size();
    for (; size_ > room_ || (tail_ && lines_.size() > *tail_); lines_.pop_front())
      size_ -= lines_.front().bytes.size();
  }

  Phrases wanted_;
  std::optional<std::size_t> tail_;
  std::size_t room_;
  std::deque<Piece> lines_;
  std::size_t size_ = 0;
  std::uint64_t found_ = 0;
  std::optional<Offset> first_left_out_;
};

Excerpt pick_lines(const Backlog& backlog, const ReadOptions& options) {
  const Offset end = backlog.in_memory.end();
  const Offset earliest = options.search.empty() ? end - std::min<Offset>(end, piece_size) : 0;
  LinePicker picker(options);
  Excerpt excerpt{.next_offset = end};
  for (Offset next = std::max(earliest, options.offset.value_or(0)); next < end;) {
    const Piece piece = backlog.from(next, piece_size);
    if (!options.search.empty()) excerpt.dropped_bytes += piece.at - next;
    // Where more follows, an unfinished line waits for the next piece.
    const bool is_cut = piece.bytes.size() == piece_size && piece.end() < end;
    const std::size_t whole_lines = is_cut ? piece.bytes.rfind('\n') + 1 : piece.bytes.size();
    PlainText plain;
    plain.feed(std::string_view(piece.bytes).substr(0, whole_lines == 0 ? piece_size : whole_lines),
               backlog.has_ended);
    for (std::string_view rest = plain.text(); !rest.empty();) {
      const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
      picker.offer(line, plain, piece.at);
      rest.remove_prefix(line.size());
    }
    if (piece.bytes.empty()) break;
    // The pieces of a longer line overlap, so that no match falls between two.
    next =
        piece.at + (whole_lines != 0 ? whole_lines : piece_size - std::min(picker.overlap(), piece_size / 2));
  }
  picker.finish(excerpt);
  return excerpt;
}

}  // namespace

Piece Backlog::from(Offset offset, std::size_t most) const {
  Piece piece;
  if (offset < in_memory.at && on_disk) piece = on_disk(offset, most);
  if (piece.bytes.empty() || piece.at > in_memory.at)
    piece = {std::clamp(offset, in_memory.at, in_memory.end())};
  if (piece.end() > in_memory.end()) piece.bytes.resize(static_cast<std::size_t>(in_memory.end() - piece.at));
  if (piece.end() >= in_memory.at) {
    piece.bytes.append(in_memory.bytes, static_cast<std::size_t>(piece.end() - in_memory.at),
                       most - piece.bytes.size());
  }
  return piece;
}

Excerpt Backlog::read(const ReadOptions& options) const {
  if (!options.search.empty() || options.tail) return pick_lines(*this, options);
  const Offset offset = options.offset.value_or(0);
  const Piece piece = from(offset, Log::capacity);
  // What lies before a gap will get no rest.
  const bool is_last = piece.end() == in_memory.end() ? has_ended : piece.bytes.size() < Log::capacity;
  return excerpt_at(offset, piece.at, piece.bytes, is_last, options.max_bytes);
}

}  // namespace paddock::output
