#include "rpc/stream_modes.hpp"

#include <algorithm>
#include <array>

#include "base/failure.hpp"
#include "text/path.hpp"

namespace paddock::rpc {
namespace {

using Type = Parameter::Type;

bool names_own_descriptor(const std::string& path) {
  const std::string plain = text::from_path(text::to_path(path).lexically_normal());
  return std::ranges::any_of(
      std::array{"/dev/fd/", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/proc/self/", "/proc/thread-self/"},
      [&](const char* start) { return plain.starts_with(start); });
}

Result<AskedStream> stream_for(const Arguments& asked, os::StandardStream which, const App& app) {
  const auto refuse = [](std::string message) {
    return fail(ErrorCode::invalid_argument, std::move(message));
  };
  const std::string mode = asked.text("mode");
  if (mode == "null") return AskedStream{stream::Null{}};
  if (mode == "merge") return AskedStream{stream::Merge{}};
  if (mode == "file") {
    if (!asked.has("path")) return refuse("'path' is required");
    if (names_own_descriptor(asked.text("path")))
      return refuse("that path would mean a descriptor of the server's. Use 'inherit', or a pipe");
    return AskedStream{stream::File{text::to_path(asked.text("path")), asked.flag("append", false)}};
  }
  if (mode == "inherit") {
    if (app.own_streams.empty()) return refuse("the server was not given the client's streams to inherit");
    const os::Handle& own = app.own_streams.at(static_cast<std::size_t>(which));
    os::make_blocking(own);  // An event loop may have changed that, and few programs cope.
    return AskedStream{stream::Descriptor{own.native()}};
  }
  if (mode == "passed") {
    const std::uint64_t index = asked.number("index").value_or(0);
    if (index >= app.passed.size()) return refuse("that descriptor did not arrive with the message");
    return AskedStream{stream::Descriptor{app.passed[index].native()}};
  }
  if (!asked.has("channel")) return refuse("'channel' is required");
  const auto channel = static_cast<Channel>(*asked.number("channel"));
  if (mode == "pipe") return AskedStream{stream::Pipe{}, channel};
  return AskedStream{stream::Collect{asked.number("keep_bytes").value_or(stream::Collect().keep_bytes)},
                     channel};
}

}  // namespace

Parameter channel_parameter() {
  return {.name = "channel", .type = Parameter::Type::number, .least = 1, .most = UINT32_MAX};
}

Result<AskedStream> read_stream(const Arguments& arguments, os::StandardStream which, const App& app) {
  static const Parameters parameters{
      {.name = "mode",
       .type = Type::choice,
       .required = true,
       .choices = {"null", "pipe", "collect", "file", "merge", "inherit", "passed"}},
      channel_parameter(),
      {.name = "keep_bytes", .type = Type::number, .most = 1 << 30},
      {"path"},
      {"append", Type::flag},
      {"index", Type::number}};
  const char* const name = std::array{"stdin", "stdout", "stderr"}.at(static_cast<std::size_t>(which));
  if (!arguments.has(name)) return AskedStream();
  return Arguments::check(parameters, arguments.object(name))
      .and_then([&](const Arguments& asked) { return stream_for(asked, which, app); })
      .map_error([&](const Error& error) {
        return Error{error.code, "in '" + std::string(name) + "', " + error.message};
      });
}

}  // namespace paddock::rpc
