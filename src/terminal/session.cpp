#include "terminal/session.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "os/host/host.hpp"
#include "os/system/error.hpp"
#include "output/plain_text.hpp"
#include "terminal/locale.hpp"
#include "terminal/repainted.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::terminal {
namespace {

std::string still_there(const os::ProcessTable& processes, const range::Discretion& discretion) {
  const Process first = containment::describe({processes.front()}).front();
  const std::size_t more = processes.size() - 1;
  return text::one_line(discretion.shown(first), 80) + " (pid " + std::to_string(first.pid) + ") " +
         (more == 0 ? "is" : "and " + std::to_string(more) + " more are") + " still there";
}

void spell_out_inherited(Environment& changes, const std::vector<std::string>& inherited) {
  for (const std::string& entry : inherited) {
    for (const std::string_view name : variables_that_terminals_read) {
      if (os::sets_variable(entry, name) && entry.size() > name.size() + 1)
        changes.try_emplace(std::string(name), entry.substr(name.size() + 1));
    }
  }
}

}  // namespace

Result<void> check_size(int cols, int rows) {
  if (cols >= 2 && cols <= 1000 && rows >= 1 && rows <= 1000) return {};
  return fail(ErrorCode::limit_reached, "a terminal has 2 to 1000 columns and 1 to 1000 rows");
}

Session::Session(range::Context& its_context, std::string its_owner, const Command& command,
                 const TerminalOptions& options)
    : RangeWork(its_context, work::Kind::terminal, std::move(its_owner),
                options.label.empty() ? text::join(command.argv, " ") : options.label),
      scanner_(os::random_token(), {[this](std::string_view piece) { on_piece(piece); },
                                    [this](Mark mark) {
                                      if (shell_) shell_->on_mark(mark);
                                    }}),
      screen_(std::make_unique<screen::Screen>(screen::Size{options.cols, options.rows})),
      transcript_(screen_->size(), [this](std::string_view text) { store(text); }),
      answers_queries_(options.answer_queries),
      hooks_overdue_(context.loop) {
  command_line = text::one_line(text::join(command.argv, " "));
  if (options.raw_output) raw_.emplace([this](bool held) { range().pause_output(held); });
}

Result<range::Request> Session::prepare(Command command, const TerminalOptions& options,
                                        const range::Defaults& defaults) {
  command.env.insert({{"TERM", options.term}, {"COLUMNS", std::nullopt}, {"LINES", std::nullopt}});
  // These describe the host's own terminal. By them, a shell on macOS would save its history to the user's
  // file.
  for (const char* name : {"TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID"})
    command.env.try_emplace(name);
  const auto is_given = [&](const char* name) { return command.env.contains(name); };
  const std::array locale{"LANG", "LC_ALL", "LC_CTYPE"};
  if (!command.replace_env)
    spell_out_inherited(command.env, defaults.environment ? *defaults.environment : os::environment());
  if (!command.replace_env && std::ranges::none_of(locale, is_given)) command.env.merge(utf8_locale());
  auto link = ShellLink::open(command, link_handlers());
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
  request->order.leftovers.fate = wire::LeftoverRule::Fate::stopped;
  if (link_) request->order.scratch = link_->folder();
  return request;
}

Result<void> Session::start(work::Registry& registry, Result<range::Request> request) {
  auto started = registry.check_slot(owner, work::Group::terminals);
  try {
    if (started && request) {
      keyboard_.emplace(context.loop, pty_, std::move(input_));
      if (link_) link_->listen(context.loop);
    }
  } catch (const std::system_error& error) {
    started = os::cannot("open a terminal", error.code());
  }
  if (started) started = registry.launch(shared(), std::move(request));
  if (!started) {
    let_go_of_terminal();
    return started;
  }
  if (!raw_) registry.give_log(*this);
  registry.admit(shared(), "term");
  if (link_ && link_->dialect() != nullptr) await_hooks(*link_->dialect());
  return {};
}

