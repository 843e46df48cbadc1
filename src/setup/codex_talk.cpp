#include "setup/codex_talk.hpp"

#include "base/failure.hpp"
#include "text/strings.hpp"

namespace paddock::setup {

Result<CodexTalk> CodexTalk::open(Runtime& runtime, Command codex, const std::vector<std::string>& options) {
  codex.argv.emplace_back("app-server");
  codex.argv.insert(codex.argv.end(), options.begin(), options.end());
  codex.timeout = std::chrono::minutes(1);
  codex.keep_stdin = true;
  auto started = runtime.start(codex, {.out = stream::Pipe{}, .err = stream::Collect{}});
  if (!started) return fail(started.error());
  CodexTalk talk(std::move(*started));
  const auto greeted =
      talk.ask("initialize", {{"clientInfo", {{"name", "paddock"}, {"version", PADDOCK_VERSION}}}});
  if (!greeted) return fail(greeted.error());
  return talk;
}

Result<Json> CodexTalk::ask(const std::string& method, Json parameters) {
  const Json request{{"id", ++requests_}, {"method", method}, {"params", std::move(parameters)}};
  std::ignore = server_.send(request.dump() + "\n");  // If it has ended, the read says so.
  while (true) {
    for (std::size_t end = 0; (end = unread_.find('\n')) != std::string::npos;) {
      const Json reply = Json::parse(unread_.substr(0, end), nullptr, false);
      unread_.erase(0, end + 1);
      if (field(reply, "id") != requests_ || reply.contains("method")) continue;
      if (!reply.contains("error")) return field(reply, "result");
      return fail(ErrorCode::invalid_argument, reply["error"].value("message", ""));
    }
    const auto more = server_.read(Stream::out);
    if (!more || more->empty()) {
      const std::string said = server_.wait().reason + server_.output(Stream::err).bytes;
      return fail(ErrorCode::refused, "'codex app-server' failed: " + std::string(text::trim(said)));
    }
    unread_ += *more;
  }
}

void CodexTalk::close() {
  server_.close_output(Stream::out);
  server_.stop();
  server_.wait();
}

}  // namespace paddock::setup
