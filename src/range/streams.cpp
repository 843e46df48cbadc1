#include "range/streams.hpp"

#include "base/failure.hpp"
#include "base/overloaded.hpp"
#include "os/ipc/pipe.hpp"
#include "os/system/error.hpp"
#include "text/path.hpp"
#include "text/utf8.hpp"

namespace paddock::range {
namespace {

using os::StandardStream;

Result<os::Handle> open_stream(const std::filesystem::path& path, os::FileUse use) {
  os::Handle file = os::open_for_child(path, use);
  const auto cause = os::last_error();
  if (!file) return os::cannot("open '" + text::one_line(text::from_path(path)) + "'", cause);
  return file;
}

Result<os::Handle> open_named(const std::filesystem::path& path, os::FileUse use) {
  const std::string name = text::from_path(path);
  if (name.find('\0') != std::string::npos)
    return fail(ErrorCode::invalid_argument, "a file's name cannot hold a NUL character");
  // To wait for its writer could take for ever, and without one the command would see an empty input.
  if (std::error_code unknown; use == os::FileUse::read && std::filesystem::is_fifo(path, unknown)) {
    return fail(ErrorCode::invalid_argument,
                "'" + text::one_line(name) + "' is a FIFO. Open it yourself, and pass on what it gives");
  }
  return open_stream(path, use);
}

/// The command's end of one stream. If that is a pipe, `ours` gets the other.
Result<os::Handle> far_end(const Request& request, StandardStream which, const StreamMode& mode,
                           os::Handle& ours) {
  const bool is_input = which == StandardStream::in;
  const auto pipe = [&] {
    return (is_input ? os::pipe_to_child() : os::pipe_from_child()).map([&](os::Pipe ends) {
      ours = std::move(ends.ours);
      return std::move(ends.theirs);
    });
  };
  const auto use = [&](bool append) {
    const os::FileUse for_output = append ? os::FileUse::append : os::FileUse::replace;
    return is_input ? os::FileUse::read : for_output;
  };
  return std::visit(
      Overloaded{
          [&](stream::Pipe) { return pipe(); },
          [&](stream::Collect) {
            return is_input ? fail(ErrorCode::invalid_argument, "input cannot be collected") : pipe();
          },
          [&](stream::Inherit) { return os::duplicate(os::own_stream(which), "the host's own stream"); },
          [&](stream::Null) { return open_stream(os::null_device(), use(false)); },
          [&](const stream::File& named) { return open_named(named.path, use(named.append)); },
          [&](stream::Descriptor given) { return os::duplicate(given.native, "the given descriptor"); },
          [&](stream::Merge) {
            return which == StandardStream::err
                       ? os::duplicate(request.handles.back().native())
                       : fail(ErrorCode::invalid_argument, "only standard error can be merged");
          },
      },
      mode);
}

/// Opened twice, one file would have two offsets, and each stream would overwrite the other.
bool are_one_file(const StreamMode& out, const StreamMode& err) {
  const auto* const first = std::get_if<stream::File>(&out);
  const auto* const second = std::get_if<stream::File>(&err);
  std::error_code unknown;
  return first != nullptr && second != nullptr &&
         std::filesystem::equivalent(first->path, second->path, unknown);
}

}  // namespace

Result<Request> with_streams(const Command& command, const Defaults& defaults, const RangeOptions& streams) {
  const bool has_input = command.input || command.keep_stdin;
  const StreamMode in = streams.in.value_or(has_input ? StreamMode(stream::Pipe{}) : stream::Null{});
  if (has_input && !std::holds_alternative<stream::Pipe>(in))
    return fail(ErrorCode::invalid_argument, "input can be given only through a pipe");
  if (streams.linger.value_or(Duration(0)) < Duration(0))
    return fail(ErrorCode::invalid_argument, "the time to linger cannot be negative");
  auto described = describe(command, wire::Attachment::pipes, defaults);
  if (!described) return described;
  Request& request = *described;
  request.input = command.input.value_or("");
  if (streams.linger) {
    request.order.leftovers = {wire::LeftoverRule::Fate::stopped, *streams.linger,
                               std::holds_alternative<stream::Pipe>(streams.out) ||
                                   std::holds_alternative<stream::Pipe>(streams.err)};
  }

  const auto give = [&](Result<os::Handle> handle) {
    return std::move(handle).map([&](os::Handle theirs) { request.handles.push_back(std::move(theirs)); });
  };
  auto made = give(far_end(request, StandardStream::in, in, request.in));
  if (made) made = give(far_end(request, StandardStream::out, streams.out, request.out));
  const StreamMode err = are_one_file(streams.out, streams.err) ? stream::Merge{} : streams.err;
  if (made) made = give(far_end(request, StandardStream::err, err, request.err));
  if (made && !command.script.empty()) made = add_script(request, command.script, defaults.shell);
  // A `Pipe` gets no spare reader, since closing it must break it.
  for (const auto& [mode, reader] : {std::pair(&streams.out, &request.out), {&streams.err, &request.err}}) {
    if (!made || !std::holds_alternative<stream::Collect>(*mode)) continue;
    made = give(os::duplicate(reader->native()));
    ++request.order.spare_readers;
  }
  if (!made) return fail(made.error());
  request.keep_input = request.in && (command.keep_stdin || streams.in);
  return described;
}

}  // namespace paddock::range
