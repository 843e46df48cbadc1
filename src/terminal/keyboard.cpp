#include "terminal/keyboard.hpp"

#include <algorithm>
#include <utility>

#include "base/failure.hpp"
#include "base/limits.hpp"
#include "text/strings.hpp"

namespace paddock::terminal {
namespace {

constexpr std::size_t most_answer_bytes = std::size_t{64} << 10;
constexpr std::size_t most_answers_remembered = 64;

/// Enter, and the usual keys for end of file, interrupt, suspend, quit and erasing the line.
bool ends_line(char byte) {
  return std::string_view("\r\n\x04\x03\x1a\x1c\x15").find(byte) != std::string_view::npos;
}

}  // namespace

Keyboard::Keyboard(os::Loop& loop, const os::Pty& pty, os::Handle input)
    : pty_(pty),
      writer_(loop, std::move(input)),
      longest_line_(pty.modes().longest_line),
      answer_delay_(loop),
      stroke_delay_(loop) {}

Result<void> Keyboard::type(std::vector<Stroke> strokes, Gathering gathering) {
  std::string bytes;
  for (const Stroke& stroke : strokes) bytes += stroke.bytes;
  if (writer_.queued() + stroke_bytes_ + bytes.size() > most_queued_input) {
    return fail(ErrorCode::limit_reached,
                "too much input is waiting for the program to read it (limit: 4 MiB); nothing was sent");
  }
  bool gathered = gathering == Gathering::at_once || pty_.modes().longest_line;
  std::size_t line_size = gathered ? line_size_ : 0;
  for (const char byte : bytes) {
    if (ends_line(byte)) {
      line_size = 0;
      gathered = gathered || gathering == Gathering::after_enter;
    } else if (gathered && longest_line_ && ++line_size > *longest_line_) {
      return fail(ErrorCode::limit_reached,
                  "the terminal would cut a line this long for a program that reads whole lines (limit: " +
                      std::to_string(*longest_line_) +
                      " bytes); nothing was sent. Send shorter lines, or use a file");
    }
  }
  typing_may_wait_ = true;
  ends_with_escape_ = bytes.ends_with('\x1b');
  line_size_ = line_size;
  stroke_bytes_ += bytes.size();
  std::ranges::move(strokes, std::back_inserter(strokes_));
  send_strokes();
  return {};
}

void Keyboard::send_strokes() {
  // A program that has stopped reading gets the rest as type-ahead.
  constexpr Duration time_to_read = std::chrono::seconds(1);
  for (; !strokes_.empty(); strokes_.pop_front()) {
    const Stroke& next = strokes_.front();
    if (next.pause > Duration(0) && os::since(last_sent_at_) < time_to_read) {
      if (!last_read_at_ && writer_.queued() == 0 && !pty_.has_unread_input())
        last_read_at_ = os::Clock::now();
      const Duration delay = last_read_at_ ? os::until(*last_read_at_ + next.pause) : Duration(2);
      if (delay > Duration(0)) return stroke_delay_.start(delay, [this] { send_strokes(); });
    }
    if (next.pause == Duration(0) || last_read_at_ || !pty_.has_unread_input())
      last_sent_at_ = os::Clock::now();
    last_read_at_.reset();
    stroke_bytes_ -= next.bytes.size();
    writer_.write(next.bytes);
  }
}

void Keyboard::answer(std::string_view replies) {
  constexpr int tries = 20;
  if (replies.empty() || unsent_answers_.size() + writer_.queued() > most_answer_bytes) return;
  unsent_answers_ += replies;
  if (!answer_delay_.running()) send_answers(tries);
}

/// A script asks first and turns the echo off second. An answer in between would be printed into its output.
void Keyboard::send_answers(int tries_left) {
  if (tries_left > 0 && pty_.modes().echoes) {
    return answer_delay_.start(Duration(1), [this, tries_left] { send_answers(tries_left - 1); });
  }
  typing_may_wait_ = typing_may_wait_ && (line_size_ != 0 || !drained() || pty_.has_unread_input());
  writer_.write(unsent_answers_);
  if (sent_answers_.size() == most_answers_remembered) sent_answers_.erase(sent_answers_.begin());
  sent_answers_.push_back(std::exchange(unsent_answers_, {}));
}

void Keyboard::forget_unsent_answers() {
  unsent_answers_.clear();
  answer_delay_.cancel();
}

void Keyboard::withdraw_stray_answers() {
  forget_unsent_answers();
  const auto answers = std::exchange(sent_answers_, {});
  if (answers.empty()) return;
  if (!typing_may_wait_) writer_.discard();
  if (!drained()) return;
  std::string waiting = pty_.take_input();
  if (!typing_may_wait_) return;
  for (const auto& answer : answers) waiting = text::replace_all(waiting, answer, "");
  writer_.write(waiting);  // What is left was typed ahead.
}

}  // namespace paddock::terminal
