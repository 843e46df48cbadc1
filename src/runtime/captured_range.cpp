#include "runtime/captured_range.hpp"

#include <algorithm>

namespace paddock::detail {
namespace {

constexpr std::array both_streams{Stream::out, Stream::err};
constexpr Duration longest_reprieve = std::chrono::seconds(5);

}  // namespace

CapturedRange::CapturedRange(Core& core, const RangeOptions& options)
    : RangeEntry(core.context, work::Kind::range, {}, {}),
      linger_(options.linger),
      leftovers_due_(core.loop) {
  for (const Stream stream : both_streams) {
    const StreamMode& mode = stream == Stream::out ? options.out : options.err;
    if (std::holds_alternative<stream::Pipe>(mode)) {
      destination(stream).emplace<work::Outflow>([this, stream](bool held) {
        was_held_ = true;
        range().pause_output(stream, held);
      });
    } else if (const auto* const collect = std::get_if<stream::Collect>(&mode)) {
      destination(stream).emplace<output::Ring>(collect->keep_bytes);
    }
  }
}

work::Outflow* CapturedRange::pipe(Stream stream) { return std::get_if<work::Outflow>(&destination(stream)); }

void CapturedRange::close_pipe(Stream stream) {
  if (pipe(stream) == nullptr) return;
  pipe(stream)->abandon();
  range().close_output(stream);
}

void CapturedRange::on_output(Stream stream, std::string_view bytes) {
  if (auto* const kept = std::get_if<output::Ring>(&destination(stream))) return kept->append(bytes);
  if (auto* const outflow = pipe(stream)) outflow->append(bytes);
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

}  // namespace paddock::detail
