#include "terminal/dialects/dialect.hpp"

#include <algorithm>
#include <array>

#include "os/host/host.hpp"
#include "range/request.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::terminal {

std::span<const Dialect* const> Dialect::all() {
  static const std::array dialects{&bash_dialect(), &zsh_dialect(), &fish_dialect(), &powershell_dialect()};
  return dialects;
}

const Dialect* Dialect::of(std::string_view program) {
  program.remove_prefix(program.rfind('/') + 1);
  if (program.starts_with('-')) program.remove_prefix(1);  // As a login shell is called.
  for (const Dialect* dialect : all()) {
    const std::string_view name = dialect->name();
    if (program.starts_with(name) &&
        program.find_first_not_of("-.0123456789", name.size()) == std::string_view::npos)
      return dialect;
  }
  return nullptr;
}

bool Dialect::survives_typing(std::string_view line) const {
  constexpr std::size_t longest = 1000;
  const auto inert = [](char c) { return c >= ' ' && c <= '~' && c != '!'; };
  return line.size() <= longest && !line.starts_with('^') && std::ranges::all_of(line, inert);
}

std::string as_word(std::string_view word) { return "'" + text::replace_all(word, "'", R"('\'')") + "'"; }

std::string inherited(const Environment& changes, const std::string& variable) {
  return (changes.contains(variable) ? changes.at(variable) : std::nullopt).value_or("");
}

std::string usual_shell() {
  std::string users = os::variable("SHELL").value_or("");
  // Commands are written for these two.
  const Dialect* const dialect = Dialect::of(users);
  if ((dialect == &bash_dialect() || dialect == &zsh_dialect()) && os::is_executable(text::to_path(users)))
    return users;
  for (const Dialect* const other : Dialect::all()) {
    if (os::has_signals() && os::find_program(other->name())) return std::string(other->name());
  }
  return text::from_path(range::script_shell({}));
}

}  // namespace paddock::terminal
