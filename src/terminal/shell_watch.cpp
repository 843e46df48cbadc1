#include "terminal/shell_watch.hpp"

#include <utility>

#include "os/host/host.hpp"
#include "output/plain_text.hpp"
#include "text/strings.hpp"

namespace paddock::terminal {
namespace {

constexpr std::size_t most_held = std::size_t{64} << 10;

bool has_text(std::string_view raw) {
  output::PlainText plain;
  plain.feed(raw, true);
  return plain.text().find_first_not_of(" \t\n\b") != std::string::npos;
}

}  // namespace

void ShellWatch::on_output(std::string_view bytes) {
  if (drawing_) return;
  if (phase_ == Phase::starting || phase_ == Phase::running) return keep_output_(bytes);
  held_ += bytes;
  if (held_.size() > most_held) release_held();
}

void ShellWatch::on_batch_end() {
  // What comes at an untouched prompt, and is no redraw of it, is from a background job.
  const bool editor_may_hold_text = asked_ && !proven_empty_;
  if (finished_ && !editor_may_hold_text && !held_.empty()) return release_text();
  // So is a whole line at any other prompt, as long as no Enter has been sent that an echo could end with.
  if (phase_ != Phase::editing || command_queued_ || interrupt_open_) return;
  const std::size_t whole = held_.rfind('\n') + 1;
  if (whole == 0 || !has_text(std::string_view(held_).substr(0, whole)) || !has_others_()) return;
  keep_output_(std::string_view(held_).substr(0, whole));
  held_.erase(0, whole);
}

/// An unfinished line of blanks may be the line editor's padding, and stays held.
void ShellWatch::release_text() {
  const std::string_view held = held_;
  const std::size_t last_line = held.rfind('\n') + 1;
  const std::size_t size = has_text(held.substr(last_line)) ? held.size() : last_line;
  keep_output_(held.substr(0, size));
  held_.erase(0, size);
}

void ShellWatch::release_held() { keep_output_(std::exchange(held_, {})); }

void ShellWatch::on_mark(Mark mark) {
  drawing_ = false;
  switch (mark.kind) {
    case Mark::Kind::output_starts:
      phase_ = Phase::running;
      held_.clear();
      return void_proof();
    case Mark::Kind::output_ends: return on_output_end(mark.argument);
    case Mark::Kind::prompt_begins:
      // Without an end before it, the hooks are lost, and only the prompt is left.
      if (phase_ == Phase::running) on_output_end(mark.argument);
      [[fallthrough]];
    case Mark::Kind::drawing_begins:
      drawing_ = prompt_set_apart_ = phase_ == Phase::prompting || phase_ == Phase::editing;
      return;
    case Mark::Kind::drawing_ends: return;
    case Mark::Kind::ready: return on_ready(mark.argument);
    case Mark::Kind::wants_more:
      phase_ = Phase::continuing;
      held_.erase(0, held_.rfind('\n') + 1);  // The echo goes, and the question stays.
      return void_proof();
  }
}

void ShellWatch::on_output_end(std::string_view status) {
  if (phase_ == Phase::prompting) return;  // A prompt theme has wrapped our hooks, and calls them again.
  if (phase_ == Phase::running) {
    exit_code_ = text::to_number<int>(status);
  } else if (const auto echo_end = held_.find('\n'); echo_end != std::string::npos) {
    // No command started. What follows the echo is the shell's complaint, if it has one.
    const std::string_view complaint = std::string_view(held_).substr(echo_end + 1);
    if (has_text(complaint)) {
      keep_output_(complaint);
      exit_code_ = text::to_number<int>(status);
    }
  }
  held_.clear();
  phase_ = Phase::prompting;
  asked_ = input_since_end_ = signalled_ = prompt_set_apart_ = false;
  void_proof();
}

std::string ShellWatch::on_question(const Question& question, bool input_waiting) {
  std::string token = os::random_token();
  phase_ = Phase::prompting;
  asked_ = true;
  signalled_ = false;  // It reaches the shell before our answer does, and so before this prompt.
  void_proof();
  doubt_ = question.doubt;
  input_since_end_ = command_queued_ = input_waiting;
  has_traps_ = question.has_traps;
  muted_ = question.muted;
  if (input_waiting || has_traps_) close_interrupt();
  if (input_waiting) return token;
  token_ = token;
  if (question.kind == Question::Kind::unmarked_prompt && doubt_.empty())
    doubt_ = "the shell's prompt cannot be marked";
  if (std::exchange(history_recall_pending_, false)) token_.clear();
  return token;
}

void ShellWatch::on_ready(std::string_view token) {
  if (phase_ != Phase::prompting) {
    // A redraw; or a prompt that follows Ctrl-C or an empty line, once the hooks are lost.
    if (phase_ == Phase::continuing) phase_ = Phase::editing;
    // Of a prompt with several lines, bash redraws only the last, which has no mark at its start.
    if (finished_) held_.erase(held_.rfind('\n') + 1);
    return;
  }
  phase_ = Phase::editing;
  proven_empty_ = !token_.empty() && token == token_;
  // If it is neither the prompt nor an echo, a hook or a background job has printed it meanwhile.
  if (proven_empty_ && prompt_set_apart_ && has_text(held_) && (doubt_.empty() || has_others_()))
    release_text();
  held_.clear();
  finished_ = proven_empty_ || !input_since_end_;
  if (proven_empty_) close_interrupt();
  if (!asked_) doubt_ = "the shell no longer runs Paddock's hooks";
  if (!proven_empty_ && doubt_.empty()) doubt_ = "the line editor may hold text";
}

void ShellWatch::assume_prompt() {
  if (phase_ != Phase::prompting || !asked_) return;
  if (doubt_.empty()) doubt_ = "the shell's prompt has shown no mark";
  drawing_ = false;
  on_ready(std::string(token_));
}

void ShellWatch::on_input(std::string_view bytes) {
  // After Ctrl-O, the next prompt begins with a line from the history.
  history_recall_pending_ = history_recall_pending_ || text::contains(bytes, "\x0f");
  input_since_end_ = true;
  command_queued_ = command_queued_ || bytes.find_first_of("\r\n") != std::string_view::npos;
  if (muted_ && command_queued_ && phase_ == Phase::editing) on_mark({Mark::Kind::output_starts});
  signalled_ = false;
  close_interrupt();
  exit_code_.reset();
  void_proof();
}

void ShellWatch::on_signal() {
  signalled_ = true;
  // A signal may set the shell to work, but it types nothing.
  const bool still_empty = proven_empty_;
  void_proof();
  proven_empty_ = still_empty;
}

void ShellWatch::void_proof() {
  token_.clear();
  finished_ = proven_empty_ = false;
}

bool ShellWatch::interrupt_unanswered() const {
  if (!interrupt_open_ || phase_ == Phase::starting || phase_ == Phase::running) return false;
  return phase_ != Phase::prompting || asked_;
}

bool ShellWatch::would_take_answers() const {
  return phase_ == Phase::editing ? finished_ || proven_empty_
                                  : phase_ == Phase::prompting && asked_ && doubt_.empty();
}

Judgement ShellWatch::judge() const {
  switch (phase_) {
    case Phase::starting: return {Activity::busy, "the shell is starting"};
    case Phase::running: return {Activity::busy, "a command is running"};
    case Phase::prompting: return {Activity::busy, "the shell is preparing its prompt"};
    case Phase::continuing: return {Activity::busy, "the shell waits for the rest of a command"};
    case Phase::editing: break;
  }
  if (signalled_) return {Activity::unknown, "no prompt has come since the signal"};
  if (!finished_) return {Activity::busy, "input is queued, or typed and not submitted"};
  if (!proven_empty_ || !doubt_.empty()) return {Activity::unknown, doubt_};
  return {Activity::idle};
}

}  // namespace paddock::terminal
