#include "base/immortal.hpp"
#include "terminal/dialects/dialect.hpp"
#include "terminal/hooks.hpp"
#include "text/strings.hpp"

namespace paddock::terminal {
namespace {

struct ZshOptions {
  bool no_rcs = false;
  std::vector<std::string> others{};
};

std::optional<ZshOptions> parse_zsh_options(Dialect::Options words) {
  ZshOptions options;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string name = *word == "-o" && word + 1 != words.end() ? "--" + *++word : *word;
    if (name.starts_with("--")) {
      std::string bare = text::lower(name);
      std::erase_if(bare, [](char c) { return c == '-' || c == '_'; });
      if (bare.empty() || bare == "help" || bare == "version" || bare == "emulate") return std::nullopt;
      options.no_rcs = options.no_rcs || bare == "norcs";
      if (bare != "norcs") options.others.push_back(name);
    } else if (name.size() > 1 && name.starts_with('-') &&
               name.find_first_not_of("adefilmuvx", 1) == std::string::npos) {
      std::string letters = name;
      options.no_rcs = std::erase(letters, 'f') != 0 || options.no_rcs;
      if (letters.size() > 1) options.others.push_back(letters);
    } else {
      return std::nullopt;
    }
  }
  return options;
}

class Zsh final : public Dialect {
 public:
  [[nodiscard]] std::string_view name() const override { return "zsh"; }
  [[nodiscard]] std::string hooks_file() const override { return ".zshenv"; }
  [[nodiscard]] std::string hooks(const std::string& folder) const override {
    return ("__paddock_dir=" + as_word(folder) + "\n").append(hooks::zsh);
  }

  [[nodiscard]] std::optional<Start> start(Options words, const std::string& folder,
                                           const Environment& changes) const override {
    auto options = parse_zsh_options(words);
    if (!options) return std::nullopt;
    options->others.emplace_back("-i");
    return Start{std::move(options->others),
                 {{"ZDOTDIR", folder},
                  {"__paddock_zdotdir", inherited(changes, "ZDOTDIR")},
                  {"__paddock_startup", options->no_rcs ? "none" : "rc"}}};
  }

  // zsh can write a line to its history before it runs it, but not without start-up files to say so. One that
  // has those has found the hooks through our alias for `exec`.
  [[nodiscard]] std::optional<std::string> line_to_load_hooks(Options words,
                                                              const std::string& folder) const override {
    const auto options = parse_zsh_options(words);
    if (!options || !options->no_rcs) return std::nullopt;
    return " __paddock_startup=done; \\builtin source " + as_word(folder + "/" + hooks_file());
  }

  [[nodiscard]] bool survives_typing(std::string_view line) const override {
    return Dialect::survives_typing(line) && !text::contains(line, "#");
  }
};

}  // namespace

const Dialect& zsh_dialect() {
  static const auto& dialect = immortal<Zsh>();
  return dialect;
}

}  // namespace paddock::terminal
