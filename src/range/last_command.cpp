#include "range/last_command.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "text/strings.hpp"

namespace paddock::range {
namespace {

constexpr std::string_view shells_own_words =
    " ! . : [ [[ ]] { } alias break builtin case cd command continue coproc declare do done echo elif else "
    "esac "
    "eval exec exit export false fi for function if kill local logout printf pwd read return select set "
    "shift "
    "source test then time trap true type ulimit umask unset until wait while ";
constexpr std::string_view ends_a_word = " \t\n;&|<>()";
constexpr int deepest_nesting = 32;

bool is_assignment(std::string_view word) {
  const auto end = word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
  return end != 0 && end != std::string_view::npos && word[end] == '=' && (word[0] < '0' || word[0] > '9');
}

/// Splits a script into commands, keeping the words of the last. Each step is false where it cannot be sure.
class CommandScanner {
 public:
  explicit CommandScanner(std::string_view script) : rest_(script) {}

  /// Empty unless the last command is a plain one.
  std::vector<std::string_view> last_words() {
    while (!rest_.empty()) {
      if (!step()) return {};
    }
    return plain_ && !awaits_command_ && delimiters_.empty() ? words_ : std::vector<std::string_view>();
  }

 private:
  bool take(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }

  std::string_view take_line() {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(line.size());
    return line;
  }

  bool step() {
    if (take(" ") || take("\t") || take("\\\n")) return true;
    if (take("#")) {
      take_line();
      return true;
    }
    if (take("\n")) {
      ended_ = true;
      return skip_here_documents();
    }
    if (take(";")) {
      ended_ = true;
      return true;
    }
    if (take("&&") || take("||")) {
      ended_ = awaits_command_ = true;
      return true;
    }
    if (take("|&") || take("|")) {
      ended_ = awaits_command_ = piped_ = true;
      return true;
    }
    if (!rest_.starts_with("&>") && take("&")) {
      ended_ = true;
      plain_ = false;
      return true;
    }
    return continue_command();
  }

  bool continue_command() {
    if (std::exchange(ended_, false)) {
      words_.clear();
      plain_ = !std::exchange(piped_, false);
      awaits_command_ = false;
    }
    if (ends_a_word.find(rest_[0]) == std::string_view::npos) {
      const auto word = take_word();
      if (word) words_.push_back(*word);
      if (word == "]]") plain_ = false;  // What came since && or || was part of a test.
      return word.has_value();
    }
    plain_ = false;
    if (take("(")) return skip_to(')', 1);
    if (take("<<<") || take("&>") || take(">&") || take("<&") || take(">|")) return true;
    if (take("<<")) return take_delimiter();
    return take("<") || take(">") || take(")");  // The last ends a pattern of `case`.
  }

  std::optional<std::string_view> take_word() {
    const std::string_view start = rest_;
    while (!rest_.empty() && ends_a_word.find(rest_[0]) == std::string_view::npos) {
      if (!skip_piece(false, 0)) return std::nullopt;
    }
    return start.substr(0, start.size() - rest_.size());
  }

  /// One character, or all of a quotation or substitution.
  bool skip_piece(bool quoted, int depth) {
    if (take("$(")) return skip_to(')', depth + 1);
    if (take("${")) return skip_past('}', "'\"`\\{(");
    if (take("`")) return skip_past('`', "\\");
    if (rest_.starts_with("$[")) return false;
    if (!quoted && take("$'")) return skip_past('\'', "\\");
    if (!quoted && take("'")) return skip_past('\'', "");
    if (!quoted && take("\"")) return skip_to('"', depth + 1);
    if (take("\\") && rest_.empty()) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool skip_past(char closer, std::string_view doubtful) {
    const auto end = rest_.find(closer);
    if (end == std::string_view::npos ||
        rest_.substr(0, end).find_first_of(doubtful) != std::string_view::npos)
      return false;
    rest_.remove_prefix(end + 1);
    return true;
  }

  bool skip_to(char closer, int depth) {
    const bool quoted = closer == '"';
    while (!rest_.empty() && depth < deepest_nesting) {
      if (take({&closer, 1})) return true;
      // Each of these can hold a parenthesis that has no partner.
      if (!quoted && (take("#") || take("<<") || take("case"))) return false;
      if (!(!quoted && take("(") ? skip_to(')', depth + 1) : skip_piece(quoted, depth))) return false;
    }
    return false;
  }

  bool take_delimiter() {
    if (take("-")) return false;
    take(" ");
    std::string delimiter(take_word().value_or(""));
    std::erase_if(delimiter, [](char c) { return c == '\'' || c == '"'; });
    delimiters_.push_back(delimiter);
    return !delimiter.empty() && delimiter.find_first_of("\\$`") == std::string::npos;
  }

  bool skip_here_documents() {
    for (const std::string& delimiter : std::exchange(delimiters_, {})) {
      bool joined = false;
      for (auto line = take_line(); line != delimiter; line = take_line()) {
        if (!take("\n")) return false;
        joined = line.ends_with('\\');
      }
      if (joined) return false;
      take("\n");
    }
    return true;
  }

  std::string_view rest_;
  std::vector<std::string_view> words_;
  std::vector<std::string> delimiters_;  ///< Of the here-documents that begin on the next line.
  bool plain_ = false;
  bool ended_ = true;  ///< The next word begins another command.
  bool piped_ = false;
  bool awaits_command_ = false;
};

}  // namespace

std::optional<LastCommand> find_last_command(std::string_view script) {
  const auto words = CommandScanner(script).last_words();
  const auto program = std::ranges::find_if_not(words, is_assignment);
  if (program == words.end() || text::contains(shells_own_words, " " + std::string(*program) + " "))
    return std::nullopt;
  // Those are for assignments such as `list[0]=a` and `list+=b`, and for what `exec` would take as an option.
  if (program->find_first_of("=(`") != std::string_view::npos || program->starts_with('-'))
    return std::nullopt;
  const char* const first = words.front().data();
  const char* const end = words.back().data() + words.back().size();
  return LastCommand{.before = {script.data(), first},
                     .assignments = {first, program->data()},
                     .program = *program,
                     .words = {program->data(), end},
                     .after = {end, script.data() + script.size()}};
}

}  // namespace paddock::range