void Session::on_output(Stream /*stream*/, std::string_view bytes) {
  scanner_.feed(bytes);
  if (shell_) shell_->on_batch_end();
  hook_replacement();
  ++frame_number_;
  if (answered_) grew.notify();
  changed.notify();
}

void Session::on_piece(std::string_view bytes) {
  if (raw_) raw_->append(bytes);
  // What is drawn on the alternate screen makes no sense as a stream, and is read as a screen.
  const bool on_main_screen = !screen_->on_alternate_screen();
  const screen::Position cursor = screen_->cursor();
  std::string stream;
  if (os::Pty::repaints()) {
    bytes = stream = feed_repainted(*screen_, bytes);
  } else {
    screen_->feed(bytes);
  }
  const std::string replies = screen_->take_replies();
  if (answers_queries_ && (!shell_ || !watch()->would_take_answers())) keyboard_->answer(replies);
  if (!shell_ || !watch()->in_editor()) note_answer(bytes);
  if (!on_main_screen) return;
  if (shell_) return shell_->on_output(bytes, cursor, screen_->size());
  transcript_.feed(bytes, cursor.row);
}

void Session::note_answer(std::string_view bytes) {
  if (answered_) return;
  if (screen_->on_alternate_screen() || (shell_ && sent_to_prompt_)) echo_lines_due_ = 0;
  for (; echo_lines_due_ > 0; --echo_lines_due_) {
    const std::size_t line_end = bytes.find('\n');
    if (line_end == std::string_view::npos) return;
    bytes.remove_prefix(line_end + 1);
  }
  output::PlainText plain;
  plain.feed(bytes, true);
  answered_ = screen_->on_alternate_screen() || !text::trim(plain.text()).empty();
}

void Session::on_range_changed() {
  // The shell's greeting can overtake the keeper's report, and is of no use without the shell's pid.
  if (!range().launching() && !settled() && !std::exchange(launched_, true) && link_)
    link_->begin_answering();
  if (!settled()) return;
  scanner_.finish();
  if (raw_) raw_->end();
  let_go_of_terminal();
  transcript_.break_off();
  if (screen_->on_alternate_screen() && !std::exchange(kept_last_screen_, true)) keep_last_screen();
  log.close();
  ++frame_number_;
  free_if_closed();
}

void Session::let_go_of_terminal() {
  hooks_overdue_.cancel();
  if (shell_) std::exchange(shell_, nullptr)->retire();
  keyboard_.reset();
  pty_.close();
  link_.reset();
}

