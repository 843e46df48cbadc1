// What a caller can do to a terminal: send, resize and signal.

#include <algorithm>

#include "base/failure.hpp"
#include "terminal/keys.hpp"
#include "terminal/relays.hpp"
#include "terminal/session.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::terminal {
namespace {

os::Signal to_signal(TerminalSignal signal) {
  switch (signal) {
    case TerminalSignal::interrupt: return os::Signal::interrupt;
    case TerminalSignal::terminate: return os::Signal::terminate;
    case TerminalSignal::kill: return os::Signal::kill;
    case TerminalSignal::suspend: return os::Signal::suspend;
    case TerminalSignal::hangup: break;
  }
  return os::Signal::hangup;
}

/// Enter, Ctrl-C and Ctrl-U.
bool clears_line(char key) { return key == '\r' || key == '\n' || key == '\x03' || key == '\x15'; }

enum class Pace {
  at_once,
  quick,  ///< With a pause only after Escape.
  as_a_person,
};

/// Programs take what comes in one read for one key, or for a paste. Some take an Enter that follows text
/// very closely for a part of that paste.
std::vector<Keyboard::Stroke> as_strokes(const std::string& text, const std::vector<std::string>& keys,
                                         Pace pace, bool after_escape) {
  constexpr Duration after_text{50};
  constexpr std::size_t most_paced_keys = 100;
  const Duration between_keys(keys.size() <= most_paced_keys ? 10 : 0);
  std::vector<Keyboard::Stroke> strokes;
  const auto add = [&](const std::string& bytes, Duration pause) {
    if (pace != Pace::as_a_person) pause = {};
    if (after_escape && pace != Pace::at_once) pause = Keyboard::pause_after_escape;
    after_escape = bytes.ends_with('\x1b');
    if (strokes.empty() || pause > Duration(0)) strokes.push_back({{}, pause});
    strokes.back().bytes += bytes;
  };
  if (!text.empty()) add(text, {});
  for (const std::string& key : keys)
    add(key, &key != keys.data() ? between_keys : (text.empty() ? Duration(0) : after_text));
  return strokes;
}

}  // namespace

Result<void> Session::check_open() const {
  if (state() == TerminalState::open && lifecycle().state() == State::running) return {};
  const std::string fate = closing_ ? "is closed" : "has exited";
  return fail(ErrorCode::refused,
              "terminal " + id() + " " + fate + ". Its output can still be read; open another to go on");
}

bool Session::shell_awaits_one_key() const {
  const os::Pty::Modes modes = pty_.modes();
  const os::Pid shell = range().leader().pid;
  return shell_ && !watch()->finished() && !modes.longest_line && !modes.edits_line &&
         pty_.foreground_group() == shell &&
         std::ranges::count(range().members()(), shell, &os::ProcessEntry::group) == 1;
}

Result<void> Session::check_submission(std::string_view text) const {
  const auto refuse = [](std::string why) { return fail(ErrorCode::refused, std::move(why)); };
  if (shell_ && watch()->phase() == ShellWatch::Phase::starting) {
    return refuse(
        "the shell has not shown its first prompt, so a start-up file might take this for an answer. "
        "To answer one, send text with submit false, and the key Enter");
  }
  if (shell_ && !waiting_send_.expired()) {
    return refuse(
        "another send is still waiting for this terminal, and the two commands' output and exit codes would "
        "be mixed. Nothing was sent. Wait for it, or use another terminal; keys, signals and text with "
        "submit false still go through");
  }
  if (text.size() > 1 && shell_awaits_one_key()) {
    return refuse(
        "the shell itself has asked a question, and would take the first letter of this for the answer. "
        "Nothing was sent. Answer with keys, or with submit false");
  }
  // Where no prompt shows that the line is over, their keys may have been commands to a program.
  constexpr Duration time_to_finish_line = std::chrono::seconds(10);
  if (person_typed_at_ &&
      (shell_ && watch()->in_editor() ? !watch()->at_empty_prompt()
                                      : os::since(*person_typed_at_) < time_to_finish_line)) {
    return refuse(
        "a person is typing in this terminal, and this would join their unfinished line. Nothing was "
        "sent. Wait for them, or use another terminal");
  }
  const auto program =
      replacement_ == Replacement::by_start_up_file ? os::inspect(range().leader().pid) : std::nullopt;
  // The server of a session that is this terminal's own is in its range.
  if (program && is_multiplexer(program->name) && range().members()().size() == 1) {
    return refuse(
        "a start-up file has attached this terminal to a session of " + text::one_line(program->name) +
        " that was running already, so this would be typed into a person's own pane. Nothing was sent. "
        "Open a shell without start-up files: bash --norc, zsh -f or fish --no-config");
  }
  return {};
}

