#include "setup/host_command.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "text/strings.hpp"

namespace paddock::setup {

Result<std::string> ask_host(Command command) {
  Runtime runtime;
  return ask_host(runtime, std::move(command));
}

Result<std::string> ask_host(Runtime& runtime, Command command) {
  command.timeout = std::chrono::minutes(1);
  auto range = runtime.start(command, {.err = stream::Collect{}});
  if (!range) return fail(range.error());
  const Status status = range->wait({.event = Event::exit});
  range->stop();
  range->wait();
  if (status.exit_code == 0) return range->output().bytes;
  const std::string said = range->output(Stream::err).bytes + range->output().bytes + status.reason;
  return fail(ErrorCode::refused,
              "'" + shell_line(command.argv) + "' failed: " + std::string(text::trim(said)));
}

std::string shell_line(const std::vector<std::string>& words) {
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           text::contains("/._-+:", {&c, 1});
  };
  std::vector<std::string> quoted = words;
  for (std::string& word : quoted) {
    // A command's name must not read as an assignment, and zsh expands a word that begins with `=`.
    const bool is_argument = &word != quoted.data() && !word.starts_with('=');
    const auto stays = [&](char c) {
      return is_plain(c) || (is_argument && text::contains("=@,%", {&c, 1}));
    };
    if (word.empty() || !std::ranges::all_of(word, stays))
      word = "'" + text::replace_all(word, "'", "'\\''") + "'";
  }
  return text::join(quoted, " ");
}

}  // namespace paddock::setup