void Session::request_stop(const wire::Stopping& stop) {
  closing_ = true;
  pty_.resume_output();
  // One whose program has exited is ending by itself, and keeps its own end.
  const bool ends_by_itself = has_exited() && lifecycle().phase() != Phase::unconfirmed &&
                              lifecycle().cause().value_or(StopCause::leftovers) == StopCause::leftovers;
  RangeWork::request_stop(ends_by_itself ? wire::Stopping{StopCause::leftovers} : stop);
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

std::function<Judgement(os::ProcessTable)> Session::judge() {
  const auto known = [](Activity activity, const std::string& reason) {
    return [=](const os::ProcessTable& /*members*/) { return Judgement{activity, reason}; };
  };
  if (state() != TerminalState::open) return known(Activity::unknown, "the program has exited");
  if (lifecycle().state() != State::running) return known(Activity::busy, "the terminal is closing");
  if (range().launching()) return known(Activity::busy, "the program is still starting");
  if (!shell_) return known(Activity::unknown, why_unwatched_);
  Judgement shell = watch()->judge();
  const bool running = watch()->phase() == ShellWatch::Phase::running;
  if (!running && watch()->phase() != ShellWatch::Phase::editing) return known(shell.activity, shell.reason);
  if (running && screen_->bracketed_paste() && shell_is_in_editor())
    shell = {Activity::unknown,
             "the shell is unwatched: it reads a line, and has shown none of Paddock's marks"};

  // The processes are looked at second, so that any which the shell started before its prompt is there to
  // see.
  return [found_alone = shell_->when_found_alone(), shell, running, tact = discretion,
          leader = range().leader().pid,
          foreground = pty_.foreground_group()](os::ProcessTable others) -> Judgement {
    const bool shell_seen =
        std::erase_if(others, [&](const auto& entry) { return entry.id.pid == leader; }) != 0;
    if (others.empty() && shell_seen) found_alone();
    if (shell.activity == Activity::busy && !running) return shell;
    std::ranges::stable_partition(others, [&](const auto& entry) { return entry.group == foreground; });
    if (!others.empty()) return {Activity::busy, still_there(others, tact)};
    if (shell.activity != Activity::idle || shell_seen) return shell;
    return {Activity::unknown, "the range's processes cannot be seen"};
  };
}

Draft<TerminalInfo> Session::describe() {
  catch_up();
  TerminalInfo info{.id = id(),
                    .owner = owner,
                    .label = label,
                    .state = state(),
                    .range = status(),
                    .cols = screen_->size().cols,
                    .rows = screen_->size().rows,
                    .cursor_row = screen_->cursor().row + 1,
                    .cursor_col = screen_->cursor().col + 1,
                    .cwd = folder,
                    .command = command_line};
  if (info.state != TerminalState::open) info.exit_code = info.range.exit_code;
  // With more input still to run, it would be taken for that input's.
  if (info.state == TerminalState::open && shell_ && watch()->in_editor() &&
      (watch()->finished() || finish_reported)) {
    info.exit_code = watch()->exit_code();
  }
  // A shell at its prompt listens on no port, and reading its descriptors would slow every command.
  const bool at_prompt = info.state == TerminalState::open && lifecycle().phase() == Phase::running &&
                         shell_ && watch()->in_editor();
  const range::Scan scan = members();
  const auto survey = [scan, verdict = judge(), tact = discretion,
                       shell = at_prompt ? range().leader().pid : 0](TerminalInfo& known) {
    os::ProcessTable table = scan();
    auto [activity, reason] = verdict(table);
    known.activity = activity;
    known.activity_reason = std::move(reason);
    std::erase_if(table, [&](const os::ProcessEntry& entry) { return entry.id.pid == shell; });
    if (scan) scan.add_members(known.range, table);
    for (auto* const list : {&known.range.processes, &known.range.spared, &known.range.leftovers})
      tact.apply(*list);
    known.leftovers = known.range.leftovers;
  };
  const bool is_slow = scan || !info.range.spared.empty() || !info.range.leftovers.empty();
  Draft<TerminalInfo> draft(std::move(info));
  if (is_slow) {
    draft.surveys.emplace_back(survey);
  } else {
    survey(draft.value);
  }
  draft.include(log_file(), [](TerminalInfo& known) -> auto& { return known.log; });
  return draft;
}

std::optional<std::string> Session::unread_screen() const {
  if (!screen_->on_alternate_screen() || settled() || frame_read_ == frame_number_) return std::nullopt;
  return screen_->text();
}

Draft<Excerpt> Session::excerpt(View view, const ReadOptions& options) {
  if (view == View::screen) return excerpt_of(screen_->text(), options);
  if (view == View::scrollback) return excerpt_of(screen_->scrollback_text() + screen_->text(), options);
  transcript_.flush();
  if (!options.consumes()) return read(options);
  answered_ = false;
  // Output from before a full-screen program stays unread until that has ended.
  if (screen_->on_alternate_screen() && !settled()) {
    frame_read_ = frame_number_;
    Excerpt whole = excerpt_of(screen_->text(), options);
    return Excerpt{.text = std::move(whole.text), .next_offset = log.cursor()};
  }
  Excerpt unread = log.read(options);
  settle_echoes(unread.text, echoes_);
  return unread;
}

Frame Session::frame() const {
  return {frame_number_, screen_->repaint(), screen_->size().cols, screen_->size().rows, settled()};
}

}  // namespace paddock::terminal