Result<std::string> Session::text_to_send(const Input& input) {
  const std::string_view text = input.text ? *input.text : std::string_view();
  if (!input.text || !input.submit) return typed(text);
  if (auto allowed = check_submission(text); !allowed) return fail(allowed.error());
  if (shell_) link_->repair(context.loop);
  if (shell_ && watch()->at_empty_prompt()) return link_->carry(text);
  if (pty_.modes().longest_line || !text::contains(text::trim(text), "\n")) return typed(text);
  const auto deliver = screen_->bracketed_paste() ? pasted : typed;
  const std::string_view lines = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  const char last_line_start = lines[lines.rfind('\n') + 1];
  // A REPL takes an indented block for finished only after an empty line.
  const bool ends_block =
      !screen_->on_alternate_screen() && (last_line_start == ' ' || last_line_start == '\t');
  if (ends_block) return deliver(std::string(lines) + "\n");
  return deliver(screen_->bracketed_paste() && !screen_->on_alternate_screen() ? lines : text);
}

Result<std::shared_ptr<void>> Session::send(const Input& input) {
  catch_up();
  if (auto open = check_open(); !open) return fail(open.error());
  std::vector<std::string> keys;
  for (const auto& key : input.keys) {
    const auto bytes = key_bytes(key, screen_->application_cursor_keys());
    if (!bytes) return fail(bytes.error());
    keys.push_back(*bytes);
  }
  const auto line = text_to_send(input);
  if (!line) return fail(line.error());
  if (input.text) discretion.add(*input.text);
  const bool submits = input.text && input.submit;
  if (submits) keys.insert(keys.begin(), "\r");

  // Looked at first, since the program may change them as soon as it has its input.
  const os::Pty::Modes modes = pty_.modes();
  const bool to_prompt = shell_ && watch()->in_editor();
  const bool to_shell = shell_ && watch()->phase() != ShellWatch::Phase::running &&
                        watch()->phase() != ShellWatch::Phase::starting;
  // The sorter keeps a prompt's echo out of the output by itself, unless a background job's line ends it.
  const bool left_in_editor =
      to_shell && shell_->may_have_others() && keys.empty() && !text::contains(*line, "\r");
  const Pace pace = modes.longest_line ? Pace::at_once : (to_shell ? Pace::quick : Pace::as_a_person);
  if (auto sent = strike(as_strokes(*line, keys, pace, keyboard_->ends_with_escape())); !sent)
    return fail(sent.error());

  const std::string echo = line->starts_with("\x1b[200~") ? typed(*input.text) : *line;
  if (!to_shell || left_in_editor) expect_echo(echo, modes);
  echo_lines_due_ = static_cast<std::size_t>(std::ranges::count(echo, '\r')) + (submits ? 1 : 0);
  sent_to_prompt_ = to_prompt;
  answered_ = false;
  auto waiting = waiting_send_.lock();
  if (!waiting) waiting_send_ = waiting = std::make_shared<char>();
  return waiting;
}

