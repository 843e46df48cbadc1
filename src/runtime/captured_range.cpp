#include "runtime/captured_range.hpp"

#include <algorithm>

namespace paddock::detail {
namespace {

constexpr std::array both_streams{Stream::out, Stream::err};
constexpr Duration longest_reprieve = std::chrono::seconds(5);

}  // namespace

range::Streams streams_for(const RangeOptions& options) {
  const StreamMode usual = stream::Collect{options.keep_bytes};
  return {options.in, options.out.value_or(usual),
          options.err.value_or(options.separate_stderr ? usual : stream::Merge{})};
}

CapturedRange::CapturedRange(const std::shared_ptr<Core>& core, RangeOptions options)
    : RangeEntry(core->context, work::Kind::range, {}, {}),
      core_(core),
      linger_(options.linger),
      leftovers_due_(core->loop) {
  for (const Stream stream : both_streams) {
    const auto& given = stream == Stream::out ? options.out : options.err;
    if (!given && options.on_output) continue;
    const StreamMode mode = given.value_or(stream::Collect{options.keep_bytes});
    if (std::holds_alternative<stream::Pipe>(mode)) {
      destination(stream).emplace<work::Outflow>([this, stream](bool held) {
        was_held_ = true;
        range().pause_output(stream, held);
      });
    } else {
      const auto* const collect = std::get_if<stream::Collect>(&mode);
      destination(stream).emplace<output::Ring>(collect != nullptr ? collect->keep_bytes : 0);
    }
  }
  if (options.on_output) on_output_ = core->keep(std::move(options.on_output));
}

work::Outflow* CapturedRange::pipe(Stream stream) { return std::get_if<work::Outflow>(&destination(stream)); }

void CapturedRange::close_pipe(Stream stream) {
  if (pipe(stream) == nullptr) return;
  pipe(stream)->abandon();
  range().close_output(stream);
}

void CapturedRange::on_output(Stream stream, std::string_view bytes) {
  if (auto* const kept = std::get_if<output::Ring>(&destination(stream))) return kept->append(bytes);
  if (auto* const outflow = pipe(stream)) return outflow->append(bytes);
  tell_host(stream, bytes);
}

void CapturedRange::on_range_changed() {
  for (const Stream stream : both_streams) {
    if (pipe(stream) != nullptr && range().output_ended(stream)) pipe(stream)->end();
  }
  if (settled()) return leftovers_due_.cancel();
  if (has_exited() && linger_) linger(*std::exchange(linger_, std::nullopt), os::from_now(longest_reprieve));
}

/// A leftover that we ourselves have held up, such as the `tee` in `> >(tee log)`, gets its time anew.
void CapturedRange::linger(Duration time, os::Clock::time_point last_reprieve) {
  was_held_ = std::ranges::any_of(both_streams, [this](Stream stream) {
    return pipe(stream) != nullptr && pipe(stream)->holds_source();
  });
  leftovers_due_.start(time, [=, this] {
    if (was_held_ && time > Duration(0) && os::Clock::now() < last_reprieve)
      return linger(time, last_reprieve);
    stop(StopCause::leftovers, {});
  });
}

void CapturedRange::tell_host(Stream stream, std::string_view bytes) {
  const auto core = core_.lock();
  set_backlog(backlog_ + bytes.size());
  core->call_host([core, self = std::static_pointer_cast<CapturedRange>(shared_from_this()), stream,
                   copy = std::string(bytes)] {
    (*self->on_output_)(stream, copy);
    const std::lock_guard lock(core->loop);
    self->set_backlog(self->backlog_ - copy.size());
  });
}

void CapturedRange::set_backlog(std::size_t bytes) {
  constexpr std::size_t most = std::size_t{1} << 20;
  const bool was_behind = std::exchange(backlog_, bytes) > most;
  if (was_behind == (bytes > most)) return;
  for (const Stream stream : both_streams) {
    if (std::holds_alternative<ToHost>(destination(stream))) range().pause_output(stream, !was_behind);
  }
}

}  // namespace paddock::detail
