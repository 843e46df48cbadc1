#include "guard/simple_commands.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "text/strings.hpp"

namespace paddock::guard {
namespace {

class Splitter {
 public:
  explicit Splitter(std::string_view script) : rest_(script) {}

  SplitScript split() && {
    while (!rest_.empty()) read_one();
    end_line();
    return std::move(found_);
  }

 private:
  char take() {
    const char next = rest_.front();
    rest_.remove_prefix(1);
    return next;
  }

  std::string& word() { return word_ ? *word_ : word_.emplace(); }

  void read_one() {
    const char next = take();
    if (next == '\'' || next == '"') return read_quoted(next);
    if (next == '\\' && !rest_.empty()) return read_escaped();
    if (next == '#' && !word_) return rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    if (next == '<' && rest_.starts_with('<')) return read_here_operator();
    if (next == '\n') return end_line();
    if (text::contains(" \t\r<>", {&next, 1})) return end_word();
    if (text::contains(";&|()`", {&next, 1})) return end_command();
    word() += next;
  }

  void read_here_operator() {
    end_word();
    take();
    awaits_delimiter_ = !rest_.starts_with('<');
    if (rest_.starts_with('<') || rest_.starts_with('-')) take();
  }

  /// A here-document's body is no command.
  void end_line() {
    end_command();
    for (const std::string& delimiter : std::exchange(delimiters_, {})) {
      bool has_ended = false;
      while (!has_ended && !rest_.empty()) {
        const std::string_view line = rest_.substr(0, rest_.find('\n'));
        rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
        has_ended = text::trim(line) == delimiter;
      }
      if (!has_ended) found_.is_left_open = true;
    }
  }

  void read_escaped() {
    if (const char escaped = take(); escaped != '\n') word() += escaped;
  }

  void read_quoted(char quote) {
    word();
    while (!rest_.empty()) {
      const char next = take();
      if (next == quote) return;
      if (quote == '"' && next == '\\' && rest_.find_first_of("\"\\$`\n") == 0) {
        read_escaped();
      } else {
        word() += next;
      }
    }
    found_.is_left_open = true;
  }

  void end_word() {
    if (!word_) return;
    const bool is_keyword =
        words_.empty() && text::contains(" ! { do elif else if then time until while ", " " + *word_ + " ");
    if (!is_keyword) (std::exchange(awaits_delimiter_, false) ? delimiters_ : words_).push_back(*word_);
    word_.reset();
  }

  void end_command() {
    end_word();
    if (!words_.empty()) found_.commands.insert(std::exchange(words_, {}));
  }

  std::string_view rest_;
  std::optional<std::string> word_;
  std::vector<std::string> words_;
  bool awaits_delimiter_ = false;
  std::vector<std::string> delimiters_;
  SplitScript found_;
};

}  // namespace

SplitScript split_script(std::string_view script) { return Splitter(script).split(); }

}  // namespace paddock::guard
