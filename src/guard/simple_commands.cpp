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

  std::set<std::vector<std::string>> split() && {
    while (!rest_.empty()) read_one();
    end_command();
    return std::move(commands_);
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
    if (next == '<' && rest_.starts_with('<')) rest_ = rest_.substr(0, rest_.find('\n'));
    if (text::contains(" \t\r<>", {&next, 1})) return end_word();
    if (text::contains(";&|\n()`", {&next, 1})) return end_command();
    word() += next;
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
  }

  void end_word() {
    if (word_) words_.push_back(*word_);
    word_.reset();
  }

  void end_command() {
    end_word();
    if (!words_.empty()) commands_.insert(std::exchange(words_, {}));
  }

  std::string_view rest_;
  std::optional<std::string> word_;
  std::vector<std::string> words_;
  std::set<std::vector<std::string>> commands_;
};

}  // namespace

std::set<std::vector<std::string>> simple_commands(std::string_view script) {
  return Splitter(script).split();
}

}  // namespace paddock::guard
