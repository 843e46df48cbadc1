#include <algorithm>

#include "base/immortal.hpp"
#include "terminal/dialects/dialect.hpp"
#include "terminal/hooks.hpp"
#include "text/strings.hpp"

namespace paddock::terminal {
namespace {

std::string as_literal(std::string_view word) { return "'" + text::replace_all(word, "'", "''") + "'"; }

class PowerShell final : public Dialect {
 public:
  [[nodiscard]] std::string_view name() const override { return "pwsh"; }
  [[nodiscard]] std::string standing_doubt() const override { return "PowerShell cannot be proven idle"; }
  [[nodiscard]] std::string hooks_file() const override { return "hooks.ps1"; }
  [[nodiscard]] std::string hooks(const std::string& folder) const override {
    return ("$global:__paddock_dir = " + as_literal(folder) + "\n").append(hooks::powershell);
  }

  [[nodiscard]] std::optional<Start> start(Options words, const std::string& folder,
                                           const Environment& /*changes*/) const override {
    const auto is_harmless = [](const std::string& word) {
      const std::string option = text::lower(word);
      return option == "-nologo" || option == "-noprofile" || option == "-login" || option == "-l";
    };
    if (!std::ranges::all_of(words, is_harmless)) return std::nullopt;
    Start start{.options = {words.begin(), words.end()}};
    start.options.insert(start.options.end(),
                         {"-NoExit", "-Command", ". " + as_literal(folder + "/" + hooks_file())});
    return start;
  }

  // Its editor keeps an unfinished line, where the next would join it, and redraws all of a line at each key.
  [[nodiscard]] bool survives_typing(std::string_view line) const override {
    constexpr std::size_t longest = 80;
    return line.size() <= longest && Dialect::survives_typing(line) &&
           line.find_first_of("\"&'(),=@[]`{|}") == std::string_view::npos;
  }

  [[nodiscard]] std::string line_to_run_file() const override { return "__paddock_command"; }
};

}  // namespace

const Dialect& powershell_dialect() {
  static const auto& dialect = immortal<PowerShell>();
  return dialect;
}

}  // namespace paddock::terminal
