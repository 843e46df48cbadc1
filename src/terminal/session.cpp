#include "terminal/session.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "os/host/host.hpp"
#include "os/system/error.hpp"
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

Session::Session(range::Context& context, std::string its_owner, const Command& command,
                 const TerminalOptions& options)
    : RangeEntry(context, work::Kind::terminal, std::move(its_owner), text::join(command.argv, " ")),
      context_(context),
      nonce_(os::random_token()),
      scanner_(nonce_,
               {[this](std::string_view piece) { on_piece(piece); }, [this](Mark mark) { on_mark(mark); }}),
      screen_(std::make_unique<screen::Screen>(screen::Size{options.cols, options.rows})),
      hooks_overdue_(context.loop),
      interrupt_overdue_(context.loop) {}

Result<range::Request> Session::prepare(Command command, const TerminalOptions& options,
                                        const range::Defaults& defaults) {
  command.env.insert({{"TERM", options.term}, {"COLUMNS", std::nullopt}, {"LINES", std::nullopt}});
  // These describe the host's own terminal. By them, a shell on macOS would save its history to the user's
  // file.
  for (const char* name : {"TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID"})
    command.env.try_emplace(name);
  auto link =
      ShellLink::open(command, nonce_, [this](const Question& question) { return on_question(question); });
  if (!link) return fail(link.error());
  link_ = std::move(*link);

  auto request = range::describe(command, wire::Attachment::terminal, defaults);
  if (!request) return fail(request.error());
  auto ends = pty_.open(options.cols, options.rows);
  if (!ends) return fail(ends.error());
  input_ = std::move(ends->input);
  request->handles = std::move(ends->theirs);
  request->out = std::move(ends->output);
  request->order.size = {static_cast<std::uint16_t>(options.cols), static_cast<std::uint16_t>(options.rows)};
  if (link_) request->order.scratch = link_->folder();
  return request;
}

Result<void> Session::start(work::Registry& registry, Result<range::Request> request) {
  auto started = registry.check_slot(owner, work::Group::terminals);
  try {
    if (started && request) {
      keyboard_.emplace(context_.loop, pty_, std::move(input_));
      if (link_) link_->listen(context_.loop);
    }
  } catch (const std::system_error& error) {
    started = os::cannot("open a terminal", error.code());
  }
  if (started) started = registry.launch(shared(), std::move(request));
  if (!started) {
    let_go_of_terminal();
    return started;
  }
  registry.admit(shared(), "term");
  if (!link_) return {};
  watch_.emplace([this](std::string_view bytes) { log.append(bytes); },
                 [this] { return had_others_ || range().members()().size() > 1; });
  hooks_overdue_.start(time_to_load_hooks,
                       [this] { stop_watching("the shell has not loaded Paddock's hooks"); });
  return {};
}

void Session::on_output(Stream /*stream*/, std::string_view bytes) {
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
  log.append(bytes);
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
  const output::Ring& ring = log.ring();
  const auto recent = ring.end() - std::min<output::Offset>(ring.end(), text::longest_escape);
  const std::string_view tail = ring.from(std::max(recent, log.cursor()));
  if (output::PlainText().feed(tail, false) < tail.size()) log.append(terminator);
}

