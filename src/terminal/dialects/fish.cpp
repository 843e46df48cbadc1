#include <algorithm>
#include <array>

#include "base/immortal.hpp"
#include "terminal/dialects/dialect.hpp"
#include "terminal/hooks.hpp"
#include "text/strings.hpp"

namespace paddock::terminal {
namespace {

std::string fish_quoted(std::string_view word) {
  return "'" + text::replace_all(text::replace_all(word, "\\", "\\\\"), "'", "\\'") + "'";
}

class Fish final : public Dialect {
 public:
  [[nodiscard]] std::string_view name() const override { return "fish"; }
  // It reads ahead of its prompt, where the kernel does not show what is waiting.
  [[nodiscard]] std::string standing_doubt() const override { return "fish cannot be proven idle"; }
  [[nodiscard]] std::string hooks_file() const override { return "hooks.fish"; }
  [[nodiscard]] std::string hooks(const std::string& folder) const override {
    return ("set -g __paddock_dir " + fish_quoted(folder) + "\n").append(hooks::fish);
  }

  [[nodiscard]] std::optional<Start> start(Options words, const std::string& folder,
                                           const Environment& /*changes*/) const override {
    const auto is_harmless = [](const std::string& word) {
      return word == "--interactive" || word == "--login" || word == "--no-config" || word == "--private" ||
             (word.size() > 1 && word.starts_with('-') &&
              word.find_first_not_of("ilNP", 1) == std::string::npos);
    };
    if (!std::ranges::all_of(words, is_harmless)) return std::nullopt;
    Start start{.options = {words.begin(), words.end()}};
    start.options.insert(start.options.end(),
                         {"--init-command", "source " + fish_quoted(folder + "/" + hooks_file())});
    return start;
  }

  // A line with a syntax error stays in the editor, where the next would join it. So only a plain command is
  // typed.
  [[nodiscard]] bool survives_typing(std::string_view line) const override {
    constexpr auto keywords =
        std::to_array<std::string_view>({"and", "begin", "break", "case", "continue", "else", "end", "for",
                                         "function", "if", "not", "or", "switch", "time", "while"});
    const auto words = text::split(line, ' ');
    const bool is_comment = !words.empty() && words[0].starts_with('#') && Dialect::survives_typing(line);
    return words.empty() || is_comment ||
           (Dialect::survives_typing(line) &&
            line.find_first_of("\"#$&'()*;<>?[\\]{|}") == std::string_view::npos &&
            !text::contains(words[0], "=") && std::ranges::count(keywords, words[0]) == 0);
  }

  // What a sourced file runs gets no job control.
  [[nodiscard]] std::string line_to_run_file() const override {
    return "builtin eval (string collect <$__paddock_dir/command)";
  }
};

}  // namespace

const Dialect& fish_dialect() {
  static const auto& dialect = immortal<Fish>();
  return dialect;
}

}  // namespace paddock::terminal
