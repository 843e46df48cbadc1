// `paddock app`: what the Node and Python packages run. It is for the package of the same version alone.

#include "base/failure.hpp"
#include "cli/app_terminal.hpp"
#include "cli/commands.hpp"
#include "os/host/console.hpp"
#include "os/host/host.hpp"
#include "text/quantity.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"
#include "warden/post.hpp"

namespace paddock::cli {
namespace {

/// The app is that ancestor, or else our parent.
Result<std::string> post_warden(std::optional<os::Pid> pid) {
  const std::string words = os::variable("PADDOCK_GRACE").value_or("3s");
  const auto grace = text::parse_duration(words);
  if (!grace) {
    return fail(ErrorCode::invalid_argument, "PADDOCK_GRACE is '" + text::one_line(words) +
                                                 "', which is not a duration such as 500ms or 10s");
  }
  const auto app = os::find_ancestor([&](const auto& ancestor, int /*distance*/) {
    return ancestor.id.pid == pid.value_or(ancestor.id.pid);
  });
  if (!app) return fail(ErrorCode::containment_unavailable, "the app cannot be found in the process table");
  return warden::post(*app, *grace);
}

Result<std::string> carry_out(const std::vector<std::string>& words) {
  const auto is = [&](std::string_view verb, std::size_t count) {
    return words.size() >= count && words[0] == verb;
  };
  const auto number = [&](std::size_t at) { return text::to_number<std::uint32_t>(words[at]); };
  if (is("ward", 2)) return post_warden(number(1));
  if (is("unlock", 2)) return app_terminal::unlock(words[1] == "utf8");
  if (is("foreground", 1)) return app_terminal::foreground_program();
  if (is("resize", 3)) {
    return app_terminal::resize(static_cast<int>(number(1).value_or(0)),
                                static_cast<int>(number(2).value_or(0)))
        .map([] { return std::string(); });
  }
  if (is("become", 5))
    return fail(app_terminal::become({words[1], number(2), number(3), {words.begin() + 4, words.end()}}));
  return fail(ErrorCode::invalid_argument,
              "'paddock app' is for the Node and Python packages of the same version");
}

}  // namespace

int execute(const ForApp& options) {
  const auto answer = carry_out(options.words);
  if (!answer) return give_up(answer.error());
  os::console::write(*answer);
  return 0;
}

}  // namespace paddock::cli
