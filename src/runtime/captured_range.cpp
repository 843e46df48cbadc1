#include "runtime/captured_range.hpp"

namespace paddock::detail {

CapturedRange::CapturedRange(range::Context& its_context, const RangeOptions& options)
    : RangeWork(its_context, work::Kind::range, {}, {}) {
  for (const Stream stream : {Stream::out, Stream::err}) {
    const StreamMode& mode = stream == Stream::out ? options.out : options.err;
    auto& kept = outflows_.at(static_cast<std::size_t>(stream));
    if (const auto* const collect = std::get_if<stream::Collect>(&mode)) kept.emplace(collect->keep_bytes);
    if (std::holds_alternative<stream::Pipe>(mode))
      kept.emplace([this, stream](bool held) { range().pause_output(stream, held); });
  }
}

work::Outflow* CapturedRange::outflow(Stream stream) {
  auto& kept = outflows_.at(static_cast<std::size_t>(stream));
  return kept ? &*kept : nullptr;
}

void CapturedRange::close_pipe(Stream stream) {
  if (outflow(stream) == nullptr || outflow(stream)->drops()) return;
  outflow(stream)->abandon();
  range().close_output(stream);
}

void CapturedRange::on_range_changed() {
  for (const Stream stream : {Stream::out, Stream::err}) {
    if (outflow(stream) != nullptr && range().output_ended(stream)) outflow(stream)->end();
  }
}

}  // namespace paddock::detail
