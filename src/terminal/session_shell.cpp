// When a terminal's program is a watched shell, stops being one, and becomes one again.

#include "os/host/host.hpp"
#include "terminal/session.hpp"
#include "text/strings.hpp"

namespace paddock::terminal {

ShellLink::Handlers Session::link_handlers() {
  return {.on_greeting = [this](const Dialect& dialect, os::Pid pid) { return on_greeting(dialect, pid); },
          .on_question =
              [this](const Question& question) {
                const auto self = shared_from_this();
                range().catch_up();  // The marks that the shell wrote before it asked.
                return shell_ ? shell_->on_question(question) : "";
              },
          .on_farewell = [this](std::string why) { stop_watching(std::move(why)); }};
}

void Session::begin_watching(const Dialect& dialect) {
  if (shell_) shell_->retire();
  shell_ = std::make_shared<WatchedShell>(
      WatchedShell::Surroundings{context, range(), pty_, *keyboard_, transcript_,
                                 [this] {
                                   const auto self = shared_from_this();
                                   catch_up();
                                 },
                                 [this] { tidy_after_command(); }, [this] { changed.notify(); }},
      dialect);
}

void Session::await_hooks(const Dialect& dialect) {
  begin_watching(dialect);
  shell_image_.clear();
  hooks_overdue_.start(std::chrono::seconds(10),
                       [this] { stop_watching("the shell has not loaded Paddock's hooks"); });
}

void Session::stop_watching(std::string why) {
  if (!shell_) return;
  std::exchange(shell_, nullptr)->retire();
  why_unwatched_ = std::move(why);
  changed.notify();
}

std::string Session::on_greeting(const Dialect& dialect, os::Pid pid) {
  if (pid != range().leader().pid) return {};
  const auto self = shared_from_this();
  range().catch_up();
  hooks_overdue_.cancel();
  // That was the echo of our own line.
  if (std::exchange(replacement_, Replacement::none) == Replacement::being_hooked) transcript_.take_pending();
  begin_watching(dialect);
  shell_image_ = os::image_of(pid);
  std::string nonce = os::random_token();
  scanner_.change_nonce(nonce);
  return nonce;
}

void Session::catch_up() {
  if (const auto shell = shell_) {
    shell->catch_up();
  } else {
    range().catch_up();
  }
  notice_replacement();
}

void Session::notice_replacement() {
  if (!shell_ || shell_image_.empty() || watch()->finished() || state() != TerminalState::open) return;
  // A shell that has only just exited has no image either.
  if (os::image_of(range().leader().pid) == shell_image_ || !os::is_alive(range().leader())) return;
  replacement_ = watch()->has_backlog() ? Replacement::typed_into : Replacement::untouched;
  if (watch()->phase() == ShellWatch::Phase::starting) replacement_ = Replacement::by_start_up_file;
  stop_watching("the shell has replaced itself with another program");
}

bool Session::shell_is_in_editor() const {
  return pty_.modes().edits_line && pty_.foreground_group() == range().leader().pid;
}

/// Nothing that `exec` passes on is sure to reach bash's prompt past its user's files. So once the new shell
/// has come to that prompt, and nobody has typed anything, we type the line that loads the hooks.
void Session::hook_replacement() {
  const bool may_be_due =
      shell_ ? watch()->phase() == ShellWatch::Phase::running : replacement_ == Replacement::untouched;
  if (!may_be_due || !shell_is_in_editor()) return;
  notice_replacement();
  if (replacement_ != Replacement::untouched) return;
  replacement_ = Replacement::typed_into;
  const std::string command = os::command_line(range().leader().pid);
  const auto words = text::split(command, ' ');
  const Dialect* const dialect = words.empty() ? nullptr : Dialect::of(words[0]);
  if (dialect == nullptr) return;
  const auto line =
      dialect->line_to_load_hooks(std::vector<std::string>(words.begin() + 1, words.end()), link_->folder());
  if (!line || !keyboard_->type({{*line + "\r"}}, Keyboard::Gathering::after_enter)) return;
  const std::string with_prompt = transcript_.take_pending();
  store(std::string_view(with_prompt).substr(0, with_prompt.rfind('\n') + 1));
  await_hooks(*dialect);
  replacement_ = Replacement::being_hooked;
}

/// A command that was killed, or printed garbage, can leave behind what would hide the next one's output.
void Session::tidy_after_command() {
  keyboard_->forget_unsent_answers();
  screen_->feed("\x1b\\");  // Ends any unfinished sequence, and shows as nothing.
  if (!screen_->on_alternate_screen()) return;
  keep_last_screen();
  screen_->feed("\x1b[?1049l");
}

/// A program that has ended without leaving the alternate screen has its last words there.
void Session::keep_last_screen() {
  const std::string last = screen_->text();
  transcript_.break_off();
  if (const auto words = text::trim(last); !words.empty()) store(std::string(words) + "\n");
}

}  // namespace paddock::terminal
