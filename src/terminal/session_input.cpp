// What a caller can do to a terminal: send, resize and signal.

#include <algorithm>

#include "base/failure.hpp"
#include "terminal/keys.hpp"
#include "terminal/session.hpp"
#include "text/strings.hpp"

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

}  // namespace

Result<void> Session::check_open() const {
  if (state() == TerminalState::open && lifecycle().state() == State::running) return {};
  const std::string fate = closing_ ? "is closed" : "has exited";
  return fail(ErrorCode::refused,
              "terminal " + id() + " " + fate + ". Its output can still be read; open another to go on");
}

Result<void> Session::send(const Input& input) {
  catch_up();
  if (auto open = check_open(); !open) return open;
  std::string keys;
  for (const auto& key : input.keys) {
    const auto bytes = key_bytes(key, screen_->application_cursor_keys());
    if (!bytes) return fail(bytes.error());
    keys += *bytes;
  }
  const bool submits = input.text && input.submit;
  if (submits && watch_ && watch_->phase() == ShellWatch::Phase::starting) {
    return fail(ErrorCode::refused,
                "the shell has not shown its first prompt, so a start-up file might take this for an answer. "
                "To answer one, send text with submit false, and the key Enter");
  }
  Result<std::string> line = typed(input.text.value_or(""));
  if (submits && watch_ && watch_->at_empty_prompt()) line = link_->carry(*input.text);
  if (!line) return fail(line.error());
  // The watch keeps a prompt's echo out of the output by itself, unless a background job's line ends it.
  const bool left_in_editor = had_others_ && !submits && keys.empty() && !text::contains(*line, "\r");
  const bool echo_is_logged = !watch_ || left_in_editor || watch_->phase() == ShellWatch::Phase::running ||
                              watch_->phase() == ShellWatch::Phase::starting;
  // Looked at first, since the program may change them as soon as it has its input.
  const auto modes = echo_is_logged ? std::optional(pty_.modes()) : std::nullopt;
  return type(*line + (submits ? "\r" : "") + keys).map([&] {
    if (modes) expect_echo(*line, *modes);
  });
}

void Session::expect_echo(std::string_view text, const os::Pty::Modes& modes) {
  constexpr std::size_t most = 256;
  // A program that reads bytes echoes them itself, if at all. One that reads lines leaves it to the terminal.
  if ((modes.longest_line && !modes.echoes) || screen_->on_alternate_screen()) return;
  for (const auto line : text::split(text, '\r')) {
    if (echoes_.size() < most && !text::trim(line).empty())
      echoes_.push_back({std::string(text::trim(line)), watch_ && modes.echoes});
  }
}

Result<void> Session::type(std::string_view bytes) {
  if (auto open = check_open(); !open || bytes.empty()) return open;
  // A line editor takes lines of any length, but what follows a command is for that command.
  auto gathering = Keyboard::Gathering::unforeseen;
  if (watch_ && watch_->phase() != ShellWatch::Phase::running) {
    gathering = watch_->command_queued() ? Keyboard::Gathering::at_once : Keyboard::Gathering::after_enter;
  }
  return keyboard_->type(bytes, gathering).map([&] {
    if (watch_) watch_->on_input(bytes);
    if (watch_ && bytes.ends_with('\x03')) follow_interrupt();
    finish_reported = false;
    changed.notify();
  });
}

/// A shell that is interrupted as it comes to its prompt may notice that only at the next key, and then drops
/// that key: `echo` would run as `cho`. Another interrupt does no harm there, and brings a clean prompt.
void Session::follow_interrupt(int repeats_left) {
  constexpr Duration time_to_answer{100};
  watch_->on_interrupt();
  interrupt_overdue_.start(time_to_answer, [this, repeats_left] {
    const auto self = shared_from_this();
    catch_up();
    if (!watch_) return;
    if (repeats_left > 0 && watch_->interrupt_unanswered() &&
        pty_.foreground_group() == range().leader().pid) {
      // A slow prompt is left to finish. One whose mark the interrupt has swallowed is already reading.
      if (watch_->phase() == ShellWatch::Phase::prompting && waits_for_input()() == false) {
        return follow_interrupt(repeats_left);
      }
      watch_->on_signal();
      os::send(range().leader(), {os::Signal::interrupt});
      return follow_interrupt(repeats_left - 1);
    }
    watch_->close_interrupt();
    changed.notify();
  });
}

Result<void> Session::resize(int cols, int rows) {
  catch_up();  // What was written for the old size is laid out for it.
  return check_size(cols, rows).and_then([&] { return check_open(); }).map([&] {
    screen_->resize({cols, rows});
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
    if (signal == TerminalSignal::interrupt) return type("\x03");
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
    const bool command_runs = watch_ && watch_->phase() == ShellWatch::Phase::running;
    if (targets.empty() || !command_runs) return not_the_shell();
  }

  if (watch_) watch_->on_signal();
  if (watch_ && signal == TerminalSignal::interrupt) follow_interrupt();
  finish_reported = false;
  const bool has_key = signal == TerminalSignal::interrupt || signal == TerminalSignal::suspend;
  if (has_key && pty_.signal_foreground(to_signal(signal))) return {};
  for (const auto& target : targets) os::send(target.id, {to_signal(signal)});
  return {};
}

}  // namespace paddock::terminal
