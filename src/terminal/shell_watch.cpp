#include "terminal/shell_watch.hpp"

#include <utility>

#include "os/host.hpp"
#include "output/plain_text.hpp"
#include "text/strings.hpp"

namespace paddock::terminal {
namespace {

constexpr std::size_t most_held = std::size_t{64} << 10;

bool has_text(std::string_view raw) {
  output::PlainText plain;
  plain.feed(raw, true);
  return !text::trim(plain.text()).empty();
}

}  // namespace

void ShellWatch::on_output(std::string_view bytes) {
  if (redrawing_) return;
  // What comes at an untouched prompt is from a background job.
  if (phase_ == Phase::starting || phase_ == Phase::running || (phase_ == Phase::editing && finished_)) {
    return keep_output_(bytes);
  }
  held_ += bytes;
  if (held_.size() > most_held) release_held();
}

void ShellWatch::release_held() { keep_output_(std::exchange(held_, {})); }

void ShellWatch::on_mark(Mark mark) {
  redrawing_ = false;
  switch (mark.kind) {
    case Mark::Kind::output_starts:
      phase_ = Phase::running;
      held_.clear();
      return void_proof();
    case Mark::Kind::output_ends: return on_output_end(mark.argument);
    case Mark::Kind::prompt_begins:
      if (phase_ == Phase::running)
        on_output_end(mark.argument);  // The hooks are lost, and only the prompt is left.
      redrawing_ = phase_ == Phase::editing;
      return;
    case Mark::Kind::ready: return on_ready(mark.argument);
    case Mark::Kind::wants_more: phase_ = Phase::continuing; return void_proof();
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
  asked_ = input_since_end_ = signalled_ = false;
  void_proof();
}

std::string ShellWatch::on_question(const Question& question, bool input_waiting) {
  std::string token = os::random_token();
  phase_ = Phase::prompting;
  asked_ = true;
  void_proof();
  doubt_ = question.doubt;
  input_since_end_ = input_waiting;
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
    return;
  }
  phase_ = Phase::editing;
  held_.clear();
  proven_empty_ = !token_.empty() && token == token_;
  finished_ = proven_empty_ || !input_since_end_;
  if (!asked_) doubt_ = "the shell no longer runs Paddock's hooks";
  if (!proven_empty_ && doubt_.empty()) doubt_ = "the line editor may hold text";
}

void ShellWatch::assume_prompt() {
  if (phase_ != Phase::prompting || !asked_) return;
  if (doubt_.empty()) doubt_ = "the shell's prompt has shown no mark";
  on_ready(std::string(token_));
}

void ShellWatch::on_input(std::string_view bytes) {
  // After Ctrl-O, the next prompt begins with a line from the history.
  history_recall_pending_ = history_recall_pending_ || text::contains(bytes, "\x0f");
  input_since_end_ = true;
  signalled_ = false;
  exit_code_.reset();
  void_proof();
}

void ShellWatch::on_signal() {
  signalled_ = true;
  void_proof();
}

void ShellWatch::void_proof() {
  token_.clear();
  finished_ = proven_empty_ = false;
}

bool ShellWatch::would_take_answers() const {
  return phase_ == Phase::editing ? finished_ : phase_ == Phase::prompting && asked_ && doubt_.empty();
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
