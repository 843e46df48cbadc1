#include "terminal/session.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "os/host/host.hpp"
#include "output/plain_text.hpp"
#include "terminal/repainted.hpp"
#include "text/escape.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::terminal {
namespace {

constexpr Duration time_to_load_hooks = std::chrono::seconds(10);
constexpr Duration time_to_show_prompt = std::chrono::seconds(2);
constexpr Duration time_to_show_unmarked_prompt{50};

std::string still_there(const os::ProcessTable& processes) {
  const os::ProcessEntry& first = processes.front();
  const std::string line = os::command_line(first.id.pid);
  const std::size_t more = processes.size() - 1;
  return text::one_line(line.empty() ? first.name : line, 80) + " (pid " + std::to_string(first.id.pid) +
         ") " + (more == 0 ? "is" : "and " + std::to_string(more) + " more are") + " still there";
}

}  // namespace

Result<void> check_size(int cols, int rows) {
  if (cols >= 2 && cols <= 1000 && rows >= 1 && rows <= 1000) return {};
  return fail(ErrorCode::limit_reached, "a terminal has 2 to 1000 columns and 1 to 1000 rows");
}

Session::Session(os::Loop& loop, std::string owner_name, const Command& command,
                 const TerminalOptions& options)
    : owner(std::move(owner_name)),
      label(text::one_line(text::join(command.argv, " "))),
      loop_(loop),
      nonce_(os::random_token()),
      scanner_(nonce_,
               {[this](std::string_view piece) { on_piece(piece); }, [this](Mark mark) { on_mark(mark); }}),
      screen_(std::make_unique<screen::Screen>(screen::Size{options.cols, options.rows})),
      hooks_overdue_(loop),
      interrupt_overdue_(loop) {}

Result<void> Session::start(range::Ranges& ranges, Command command, const TerminalOptions& options) {
  command.env.insert({{"TERM", options.term}, {"COLUMNS", std::nullopt}, {"LINES", std::nullopt}});
  // These describe the host's own terminal. By them, a shell on macOS would save its history to the user's
  // file.
  for (const char* name : {"TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID"})
    command.env.try_emplace(name);
  auto link = ShellLink::open(loop_, command, nonce_,
                              [this](const Question& question) { return on_question(question); });
  if (!link) return fail(link.error());
  link_ = std::move(*link);

  auto request = range::describe(command, wire::Attachment::terminal);
  if (!request) return fail(request.error());
  auto ends = pty_.open(options.cols, options.rows);
  if (!ends) return fail(ends.error());
  keyboard_.emplace(loop_, pty_, std::move(ends->input));
  request->handles = std::move(ends->theirs);
  request->out = std::move(ends->output);
  request->order.size = {static_cast<std::uint16_t>(options.cols), static_cast<std::uint16_t>(options.rows)};
  if (link_) {
    request->order.scratch = link_->folder();
    watch_.emplace([this](std::string_view bytes) { log_.append(bytes); },
                   [this] { return had_others_ || range_->members().size() > 1; });
    hooks_overdue_.start(time_to_load_hooks,
                         [this] { stop_watching("the shell has not loaded Paddock's hooks"); });
  }
  // The table holds the session until the range has finished.
  auto range =
      ranges.start(std::move(request), {[this](Stream, std::string_view bytes) { on_output(bytes); }});
  if (!range) return fail(range.error());
  range_ = std::move(*range);
  subscription_ = range_->changed.subscribe([this] { on_range_changed(); });
  return {};
}

void Session::on_output(std::string_view bytes) {
  scanner_.feed(bytes);
  if (watch_) watch_->on_batch_end();
  ++frame_number_;
  changed.notify();
}

void Session::on_piece(std::string_view bytes) {
  // What is drawn on the alternate screen makes no sense as a stream, and is read as a screen.
  const bool on_main_screen = !screen_->on_alternate_screen();
  std::string stream;
  if (os::Pty::repaints()) {
    bytes = stream = feed_repainted(*screen_, bytes);
  } else {
    screen_->feed(bytes);
  }
  const std::string replies = screen_->take_replies();
  if (!watch_ || !watch_->would_take_answers()) keyboard_->answer(replies);
  if (!on_main_screen) return;
  if (watch_) return watch_->on_output(bytes);
  log_.append(bytes);
}

void Session::on_mark(Mark mark) {
  if (!watch_) return;
  if (mark.kind == Mark::Kind::output_ends) tidy_after_command();
  watch_->on_mark(mark);
  if (mark.kind == Mark::Kind::ready && watch_->phase() == ShellWatch::Phase::editing)
    hooks_overdue_.cancel();
}

/// A command that was killed, or printed garbage, can leave behind what would hide the next one's output.
void Session::tidy_after_command() {
  constexpr std::string_view terminator = "\x1b\\";  // Ends any unfinished sequence, and shows as nothing.
  keyboard_->forget_unsent_answers();
  screen_->feed(terminator);
  if (screen_->on_alternate_screen()) screen_->feed("\x1b[?1049l");
  const output::Ring& ring = log_.ring();
  const auto recent = ring.end() - std::min<output::Offset>(ring.end(), text::longest_escape);
  const std::string_view tail = ring.from(std::max(recent, log_.cursor()));
  if (output::PlainText().feed(tail, false) < tail.size()) log_.append(terminator);
}

