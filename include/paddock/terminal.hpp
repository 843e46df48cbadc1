#pragma once

#include <cstdint>
#include <optional>
#include <paddock/callback.hpp>
#include <paddock/error.hpp>
#include <paddock/reading.hpp>
#include <paddock/status.hpp>
#include <paddock/view.hpp>
#include <string>
#include <vector>

namespace paddock {

struct TerminalOptions {
  int cols = 120;  ///< 2 to 1000.
  int rows = 40;   ///< 1 to 1000.
  std::string term = "xterm-256color";
  /// How long opening waits for a watched shell's first prompt. For another program it waits at most 1 s.
  Duration wait = std::chrono::seconds(10);
  /// Keeps the raw output for `Terminal::read_raw`. Programs that get ahead of that reader wait for it.
  bool raw_output = false;
  /// Turn this off if the raw output goes to an emulator that answers the programs' queries itself.
  bool answer_queries = true;
  std::string label{};                   ///< By default, the command.
  std::optional<std::string> command{};  ///< Submitted at the first prompt.
  /// Opening then waits as a send with these does, or without a command as a read. It counts from the call.
  ReadOptions read{};
};

enum class TerminalState { open, exited, closed };

/// `idle` is proven: a watched shell is at an empty prompt, and nothing else lives in the range.
enum class Activity { idle, busy, unknown };

enum class TerminalSignal { interrupt, terminate, kill, suspend, hangup };

enum class View {
  unread,      ///< New output, which this consumes. On the alternate screen, the screen.
  screen,      ///< One line for each row.
  scrollback,  ///< With the screen at its end. An offset counts bytes of this text.
};

/// Sent in this order: `text`, Enter if there is text to submit, `keys`.
struct Input {
  /// Submitted at a watched shell's empty prompt, it arrives intact as one command. Anywhere else it is
  /// typed; several lines that are submitted are pasted, if the program tells a paste from typing.
  std::optional<std::string> text{};
  bool submit = true;
  /// `Enter`, `Tab`, `Escape`, `Up`, `C-c`, `M-x`, `F5`, or any one character.
  std::vector<std::string> keys{};
};

struct TerminalInfo {
  std::string id{};
  std::string owner{};
  std::string label{};
  TerminalState state = TerminalState::open;
  Activity activity = Activity::unknown;
  std::string activity_reason{};  ///< Empty only when idle.
  /// Of the command that has just finished in a watched shell; once the program has exited, the program's.
  std::optional<int> exit_code{};
  Status range{};
  int cols = 0;
  int rows = 0;
  int cursor_row = 1;  ///< From 1.
  int cursor_col = 1;
  std::filesystem::path cwd{};       ///< Where the program was started.
  std::vector<Process> leftovers{};  ///< What still ran when the program exited, and was stopped.
  std::optional<LogFile> log{};      ///< As a job's. One with `raw_output` has none.
  std::string command{};             ///< The program and its arguments, on one line.
};

struct HighlightedRow {
  int row = 1;  ///< From 1.
  std::string text{};
};

struct TerminalReply : TerminalInfo {
  Excerpt output{};
  WaitEnd wait = WaitEnd::elapsed;
  /// An estimate from the kernel. Not set where it cannot be observed.
  std::optional<bool> waiting_for_input{};
  /// On the alternate screen, the rows that stand out by inverse or background colour.
  std::vector<HighlightedRow> highlighted{};
  std::optional<std::string> matched_line{};  ///< The line of `output` in which `until` was found.
  bool input_unread = false;                  ///< The wait is over, and nothing has read what was sent.
  /// The foreground program passes the terminal on to somewhere that cannot be seen, as ssh and tmux do.
  bool relayed = false;
  bool activity_changed = false;  ///< Since the last reply, or its reason has.
};

/// The screen, for showing it in a real terminal.
struct Frame {
  std::uint64_t number = 0;  ///< Grows whenever the screen may have changed.
  std::string repaint{};     ///< Escape sequences of Paddock's own making.
  int cols = 0;
  int rows = 0;
  bool last = false;
};

/// Refers to a terminal, which stays open without it.
class Terminal : public detail::WorkView {
 public:
  using WorkView::WorkView;

  [[nodiscard]] const std::string& id() const;
  [[nodiscard]] TerminalInfo info() const;
  Pending info(Callback<TerminalInfo> done) const;
  /// An estimate from the kernel. Not set where it cannot be observed.
  [[nodiscard]] std::optional<bool> waiting_for_input() const;

  /// Sends, then waits as `read` does. Input is sent whole or refused. A watched shell is refused submitted
  /// text while another send waits, or a person is typing, since the two commands could not be told apart.
  [[nodiscard]] Result<TerminalReply> send(const Input& input, const ReadOptions& options = {}) const;
  Pending send(const Input& input, const ReadOptions& options, Callback<Result<TerminalReply>> done) const;
  /// Passes on a person's keystrokes as they are, and does not wait.
  [[nodiscard]] Result<void> type(std::string_view bytes) const;

  /// Waits until a watched shell's command has finished, or the program seems to want input or has exited.
  TerminalReply read(View view = View::unread,
                     const ReadOptions& options = {}) const;  // NOLINT(modernize-use-nodiscard)
  Pending read(View view, const ReadOptions& options, Callback<TerminalReply> done) const;
  /// Waits for a frame whose number is above `after`. Frames are not queued, so a slow viewer slows nothing.
  [[nodiscard]] Frame frame(std::uint64_t after, std::optional<Duration> timeout = std::nullopt) const;
  Pending frame(std::uint64_t after, std::optional<Duration> timeout, Callback<Frame> done) const;

  /// As `Range::read`, with `TerminalOptions::raw_output`: every byte but Paddock's own marks. It changes
  /// no other read.
  [[nodiscard]] Result<std::string> read_raw(std::size_t max_bytes = std::size_t{64} << 10) const;
  Pending read_raw(std::size_t max_bytes, Callback<Result<std::string>> done) const;
  /// Ends the raw output, so that nothing waits for its reader any more.
  void close_raw() const;

  [[nodiscard]] Result<void> resize(int cols, int rows) const;
  /// Reaches the foreground work. `kill` may not target the terminal's own program: close it instead.
  [[nodiscard]] Result<void> signal(TerminalSignal signal) const;

  /// Waits until the program has exited and its range is gone, or a stop is unconfirmed. It reads nothing.
  TerminalInfo wait_for_end() const;  // NOLINT(modernize-use-nodiscard)
  Pending wait_for_end(Callback<TerminalInfo> done) const;

  /// Stops the whole range. The state is `closed` only once that is gone; else see `range.detail`.
  TerminalInfo close(Requester requester = Requester::program) const;  // NOLINT(modernize-use-nodiscard)
  Pending close(Callback<TerminalInfo> done) const;
};

struct OpenedTerminal {
  Terminal terminal;
  TerminalReply reply;  ///< What it showed as it started, and then the output of `TerminalOptions::command`.
  std::optional<Error> not_sent{};  ///< Why that command was not sent. The terminal is open all the same.
};

std::string_view name(TerminalState state);
std::string_view name(Activity activity);

}  // namespace paddock