void Session::expect_echo(std::string_view text, const os::Pty::Modes& modes) {
  constexpr std::size_t most = 256;
  // A program that reads bytes echoes them itself, if at all. One that reads lines leaves it to the terminal.
  if ((modes.longest_line && !modes.echoes) || screen_->on_alternate_screen()) return;
  for (const auto line : text::split(text, '\r')) {
    if (echoes_.size() < most && !text::trim(line).empty())
      echoes_.push_back({std::string(text::trim(line)), shell_ && modes.echoes});
  }
}

Result<void> Session::type(std::string_view bytes) {
  if (auto open = check_open(); !open || bytes.empty()) return open;
  return strike({{std::string(bytes)}}).map([&] {
    if (!clears_line(bytes.back())) person_typed_at_ = os::Clock::now();
  });
}

Result<void> Session::strike(std::vector<Keyboard::Stroke> strokes) {
  std::string bytes;
  for (const auto& stroke : strokes) bytes += stroke.bytes;
  if (bytes.empty()) return {};
  // A line editor takes lines of any length, but what follows a command is for that command.
  auto gathering = Keyboard::Gathering::unforeseen;
  if (shell_ && watch()->phase() != ShellWatch::Phase::running) {
    gathering = watch()->command_queued() ? Keyboard::Gathering::at_once : Keyboard::Gathering::after_enter;
  }
  return keyboard_->type(std::move(strokes), gathering).map([&] {
    if (shell_) shell_->on_input(bytes);
    if (replacement_ == Replacement::untouched) replacement_ = Replacement::typed_into;
    if (std::ranges::any_of(bytes, clears_line)) person_typed_at_.reset();
    finish_reported = false;
    frame_of_known_question_ = 0;
    changed.notify();
  });
}

Result<void> Session::resize(int cols, int rows) {
  catch_up();  // What was written for the old size is laid out for it.
  return check_size(cols, rows).and_then([&] { return check_open(); }).map([&] {
    screen_->resize({cols, rows});
    transcript_.resize({cols, rows});
    pty_.resize(cols, rows);
    range().resize_terminal({static_cast<std::uint16_t>(cols), static_cast<std::uint16_t>(rows)});
    ++frame_number_;
    changed.notify();
  });
}

Result<void> Session::signal(TerminalSignal signal, os::ProcessTable members) {
  catch_up();
  if (auto open = check_open(); !open) return open;
  os::ProcessTable& targets = members;
  std::erase_if(targets,
                [group = pty_.foreground_group()](const auto& entry) { return entry.group != group; });
  const auto is_shell = [&](const os::ProcessEntry& entry) { return entry.id.pid == range().leader().pid; };
  const auto not_the_shell = [&] {
    return fail(ErrorCode::refused,
                "the foreground work is the terminal's own shell or program, which this signal may "
                "not target. To end it and all that it started, close the terminal");
  };
  if (!os::Pty::has_job_control()) {
    if (signal == TerminalSignal::interrupt) return strike({{"\x03"}});
    if (signal == TerminalSignal::suspend || signal == TerminalSignal::hangup) {
      return fail(ErrorCode::refused,
                  "this system's terminals have no suspend or hangup. Use interrupt or terminate, or close "
                  "the terminal");
    }
    std::erase_if(targets, is_shell);
    if (targets.empty()) return not_the_shell();
    signal = TerminalSignal::kill;
  }
  if (signal == TerminalSignal::kill && std::erase_if(targets, is_shell) != 0) {
    // A command substitution shares the shell's group.
    const bool command_runs = shell_ && watch()->phase() == ShellWatch::Phase::running;
    if (targets.empty() || !command_runs) return not_the_shell();
  }

  const bool has_key = signal == TerminalSignal::interrupt || signal == TerminalSignal::suspend;
  if (!has_key && targets.empty())
    return fail(ErrorCode::refused,
                "nothing was sent, because no process can be seen in the terminal's foreground");
  if (shell_) shell_->on_signal(signal);
  finish_reported = false;
  frame_of_known_question_ = 0;
  if (has_key && pty_.signal_foreground(to_signal(signal))) return {};
  for (const auto& target : targets) os::send(target.id, {to_signal(signal)});
  return {};
}

}  // namespace paddock::terminal
