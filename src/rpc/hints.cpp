#include "rpc/hints.hpp"

#include <algorithm>

#include "os/host/host.hpp"
#include "os/process/ports.hpp"
#include "text/strings.hpp"

namespace paddock::rpc::hints {
namespace {

using Phrases = std::initializer_list<std::string_view>;

bool has_any(std::string_view whole, Phrases phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return text::contains(whole, phrase); });
}

bool has_line_with(std::string_view output, Phrases one_of, Phrases and_one_of) {
  return std::ranges::any_of(text::split(output, '\n'), [&](std::string_view line) {
    return has_any(line, one_of) && has_any(line, and_one_of);
  });
}

bool only_changes_its_shell(std::string_view script) {
  if (script.find_first_of("|<>(`\\") != std::string_view::npos) return false;
  std::string commands = text::replace_all(script, "&&", ";");
  if (text::contains(commands, "&")) return false;
  std::ranges::replace(commands, '\n', ';');
  const auto parts = text::split(commands, ';');
  return !parts.empty() && std::ranges::all_of(parts, [](std::string_view part) {
    part = text::trim(part);
    return part == "cd" || part.starts_with("cd ") ||
           (part.starts_with("export ") && text::contains(part, "="));
  });
}

/// An answer would not show in the output either, so the script must have no way to give one.
bool asked_in_vain(const Start& start, std::string_view output) {
  if (!start.had_no_input || start.script.find_first_of("|<") != std::string::npos) return false;
  const bool asked_on_macos =
      start.script.starts_with("rm ") && output.starts_with("remove ") && output.ends_with("? ");
  return asked_on_macos ||
         has_line_with(output, {"rm: remove ", "rm: descend into ", "cp: overwrite ", "mv: overwrite "},
                       {"? "});
}

/// Small numbers are left out, since they are error codes and descriptors. Port 80 is the exception.
std::set<std::uint16_t> ports_in(std::string_view words) {
  std::string digits(words);
  std::ranges::replace_if(digits, [](char c) { return c != '.' && (c < '0' || c > '9'); }, ' ');
  std::set<std::uint16_t> numbers;
  for (auto piece : text::split(digits, ' ')) {
    if (piece.ends_with('.')) piece.remove_suffix(1);
    const auto number = text::to_number<std::uint16_t>(piece).value_or(0);
    if (number > 255 || number == 80) numbers.insert(number);
  }
  return numbers;
}

/// Those named in a complaint that an address is taken. If it names none, as Python's does not, the one that
/// the command names.
std::set<std::uint16_t> ports_complained_of(const Start& start, const JobReply& reply) {
  std::string complaints;
  for (const auto line : text::split(reply.output.text, '\n')) {
    if (has_any(text::lower(line), {"already in use", " is in use", "eaddrinuse", "address in use"}))
      complaints.append(line).append("\n");
  }
  if (complaints.empty()) return {};
  if (auto named = ports_in(complaints); !named.empty()) return named;
  const auto given = ports_in(start.script.empty() ? reply.label : start.script);
  return given.size() == 1 ? given : std::set<std::uint16_t>();
}

}  // namespace

bool host_has_bare_path() {
  const std::string path = os::variable("PATH").value_or("");
  return std::ranges::all_of(text::split(path, ':'), [](std::string_view folder) {
    return text::contains(
        " /bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/sbin /usr/games /usr/local/games "
        "/snap/bin ",
        " " + std::string(folder) + " ");
  });
}

std::string for_reply(const Start& start, const JobReply& reply) {
  const std::string& output = reply.output.text;
  const std::optional<int> code = reply.status.exit_code;
  if ((code != 0 &&
       has_line_with(output, {"/dev/tty"}, {"No such device or address", "Device not configured"})) ||
      has_line_with(output, {"sudo:"}, {"a terminal is required", "no tty present"})) {
    return "It wanted a terminal, and run gives none: use terminal_open";
  }
  if (!code) return "";
  const bool shell_met_return =
      has_line_with(output, {"\\r'", "\\r’", "^M"},
                    {"syntax error", "not found", "bad interpreter", "env: "}) ||
      (text::contains(start.script, "\r\n") &&
       has_any(output, {"syntax error: unexpected end of file", "Syntax error: end of file unexpected",
                        "Syntax error: word unexpected"}));
  if (code != 0 && shell_met_return)
    return "The script has CRLF line ends, and the shell takes each CR as text: use LF";
  if (code == 127 && start.had_bare_path && has_any(output, {": command not found", ": not found"})) {
    return "PATH has only the system's folders. If the program is installed elsewhere, give its full path, "
           "or have the "
           "user add --login to 'paddock mcp'";
  }
  if (asked_in_vain(start, output))
    return "It asked, and with no input the answer was no: leave out -i, or give stdin";
  if (text::contains(output, "stopped automatically because stdin was closed"))
    return "It ends when its input does: run it with keep_stdin";
  if (code == 0 && only_changes_its_shell(start.script))
    return "cd and export end with this call's shell: give the next call cwd or env";
  return "";
}

std::set<std::uint16_t> ports_missed(const Start& start, const JobReply& reply,
                                     std::optional<std::uint16_t> awaited) {
  auto wanted = ports_complained_of(start, reply);
  if (awaited > 0 && reply.wait != WaitEnd::listening && reply.wait != WaitEnd::uninspectable)
    wanted.insert(*awaited);
  for (const std::uint16_t own : reply.status.ports) wanted.erase(own);
  return wanted;
}

std::string port_holder(const std::set<std::uint16_t>& ports, const Listing& all, const std::string& job) {
  std::string hint;
  const auto consider = [&](const std::string& id, const Status& status) {
    const auto held = std::ranges::find_first_of(status.ports, ports);
    if (hint.empty() && id != job && held != status.ports.end())
      hint = "Port " + std::to_string(*held) + " is held by " + id +
             ": use that, stop it, or choose another port";
  };
  for (const JobInfo& other : all.jobs) consider(other.id, other.status);
  for (const TerminalInfo& other : all.terminals) consider(other.id, other.range);
  for (const std::uint16_t port : ports) {
    const auto is_own = [&](const JobInfo& own) { return own.id == job && !own.status.settled(); };
    // One that still runs may have taken it since the last look.
    if (hint.empty() && std::ranges::none_of(all.jobs, is_own) && os::is_port_taken(port) == true)
      hint = "Port " + std::to_string(port) +
             " is held by none of your jobs or terminals, so it is not yours to stop: choose another port";
  }
  return hint;
}

}  // namespace paddock::rpc::hints
