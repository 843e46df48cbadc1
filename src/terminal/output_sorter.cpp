#include "terminal/output_sorter.hpp"

#include <algorithm>
#include <cctype>
#include <span>
#include <utility>

#include "text/strings.hpp"

namespace paddock::terminal {
namespace {

constexpr std::size_t most_held = std::size_t{64} << 10;
constexpr std::size_t most_typed_lines = 32;

std::string render(std::string_view bytes, screen::Size size, int column = 0) {
  std::string text;
  Transcript page({size.cols, screen::Size::max_rows}, [&](std::string_view more) { text += more; });
  page.feed("\x1b[" + std::to_string(column + 1) + "G", 1);
  page.feed(bytes);
  page.break_off();
  return text.substr(std::min({text.find_first_not_of(' '), static_cast<std::size_t>(column), text.size()}));
}

/// With their line ends.
std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    lines.emplace_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

bool is_blank(std::string_view text) { return text::trim(text).empty(); }

/// With 0 for each number, such as a clock's.
std::string shape_of(std::string_view line) {
  std::string shape;
  for (const char c : line) {
    const bool is_digit = c >= '0' && c <= '9';
    if (!is_digit || !shape.ends_with('0')) shape += is_digit ? '0' : c;
  }
  return shape;
}

/// Each line of a background job's can have cut the echo short, and then begins with a piece of it.
bool remove_pieces(std::span<std::string> lines, std::string_view echo, int& tries_left) {
  if (is_blank(echo)) return true;
  if (lines.empty() || --tries_left < 0) return false;
  std::string& line = lines.back();
  for (std::size_t size = std::min(echo.size(), line.size()) + 1; size-- > 0;) {
    if (!line.starts_with(echo.substr(echo.size() - size)) ||
        !remove_pieces(lines.first(lines.size() - 1), echo.substr(0, echo.size() - size), tries_left)) {
      continue;
    }
    line.erase(0, size);
    return true;
  }
  return false;
}

void remove_pieces(std::span<std::string> lines, std::string_view echo) {
  int tries_left = 10'000;
  remove_pieces(lines, echo, tries_left);
}

/// For an echo of which nothing ends a line. Most often a job's line has followed all of it.
void remove_overrun_echo(std::span<std::string> lines, std::string_view echo) {
  const auto begins_with_it = [&](const std::string& line) { return line.starts_with(echo); };
  const auto candidates = std::ranges::count_if(lines, begins_with_it);
  if (candidates == 0) remove_pieces(lines, echo);
  if (candidates == 1) std::ranges::find_if(lines, begins_with_it)->erase(0, echo.size());
}

/// Where `sent` ends, for each place in the line at which a prompt may have come before it.
std::vector<std::size_t> ends_of_command(std::string_view line, std::string_view sent) {
  std::vector<std::size_t> ends;
  for (std::size_t at = line.find(sent); at != std::string_view::npos; at = line.find(sent, at + 1)) {
    const auto before = static_cast<unsigned char>(at == 0 ? ' ' : line[at - 1]);
    if (std::isalnum(before) == 0 && before != '/') ends.push_back(at + sent.size());
  }
  return ends;
}

/// What a background job has added to the repaint of `sent`, which is in one of these lines. The shell makes
/// three writes: the erasure with the whole prompt, the command, and the line end. A job's text can follow
/// each of them.
std::string without_repaint(std::vector<std::string> lines, std::string_view sent, screen::Size size) {
  const auto may_be_echo = [&](const std::string& line) { return !ends_of_command(line, sent).empty(); };
  if (std::ranges::count_if(lines, may_be_echo) > 1) return text::join(lines, "");
  auto echo = std::ranges::find_if(lines, may_be_echo);
  if (echo == lines.end())
    echo = std::ranges::find_if(lines, [&](const auto& line) { return text::contains(line, sent); });
  auto ends = ends_of_command(*echo, sent);
  if (ends.empty()) ends.push_back(echo->find(sent) + sent.size());

  const bool was_parted_from_prompt = text::trim(*echo).starts_with(sent);
  const auto late_line_end = std::find_if(echo, lines.end(), is_blank);
  const bool is_ended = late_line_end == lines.end();
  const bool may_have_right_prompt = std::ssize(*echo) >= size.cols;
  const auto is_last_but_for_prompt = [&](std::size_t end) {
    const std::string_view rest = std::string_view(*echo).substr(end);
    return is_blank(rest) || (may_have_right_prompt && rest.starts_with("  "));
  };
  const bool is_alone = is_ended && std::ranges::any_of(ends, is_last_but_for_prompt);
  echo->erase(0, ends.front());
  if (is_alone || is_blank(*echo)) {
    echo->clear();
  } else if (!is_ended) {
    late_line_end->clear();
  }
  return text::join(std::span(was_parted_from_prompt ? lines.begin() : echo, lines.end()), "");
}

}  // namespace

void OutputSorter::on_output(std::string_view bytes, screen::Position cursor, screen::Size size) {
  size_ = size;
  if (drawing_) {
    *drawing_ += bytes;
    if (drawing_->size() > most_held) held_ += *std::exchange(drawing_, std::nullopt);
  } else if (stretch_ >= Stretch::prompt) {
    if (held_.empty()) held_from_column_ = cursor.col;
    held_ += bytes;
  } else if (stretch_ != Stretch::echo) {
    transcript_.feed(bytes, cursor.row);
  } else if (const std::size_t line_end = bytes.find('\n'); line_end != std::string_view::npos) {
    stretch_ = Stretch::command;
    transcript_.feed(bytes.substr(line_end + 1));
  }
  if (held_.size() > most_held) release_held();
}

void OutputSorter::on_typed(std::string_view bytes) {
  constexpr std::size_t longest = 4096;
  for (const char byte : bytes) {
    if (byte == '\x03') typed_lines_.back() += "^C";
    if (byte == '\r' || byte == '\n' || byte == '\x03') {
      if (typed_lines_.size() == most_typed_lines) typed_lines_.erase(typed_lines_.begin());
      typed_lines_.emplace_back();
    } else if (typed_lines_.back().size() < longest) {
      typed_lines_.back() += byte;
    }
  }
}

std::vector<std::string> OutputSorter::take_held_lines() {
  return lines_of(render(std::exchange(held_, {}), size_, std::exchange(held_from_column_, 0)));
}

std::optional<std::size_t> OutputSorter::remove_echo(std::vector<std::string>& lines) {
  struct Match {
    std::size_t line;
    std::size_t size;
    std::size_t typed;
  };
  std::optional<Match> best;
  for (std::size_t typed = 0; typed + 1 < typed_lines_.size(); ++typed) {
    const std::string_view sent = text::trim(typed_lines_[typed]);
    for (std::size_t at = 0; at < lines.size(); ++at) {
      const std::string_view shown = text::trim(lines[at]);
      const std::size_t size = std::min(sent.size(), shown.size());
      const bool fits = sent.ends_with(shown) || (!sent.empty() && shown.ends_with(sent));
      if (fits && (!best || size > best->size)) best = {at, size, typed};
    }
  }
  if (!best) return std::nullopt;
  const std::string_view sent = text::trim(typed_lines_[best->typed]);
  std::string& line = lines[best->line];
  line.resize(line.find_last_not_of(" \t\r\n") + 1 - best->size);  // A job's unfinished line stays.
  if (is_blank(line)) line.clear();
  const auto earlier = std::span(lines).first(best->line);
  if (best->size == 0) {
    remove_overrun_echo(earlier, sent);
  } else {
    remove_pieces(earlier, sent.substr(0, sent.size() - best->size));
  }
  typed_lines_.erase(typed_lines_.begin(),
                     typed_lines_.begin() + static_cast<std::ptrdiff_t>(best->typed) + 1);
  return best->line + 1;
}

std::optional<std::string> OutputSorter::take_repainted_line() {
  const std::size_t erasure = held_.rfind("\x1b[J");
  if (erasure == std::string::npos || typed_lines_.size() < 2) return std::nullopt;
  const std::string painted = render(std::string_view(held_).substr(erasure), size_);
  const auto size_shown = [&](std::string_view typed) {
    return text::contains(painted, text::trim(typed)) ? text::trim(typed).size() : 0;
  };
  const auto sent = std::ranges::max_element(typed_lines_.begin(), typed_lines_.end() - 1, {}, size_shown);
  if (size_shown(*sent) == 0) return std::nullopt;
  held_.resize(erasure);
  typed_lines_.erase(typed_lines_.begin(), sent);  // Earlier programs have read those.
  return without_repaint(lines_of(painted), text::trim(typed_lines_.front()), size_);
}

void OutputSorter::on_command_start(Echo echo) {
  drawing_.reset();
  const auto after_repaint = take_repainted_line();
  auto lines = take_held_lines();
  if (after_repaint) {
    // The erasure ends the first echo, in place of the shell's line end.
    if (!lines.empty() && !lines.back().ends_with('\n')) lines.back() += '\n';
    lines.emplace_back();
  }
  remove_echo(lines);
  lines.push_back(after_repaint.value_or(""));
  if (echo == Echo::has_come && may_have_others_()) pass_on(text::join(lines, ""));
  transcript_.break_off();
  stretch_ = echo == Echo::is_next ? Stretch::echo : Stretch::command;
}

bool OutputSorter::end_editing_without_command() {
  auto lines = take_held_lines();
  // An empty line or a comment brings no complaint, whatever a background job prints after it.
  const bool sent_a_command = typed_lines_.size() > 1 && [](std::string_view line) {
    return !line.empty() && line[0] != '#' && !line.ends_with("^C") && !text::contains(line, "!");
  }(text::trim(typed_lines_[typed_lines_.size() - 2]));
  const auto after_echo = remove_echo(lines);
  const auto rest =
      lines.begin() + static_cast<std::ptrdiff_t>(std::min(after_echo.value_or(1), lines.size()));
  if (may_have_others_()) pass_on(text::join(std::span(lines.begin(), rest), ""));
  const std::string complaint = text::join(std::span(rest, lines.end()), "");
  pass_on(complaint);
  return sent_a_command && !is_blank(complaint);
}

bool OutputSorter::on_hooks_begin() {
  drawing_.reset();
  const bool complained = stretch_ == Stretch::editor && end_editing_without_command();
  release_held();
  transcript_.break_off();
  stretch_ = Stretch::hooks;
  return complained;
}

bool OutputSorter::on_prompt_due() {
  if (stretch_ == Stretch::prompt) return false;
  // Without our first hook, what the others printed went with the command's output, and shows nothing of a
  // theme.
  const bool hooks_were_marked = stretch_ == Stretch::hooks;
  const bool complained = !hooks_were_marked && on_hooks_begin();
  if (hooks_were_marked) pass_on_unfamiliar(transcript_.take_pending());
  stretch_ = Stretch::prompt;
  prompt_was_marked_ = false;
  return complained;
}

void OutputSorter::pass_on_unfamiliar(std::string_view text) {
  const auto lines = lines_of(text);
  std::set<std::string> shapes;
  for (const std::string& line : lines) shapes.insert(shape_of(line));
  if (!has_prompted_) {
    every_prompts_shapes_.merge(shapes);
    return pass_on(text);
  }
  std::erase_if(every_prompts_shapes_, [&](const std::string& shape) { return !shapes.contains(shape); });
  std::string news;
  for (const std::string& line : lines) {
    const bool repeated = !may_have_others_() && last_prompts_lines_.contains(line);
    if (!repeated && !every_prompts_shapes_.contains(shape_of(line))) news += line;
  }
  pass_on(news);
  last_prompts_lines_ = {lines.begin(), lines.end()};
}

void OutputSorter::on_prompt_overdue() {
  release_held();
  stretch_ = Stretch::command;
}

void OutputSorter::on_drawing(bool begins) {
  if (begins && stretch_ == Stretch::command) {
    transcript_.break_off();
    stretch_ = Stretch::maybe_prompt;
  }
  if (begins && stretch_ != Stretch::maybe_prompt) {
    drawing_.emplace();
    prompt_was_marked_ = true;
  }
  if (begins || !drawing_) return;
  // bash writes a prompt line by line, and a background job's line can come between two.
  const std::string drawn = *std::exchange(drawing_, std::nullopt);
  const auto count = std::ranges::count(drawn, '\n');
  if (count == 0) return;
  const auto before = lines_of(last_drawing_);
  const std::string text = render(drawn, size_);
  if (last_drawing_.empty() || count <= std::ranges::count(last_drawing_, '\n') || !may_have_others_()) {
    last_drawing_ = text;
    return;
  }
  if (stretch_ == Stretch::prompt) {
    // The job's lines from just before the drawing must not be overtaken.
    std::string unfinished = held_.substr(held_.rfind('\n') + 1);
    held_.resize(held_.size() - unfinished.size());
    if (!held_.empty()) release_held();
    held_ = std::move(unfinished);
  }
  for (const std::string& line : lines_of(text)) {
    if (line.ends_with('\n') && std::ranges::count(before, line) == 0) pass_on(line);
  }
}

void OutputSorter::on_prompt_ready(Editor editor) {
  on_drawing(false);
  if (stretch_ == Stretch::maybe_prompt) transcript_.take_pending();
  // Outside the marks, it is from a background job. Without them, or with text to edit, so may a whole line
  // be.
  if (!prompt_was_marked_ || editor != Editor::untouched)
    held_.resize(may_have_others_() ? held_.rfind('\n') + 1 : 0);
  pass_on(text::join(take_held_lines(), ""));
  transcript_.break_off();
  stretch_ = Stretch::editor;
  has_prompted_ = true;
}

// Of a prompt with several lines, bash redraws only the last, which has no mark at its start.
void OutputSorter::on_redraw() {
  if (stretch_ != Stretch::editor) return on_prompt_ready(Editor::holds_text);  // The hooks have run again.
  if (drawing_) return on_drawing(false);
  held_.erase(held_.rfind('\n') + 1);
}

// The echo goes, and the question stays.
void OutputSorter::on_continuation() {
  const std::string question = held_.substr(held_.rfind('\n') + 1);
  held_.resize(held_.size() - question.size());
  on_command_start(Echo::has_come);
  stretch_ = Stretch::editor;
  held_ = question;
}

void OutputSorter::on_batch_end(Editor editor) {
  if (held_.empty() || editor == Editor::has_a_line_to_run) return;
  if (editor == Editor::holds_text && !may_have_others_()) return;
  // An unfinished line may be the editor's: its padding, or at any but an untouched prompt its echo.
  const std::size_t last_line = held_.rfind('\n') + 1;
  const bool takes_all = editor == Editor::untouched && !is_blank(render(held_.substr(last_line), size_));
  if (!takes_all && last_line == 0) return;
  const std::string rest = takes_all ? "" : held_.substr(last_line);
  held_.resize(held_.size() - rest.size());
  const std::string text = text::join(take_held_lines(), "");
  if (editor == Editor::untouched || !is_blank(text)) transcript_.feed(text);
  held_ = rest;
}

void OutputSorter::release_held() { pass_on(text::join(take_held_lines(), "")); }

void OutputSorter::pass_on(std::string_view text) {
  if (!is_blank(text)) transcript_.feed(text);
}

}  // namespace paddock::terminal
