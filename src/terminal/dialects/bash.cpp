#include "base/immortal.hpp"
#include "terminal/dialects/dialect.hpp"
#include "terminal/hooks.hpp"
#include "text/strings.hpp"

namespace paddock::terminal {
namespace {

struct BashOptions {
  bool login = false;
  bool no_rc = false;
  bool no_profile = false;
  std::string rcfile{};
  std::vector<std::string> long_ones{};  ///< bash wants these first.
  std::vector<std::string> short_ones{};
};

std::optional<BashOptions> parse_bash_options(Dialect::Options words) {
  BashOptions options;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool has_next = word + 1 != words.end();
    const bool is_letters = word->size() > 1 && (word->starts_with('-') || word->starts_with('+')) &&
                            word->find_first_not_of("abefhiklmuvxBCEHPT", 1) == std::string::npos;
    if ((*word == "--rcfile" || *word == "--init-file") && has_next) {
      options.rcfile = *++word;
    } else if ((*word == "-o" || *word == "+o" || *word == "-O" || *word == "+O") && has_next &&
               word[1] != "posix") {
      options.short_ones.insert(options.short_ones.end(), {word[0], word[1]});
      ++word;
    } else if (is_letters) {
      std::string letters = *word;
      options.login = std::erase(letters, 'l') != 0 || options.login;
      std::erase(letters, 'i');
      if (letters.size() > 1) options.short_ones.push_back(letters);
    } else if (*word == "--noediting") {
      options.long_ones.push_back(*word);
    } else if (*word == "--login" || *word == "--norc" || *word == "--noprofile") {
      (*word == "--login" ? options.login : *word == "--norc" ? options.no_rc : options.no_profile) = true;
    } else {
      return std::nullopt;
    }
  }
  return options;
}

class Bash final : public Dialect {
 public:
  [[nodiscard]] std::string_view name() const override { return "bash"; }
  [[nodiscard]] std::string hooks_file() const override { return "bashrc"; }
  [[nodiscard]] std::string hooks(const std::string& folder) const override {
    return ("__paddock_dir=" + as_word(folder) + "\n").append(hooks::bash);
  }

  [[nodiscard]] std::optional<Start> start(Options words, const std::string& folder,
                                           const Environment& changes) const override {
    const auto options = parse_bash_options(words);
    if (!options) return std::nullopt;
    const std::string file = folder + "/" + hooks_file();
    Start start{.options = options->long_ones};
    if (options->login ? options->no_profile : options->no_rc) {
      // With --rcfile, many builds of bash read the system's file as well.
      start.variables = {{"__paddock_startup", "none"},
                         {"PIPESTATUS", ""},
                         {"__paddock_handler", inherited(changes, "PROMPT_COMMAND")},
                         {"PROMPT_COMMAND", "\\builtin source " + as_word(file)}};
      start.options.emplace_back("--norc");
    } else {
      // `source` would look for a bare name in PATH.
      const bool bare = !options->rcfile.empty() && !text::contains(options->rcfile, "/");
      start.variables = {{"__paddock_startup", options->login ? "login" : "rc"},
                         {"__paddock_rcfile", (bare ? "./" : "") + options->rcfile}};
      start.options.insert(start.options.end(), {"--rcfile", file});
    }
    start.options.insert(start.options.end(), options->short_ones.begin(), options->short_ones.end());
    start.options.emplace_back("-i");
    start.variables["BASH_SILENCE_DEPRECATION_WARNING"] =
        "1";  // Apple's bash would open with a notice about zsh.
    return start;
  }

  // bash writes its history after a command, by when the hooks have sent that elsewhere.
  [[nodiscard]] std::optional<std::string> line_to_load_hooks(Options words,
                                                              const std::string& folder) const override {
    if (!parse_bash_options(words)) return std::nullopt;
    return " \\builtin source " + as_word(folder + "/" + hooks_file());
  }
};

}  // namespace

const Dialect& bash_dialect() {
  static const auto& dialect = immortal<Bash>();
  return dialect;
}

}  // namespace paddock::terminal
