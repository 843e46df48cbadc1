#include "setup/request.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "os/host/host.hpp"
#include "setup/entries.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::setup {
namespace {

bool fits_in_settings(const std::string& path) {
  const auto is_control = [](unsigned char byte) { return byte < ' '; };
  const auto dump = [&](Json::error_handler_t on_invalid) {
    return Json(path).dump(-1, ' ', false, on_invalid);
  };
  return std::ranges::none_of(path, is_control) &&
         dump(Json::error_handler_t::ignore) == dump(Json::error_handler_t::replace);
}

/// cmd.exe refuses a command of several lines, which agents often send. The name outlasts an upgrade that
/// moves the shell.
std::optional<std::string> better_shell_than_cmd() {
  for (const char* const name : windows_shells) {
    // What a program from the Store starts is let out of its job.
    const auto found = os::find_program(name);
    if (found && !text::contains(text::lower(text::from_path(*found)), "\\windowsapps\\")) return name;
  }
  return std::nullopt;
}

std::filesystem::path lasting_path(const std::string& invoked_as) {
  namespace fs = std::filesystem;
  fs::path real = os::own_program();
  std::error_code unknown;
  for (const fs::path& path : {os::find_program("paddock").value_or(""),
                               fs::absolute(text::to_path(invoked_as), unknown).lexically_normal()}) {
    if (path.filename() == real.filename() && fs::equivalent(path, real, unknown)) return path;
  }
  return real;
}

}  // namespace

Result<Request> Request::make(Goal goal, const std::string& invoked_as) {
  const std::filesystem::path program = lasting_path(invoked_as);
  // The hosts on Windows go by USERPROFILE, even in a shell that sets HOME.
  const bool has_drives = program.has_root_name();
  const char* const home_variable = has_drives ? "USERPROFILE" : "HOME";
  Request request{.goal = goal,
                  .paddock = text::from_path(program),
                  .is_posix = !has_drives,
                  .home = folder_from(home_variable, {})};
  if (request.home.empty()) return fail(ErrorCode::refused, std::string(home_variable) + " is not set");
  if (goal == Goal::remove) return request;

  if (!fits_in_settings(request.paddock)) {
    return fail(ErrorCode::refused,
                "Paddock's path has a control character or is not UTF-8, so no host's settings can hold it");
  }
  if (!names_program(request.paddock, "paddock")) {
    return fail(ErrorCode::refused, "this program must be called paddock, for --remove to know its entries");
  }
  if (const auto shell = has_drives ? better_shell_than_cmd() : std::nullopt)
    request.server_arguments = {"mcp", "--shell", *shell};
  return request;
}

std::vector<std::string> Request::with_server(std::vector<std::string> words) const {
  words.push_back(paddock);
  words.insert(words.end(), server_arguments.begin(), server_arguments.end());
  return words;
}

Result<void> Request::check_path(std::string_view host,
                                 std::initializer_list<std::string_view> special) const {
  for (const std::string_view part : special) {
    if (goal == Goal::remove || !text::contains(paddock, part)) continue;
    return fail(ErrorCode::refused, std::string(host) + " would misread the '" + std::string(part) + "' in " +
                                        paddock + ". Install Paddock in a folder without it.");
  }
  return {};
}

std::filesystem::path folder_from(std::string_view variable, const std::filesystem::path& usual) {
  const auto named = os::variable(variable);
  return named ? std::filesystem::absolute(text::to_path(*named)) : usual;
}

}  // namespace paddock::setup