std::string Session::on_question(const Question& question) {
  const auto self = shared_from_this();
  range().catch_up();  // The marks that the shell wrote before it asked.
  hooks_overdue_.cancel();
  if (question.kind == Question::Kind::farewell) stop_watching(question.doubt);
  if (!watch_) return {};
  if (question.kind == Question::Kind::greeting) {
    shell_image_ = os::image_of(range().leader().pid);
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
  range().catch_up();
  if (!watch_ || shell_image_.empty() || watch_->finished() || state() != TerminalState::open) return;
  // A shell that has only just exited has no image either.
  if (os::image_of(range().leader().pid) != shell_image_ && os::is_alive(range().leader())) {
    stop_watching("the shell has replaced itself with another program");
  }
}

void Session::on_range_changed() {
  // The shell's greeting can overtake the keeper's report, and is of no use without the shell's pid.
  if (!range().launching() && !settled() && !std::exchange(launched_, true) && link_)
    link_->begin_answering();
  if (has_exited() && lifecycle().phase() == Phase::running) return range().stop(StopCause::leftovers);
  if (!settled()) return;
  scanner_.finish();
  log.close();
  let_go_of_terminal();
  ++frame_number_;
  free_if_closed();
}

void Session::let_go_of_terminal() {
  hooks_overdue_.cancel();
  interrupt_overdue_.cancel();
  keyboard_.reset();
  pty_.close();
  link_.reset();
  watch_.reset();
}

void Session::stop(StopCause cause, const std::string& reason) {
  closing_ = true;
  pty_.resume_output();
  // One whose program has exited is ending by itself, and keeps its own end.
  if (lifecycle().cause() != StopCause::leftovers || lifecycle().phase() == Phase::unconfirmed)
    range().stop(cause, reason);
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
  if (closing_ && lifecycle().proof()) return TerminalState::closed;
  return has_exited() || settled() ? TerminalState::exited : TerminalState::open;
}

Deferred<std::optional<bool>> Session::waits_for_input() const {
  if (state() != TerminalState::open) return already(std::optional<bool>());
  if (range().launching()) return already(std::optional(false));
  // Looked at first: one that sleeps in a read after all input is gone has begun a new wait.
  const bool input_taken = keyboard_->drained() && !pty_.has_unread_input();
  return [input_taken, members = range().members(), group = pty_.foreground_group(), device = pty_.device()] {
    os::ProcessTable foreground = members();
    std::erase_if(foreground, [&](const auto& entry) { return entry.group != group; });
    const auto awaited = os::Pty::is_awaited_by(device, foreground);
    return awaited ? std::optional(*awaited && input_taken) : std::nullopt;
  };
}

Deferred<Judgement> Session::judge() {
  const auto known = [](Activity activity, std::string reason) {
    return already(Judgement{activity, std::move(reason)});
  };
  if (state() != TerminalState::open) return known(Activity::unknown, "the program has exited");
  if (lifecycle().state() != State::running) return known(Activity::busy, "the terminal is closing");
  if (range().launching()) return known(Activity::busy, "the program is still starting");
  if (!watch_) return known(Activity::unknown, why_unwatched_);
  Judgement shell = watch_->judge();
  if (shell.activity == Activity::busy && watch_->phase() != ShellWatch::Phase::running)
    return already(shell);

  // The processes are looked at second, so that any which the shell started before its prompt is there to
  // see.
  return [self = shared(), shell, members = range().members(), leader = range().leader().pid]() -> Judgement {
    os::ProcessTable others = members();
    const bool shell_seen =
        std::erase_if(others, [&](const auto& entry) { return entry.id.pid == leader; }) != 0;
    self->had_others_ = !others.empty();
    if (!others.empty()) return {Activity::busy, still_there(others)};
    if (shell.activity != Activity::idle || shell_seen) return shell;
    return {Activity::unknown, "the range's processes cannot be seen"};
  };
}

Deferred<TerminalInfo> Session::describe() {
  catch_up();
  TerminalInfo info{.id = id(),
                    .owner = owner,
                    .label = label,
                    .state = state(),
                    .cols = screen_->size().cols,
                    .rows = screen_->size().rows,
                    .cursor_row = screen_->cursor().row + 1,
                    .cursor_col = screen_->cursor().col + 1,
                    .cwd = folder};
  if (info.state == TerminalState::open && watch_ && watch_->phase() == ShellWatch::Phase::editing) {
    info.exit_code = watch_->exit_code();
  }
  return [info, judgement = judge(), look_up = status()]() mutable {
    auto [activity, reason] = judgement();
    info.activity = activity;
    info.activity_reason = std::move(reason);
    info.range = look_up();
    if (info.state != TerminalState::open) info.exit_code = info.range.exit_code;
    return std::move(info);
  };
}

std::optional<std::string> Session::unread_screen() const {
  if (!screen_->on_alternate_screen() || frame_read_ == frame_number_) return std::nullopt;
  return screen_->text();
}

Excerpt Session::excerpt(View view, const ReadOptions& options) {
  if (view == View::screen) return excerpt_of(screen_->text(), options);
  if (view == View::scrollback) return excerpt_of(screen_->scrollback_text() + screen_->text(), options);
  if (options.offset) return log.read(options);
  // Output from before a full-screen program stays unread until that has ended.
  if (screen_->on_alternate_screen()) {
    frame_read_ = frame_number_;
    Excerpt whole = excerpt_of(screen_->text(), options);
    return {.text = std::move(whole.text), .next_offset = log.cursor()};
  }
  Excerpt unread = log.read(options);
  settle_echoes(unread.text, echoes_);
  return unread;
}

Frame Session::frame() const {
  return {frame_number_, screen_->repaint(), screen_->size().cols, screen_->size().rows, settled()};
}

}  // namespace paddock::terminal