std::string Session::on_question(const Question& question) {
  const auto self = shared_from_this();
  range_->catch_up();  // The marks that the shell wrote before it asked.
  hooks_overdue_.cancel();
  if (question.kind == Question::Kind::farewell) stop_watching(question.doubt);
  if (!watch_) return {};
  if (question.kind == Question::Kind::greeting) {
    shell_image_ = os::image_of(range_->leader().pid);
    return {};
  }
  keyboard_->withdraw_stray_answers();
  const bool marked = question.kind == Question::Kind::prompt;
  hooks_overdue_.start(marked ? time_to_show_prompt : time_to_show_unmarked_prompt, [this] {
    if (watch_) watch_->assume_prompt();
    changed.notify();
  });
  return watch_->on_question(question, !keyboard_->drained() || pty_.has_any_input());
}

void Session::stop_watching(std::string why) {
  if (!watch_) return;
  watch_->release_held();
  watch_.reset();
  why_unwatched_ = std::move(why);
  changed.notify();
}

void Session::catch_up() {
  range_->catch_up();
  if (!watch_ || shell_image_.empty() || watch_->finished() || state() != TerminalState::open) return;
  // A shell that has only just exited has no image either.
  if (os::image_of(range_->leader().pid) != shell_image_ && os::is_alive(range_->leader())) {
    stop_watching("the shell has replaced itself with another program");
  }
}

void Session::on_range_changed() {
  const auto self = shared_from_this();
  // The shell's greeting can overtake the keeper's report, and is of no use without the shell's pid.
  if (!range_->starting() && !std::exchange(launched_, true) && link_) link_->begin_answering();
  const Status& facts = range_->facts();
  if (facts.state == State::running && (facts.exit_code || facts.signal)) return range_->stop({});
  if (range_->finished()) {
    scanner_.finish();
    log_.close();
    hooks_overdue_.cancel();
    interrupt_overdue_.cancel();
    keyboard_.reset();
    pty_.close();
    link_.reset();
    watch_.reset();
    ++frame_number_;
    free_if_closed();
  }
  changed.notify();
}

void Session::close(std::string reason) {
  closing_ = true;
  pty_.resume_output();
  range_->stop(std::move(reason));
  free_if_closed();
}

void Session::free_if_closed() {
  if (state() != TerminalState::closed) return;
  // Only the last screen is kept, without its scrollback.
  const std::string last = screen_->repaint();
  screen_ = std::make_unique<screen::Screen>(screen_->size());
  screen_->feed(last);
}

TerminalState Session::state() const {
  const Status& facts = range_->facts();
  if (closing_ && facts.confirmed_empty) return TerminalState::closed;
  return facts.exit_code || facts.signal || range_->finished() ? TerminalState::exited : TerminalState::open;
}

os::ProcessTable Session::foreground() const {
  os::ProcessTable members = range_->members();
  std::erase_if(members,
                [group = pty_.foreground_group()](const auto& entry) { return entry.group != group; });
  return members;
}

std::optional<bool> Session::waits_for_input() const {
  if (state() != TerminalState::open) return std::nullopt;
  // Looked at first: one that sleeps in a read after all input is gone has begun a new wait.
  const bool input_taken = keyboard_->drained() && !pty_.has_unread_input();
  const auto awaited = pty_.is_awaited_by(foreground());
  return awaited ? std::optional(*awaited && input_taken) : std::nullopt;
}

Judgement Session::judge() {
  if (state() != TerminalState::open) return {Activity::unknown, "the program has exited"};
  if (range_->facts().state != State::running) return {Activity::busy, "the terminal is closing"};
  if (!watch_) return {Activity::unknown, why_unwatched_};
  Judgement shell = watch_->judge();
  if (shell.activity == Activity::busy && watch_->phase() != ShellWatch::Phase::running) return shell;

  os::ProcessTable others = range_->members();
  const bool shell_seen =
      std::erase_if(others, [&](const auto& entry) { return entry.id.pid == range_->leader().pid; }) != 0;
  had_others_ = !others.empty();
  if (had_others_) return {Activity::busy, still_there(others)};
  if (shell.activity != Activity::idle) return shell;
  if (!shell_seen) return {Activity::unknown, "the range's processes cannot be seen"};
  return shell;
}

TerminalInfo Session::info() {
  catch_up();
  Judgement judgement = judge();
  TerminalInfo info{.id = id,
                    .owner = owner,
                    .label = label,
                    .state = state(),
                    .activity = judgement.activity,
                    .activity_reason = std::move(judgement.reason),
                    .range = range_->status(),
                    .cols = screen_->size().cols,
                    .rows = screen_->size().rows,
                    .cursor_row = screen_->cursor().row + 1,
                    .cursor_col = screen_->cursor().col + 1};
  info.exit_code = info.range.exit_code;
  if (info.state == TerminalState::open && watch_ && watch_->phase() == ShellWatch::Phase::editing) {
    info.exit_code = watch_->exit_code();
  }
  return info;
}

std::optional<std::string> Session::unread_screen() const {
  if (!screen_->on_alternate_screen() || frame_read_ == frame_number_) return std::nullopt;
  return screen_->text();
}

Excerpt Session::read(View view, const ReadOptions& options) {
  if (view == View::screen) return excerpt_of(screen_->text(), options);
  if (view == View::scrollback) return excerpt_of(screen_->scrollback_text() + screen_->text(), options);
  if (options.offset) return log_.read(options);
  // Output from before a full-screen program stays unread until that has ended.
  if (screen_->on_alternate_screen()) {
    frame_read_ = frame_number_;
    Excerpt whole = excerpt_of(screen_->text(), options);
    return {.text = std::move(whole.text), .next_offset = log_.cursor()};
  }
  Excerpt excerpt = log_.read(options);
  settle_echoes(excerpt.text, echoes_);
  return excerpt;
}

Frame Session::frame() const {
  return {frame_number_, screen_->repaint(), screen_->size().cols, screen_->size().rows, range_->finished()};
}

}  // namespace paddock::terminal
