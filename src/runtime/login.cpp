#include "base/failure.hpp"
#include "os/host/account.hpp"
#include "os/host/host.hpp"
#include "runtime/core.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock {
namespace {

constexpr Duration time_for_login = std::chrono::seconds(10);

/// Start-up files print what they like, so the variables stand between two marks.
std::vector<std::string> variables_between(std::string_view output, const std::string& mark) {
  const auto first = output.find(mark);
  const auto last = output.rfind(mark);
  if (first == last) return {};
  std::vector<std::string> entries;
  for (const auto entry : text::split(output.substr(first + mark.size(), last - first - mark.size()), '\0')) {
    const auto name = entry.substr(0, entry.find('='));
    const bool is_shells_own = name == "_" || name == "SHLVL" || name == "PWD" || name == "OLDPWD";
    if (name != entry && !is_shells_own) entries.emplace_back(entry);
  }
  return entries;
}

}  // namespace

Result<void> Runtime::use_login_environment() {
  const auto shell = os::login_shell();
  if (!shell) return {};
  const std::string mark = os::random_token();
  const std::string print_mark = "printf " + mark;
  // Interactive too, since version managers put themselves in .bashrc and .zshrc. An ssh-agent that the
  // profile starts is spared, because the variables point to it.
  auto range = start({.argv = {*shell, "-l", "-i", "-c", print_mark + " && /usr/bin/env -0 && " + print_mark},
                      .timeout = time_for_login,
                      .grace = Duration(0),
                      .spare = {.personal = true}},
                     {.err = stream::Collect{}});
  if (!range) return fail(range.error());
  const Status status = range->wait({.event = Event::exit});
  auto variables = variables_between(range->output().bytes, mark);
  if (variables.empty()) {
    return fail(
        ErrorCode::system,
        "the login shell " + text::one_line(*shell) +
            (status.cause == StopCause::timeout ? " took more than 10s" : " did not print its environment"));
  }
  core_->defaults.environment = std::move(variables);
  return {};
}

}  // namespace paddock
