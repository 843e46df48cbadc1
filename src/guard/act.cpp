#include "guard/act.hpp"

#include <algorithm>
#include <array>

#include "guard/simple_commands.hpp"
#include "setup/host_command.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::guard {
namespace {

using setup::shell_line;
using Words = std::vector<std::string>;

/// Not by the file's name alone, which any program may have.
bool is_system_shell(std::string_view program) {
  for (const std::string_view folder : {"/bin/", "/usr/bin/"}) {
    if (program.starts_with(folder)) program.remove_prefix(folder.size());
  }
  return program == "sh" || program == "bash" || program == "zsh" || program == "dash";
}

/// `bash -c SCRIPT` is how a shell tool runs SCRIPT, so that is what its rules are written for.
std::string text_of(const Words& argv) {
  const bool is_script = argv.size() == 3 && is_system_shell(argv[0]) && argv[1].starts_with('-') &&
                         argv[1].ends_with('c') &&
                         argv[1].find_first_not_of("ceilux", 1) == std::string::npos;
  return is_script ? argv[2] : shell_line(argv);
}

/// A shell that starts with it runs commands that are in no text.
bool is_code_for_shells(std::string_view variable) {
  constexpr std::array names{"BASH_ENV", "ENV", "PROMPT_COMMAND", "PS0", "PS1", "PS2", "PS4", "ZDOTDIR"};
  return variable.starts_with("BASH_FUNC_") || std::ranges::count(names, variable) != 0;
}

/// Whether the program may take it for part of a line that later input completes.
bool is_unfinished(std::string_view input) {
  return !input.ends_with('\n') || text::trim(input).ends_with('\\') || split_script(input).is_left_open;
}

/// With these a line editor completes, recalls or rewrites the line.
bool has_controls(std::string_view typed) {
  return std::ranges::any_of(typed, [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7f; });
}

void add_text(Act& act, std::string_view given) {
  if (const std::string_view core = text::trim(given); !core.empty()) act.texts.emplace_back(core);
}

Act running(const rpc::Arguments& arguments) {
  return Act::of({}, {.argv = arguments.list("argv"),
                      .script = arguments.text("command"),
                      .cwd = text::to_path(arguments.text("cwd")),
                      .env = arguments.environment("env"),
                      .input = arguments.text("stdin"),
                      .keep_stdin = arguments.flag("keep_stdin", false)});
}

Act opening(const rpc::Arguments& arguments) {
  Act act = running(arguments);
  const std::string typed = text::replace_all(arguments.text("command"), "\r\n", "\n") + "\n";
  if (is_unfinished(typed) || has_controls(typed)) act.opaque = as_opaque({act.opaque, typed});
  // These choose an interactive shell's start-up files.
  for (const std::string name : {"HOME", "XDG_CONFIG_HOME"}) {
    if (const auto set = act.env.find(name); set != act.env.end() && set->second)
      act.opaque = as_opaque({act.opaque, name + "=" + *set->second});
  }
  return act;
}

std::optional<Act> sending_to_job(const rpc::Arguments& arguments) {
  const std::string input = arguments.text("text");
  if (input.empty()) return std::nullopt;
  Act act{.target = arguments.text("job_id")};
  add_text(act, input);
  if (act.texts.empty() || is_unfinished(input)) act.opaque = as_opaque({act.target, input});
  return act;
}

std::optional<Act> typing(const rpc::Arguments& arguments) {
  Words keys = arguments.list("keys");
  const auto interrupts = [](const std::string& key) { return key == "C-c" || key == "C-z"; };
  if (!arguments.has("text") && std::ranges::all_of(keys, interrupts)) return std::nullopt;

  Act act{.target = arguments.text("terminal_id")};
  const std::string given = text::replace_all(arguments.text("text"), "\r\n", "\n");
  const std::string typed = arguments.has("text") && arguments.flag("submit", true) ? given + "\n" : given;
  add_text(act, typed);
  if (keys.empty() && !act.texts.empty() && !is_unfinished(typed) && !has_controls(typed)) return act;
  if (!typed.empty()) keys.insert(keys.begin(), typed);
  keys.insert(keys.begin(), act.target);
  act.opaque = as_opaque(keys);
  return act;
}

}  // namespace

std::string as_opaque(std::vector<std::string> what) {
  what.insert(what.begin(), "paddock-input");
  return shell_line(what);
}

std::optional<Act> Act::of(std::string_view tool, const rpc::Arguments& arguments) {
  std::optional<Act> act;
  if (tool == "run") act = running(arguments);
  if (tool == "terminal_open") act = opening(arguments);
  if (tool == "job_send") act = sending_to_job(arguments);
  if (tool == "terminal_send") act = typing(arguments);
  if (act) act->tool = tool;
  return act;
}

Act Act::of(std::string_view tool, const Command& command) {
  Act act{.tool = std::string(tool), .cwd = text::from_path(command.cwd), .env = command.env};
  if (!command.argv.empty()) add_text(act, text_of(command.argv));
  add_text(act, command.script);
  // A shell with a blank script still runs its start-up files.
  if (act.texts.empty()) add_text(act, shell_line(command.argv.empty() ? Words{"bash"} : command.argv));
  const std::string input = command.input.value_or("");
  add_text(act, input);

  Words opaque;
  for (const auto& [name, value] : act.env) {
    if (value && is_code_for_shells(name)) opaque.push_back(name + "=" + *value);
  }
  if (!input.empty() && command.keep_stdin && is_unfinished(input)) opaque.push_back(input);
  if (!opaque.empty()) act.opaque = as_opaque(opaque);
  return act;
}

std::vector<std::string> Act::in_setting(const std::filesystem::path& folder) const {
  std::string setting;
  if (!folder.empty()) setting = shell_line({"cd", text::from_path(folder)}) + " && ";
  for (const auto& [name, value] : env) {
    const std::string word = shell_line({name});
    setting += (value ? "export " + word + "=" + shell_line({*value}) : "unset " + word) + " && ";
  }
  Words lines = texts;
  for (std::string& line : lines) line.insert(0, setting);
  return lines;
}

}  // namespace paddock::guard
