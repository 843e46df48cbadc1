#include "output/plain_text.hpp"

#include <algorithm>
#include <utility>

#include "text/escape.hpp"
#include "text/utf8.hpp"

namespace paddock::output {
namespace {

/// How many bytes at the start pass through as they are, within one line.
std::size_t plain_size(std::string_view raw) {
  std::size_t size = 0;
  while (size < raw.size()) {
    const auto byte = static_cast<unsigned char>(raw[size]);
    if (byte >= 0x80) {
      const text::Decoded next = text::decode(raw.substr(size));
      if (next.kind != text::Decoded::Kind::character) break;
      size += next.size;
    } else if (byte > 0x1B || (byte != 0x1B && byte != '\n' && byte != '\r' && byte != 0)) {
      ++size;
    } else {
      break;
    }
  }
  return size;
}

/// Nothing if its rest may still come. Text after an opening that its line does not close is still text.
std::optional<std::size_t> sequence_size(std::string_view raw, bool ended) {
  const auto size = text::escape_size(raw);
  if (raw.size() < 2 || std::string_view("]PX^_").find(raw[1]) == std::string_view::npos)
    return size || !ended ? size : raw.size();
  const std::string_view string = raw.substr(0, size.value_or(raw.size()));
  if (string.find('\n') != std::string_view::npos) return 2;
  if (string.ends_with("\x1b\\") || (raw[1] == ']' && string.ends_with('\a'))) return size;
  return size || ended ? std::optional<std::size_t>(2) : std::nullopt;
}

}  // namespace

std::size_t PlainText::feed(std::string_view raw, bool ended) {
  std::size_t at = 0;
  while (at < raw.size()) {
    const std::string_view rest = raw.substr(at);
    std::size_t size = 1;
    if (rest[0] == '\r') {
      if (!return_at_ && text_.size() > line_start_) return_at_ = taken_ + at;
    } else if (rest[0] == '\n') {
      return_at_.reset();
      redraws_ = 0;
      emit("\n", taken_ + at, 1);
      line_start_ = text_.size();
    } else if (rest[0] == '\x1b') {
      const auto sequence = sequence_size(rest, ended);
      if (!sequence) break;
      size = *sequence;
    } else if (const std::size_t plain = plain_size(rest); plain != 0) {
      size = plain;
      emit(rest.substr(0, size), taken_ + at, 1);
    } else {
      if (!ended && text::decode(rest).kind == text::Decoded::Kind::unfinished) break;
      emit(text::visible_byte(rest[0]), taken_ + at, 4);
    }
    at += size;
  }
  taken_ += at;
  return at;
}

void PlainText::emit(std::string_view piece, std::size_t raw, std::uint8_t width) {
  if (const auto return_at = std::exchange(return_at_, std::nullopt)) begin_next_piece(*return_at);
  append(piece, raw, width);
}

void PlainText::begin_next_piece(std::size_t return_at) {
  constexpr std::size_t few_redraws = 10;
  if (++redraws_ == 1) first_return_ = {text_.size(), return_at};
  if (redraws_ <= few_redraws) return append("\\r", return_at, 2);
  text_.resize(first_return_.text);
  while (!runs_.empty() && runs_.back().text >= first_return_.text) runs_.pop_back();
  // It stands for one raw byte, so that no cut falls inside it.
  const std::string count = "\\r[... " + std::to_string(redraws_ - 1) + " redraws left out ...]\\r";
  append(count, first_return_.raw, static_cast<std::uint8_t>(count.size()));
}

void PlainText::append(std::string_view piece, std::size_t raw, std::uint8_t width) {
  const bool continues = !runs_.empty() && runs_.back().width == width &&
                         runs_.back().raw + (text_.size() - runs_.back().text) / width == raw;
  if (!continues)
    runs_.push_back({static_cast<std::uint32_t>(text_.size()), static_cast<std::uint32_t>(raw), width});
  text_ += piece;
}

PlainText::Cut PlainText::cut_before(std::size_t place) const {
  if (place >= text_.size()) return {text_.size(), taken_};
  while (text::is_continuation(text_[place])) --place;
  const Run& run = *std::prev(std::ranges::upper_bound(runs_, place, {}, &Run::text));
  const std::size_t bytes = (place - run.text) / run.width;
  return {run.text + bytes * run.width, run.raw + bytes};
}

PlainText::Cut PlainText::cut_after(std::size_t place) const {
  Cut cut = cut_before(place);
  for (std::size_t later = place + 1; cut.text < std::min(place, text_.size()); ++later)
    cut = cut_before(later);
  return cut;
}

void PlainText::keep_last(std::size_t size) {
  const std::size_t excess = text_.size() - std::min(size, text_.size());
  text_.erase(0, excess);
  line_start_ -= std::min(line_start_, excess);
  first_return_.text -= std::min(first_return_.text, excess);
  runs_.clear();
  taken_ = 0;
}

}  // namespace paddock::output
