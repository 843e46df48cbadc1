#pragma once

#include <array>
#include <paddock/range.hpp>
#include <variant>

#include "output/ring.hpp"
#include "runtime/core.hpp"
#include "work/outflow.hpp"

namespace paddock::detail {

/// A range of the host's own. Its raw output goes into rings, or to a reader.
class CapturedRange final : public work::RangeEntry {
 public:
  CapturedRange(Core& core, const RangeOptions& options);

  /// Null unless the stream is collected.
  [[nodiscard]] const output::Ring* ring(Stream stream) {
    return std::get_if<output::Ring>(&destination(stream));
  }
  /// Null unless the stream's mode is `stream::Pipe`.
  [[nodiscard]] work::Outflow* pipe(Stream stream);
  void close_pipe(Stream stream);

 private:
  using Destination = std::variant<std::monostate, output::Ring, work::Outflow>;

  void on_output(Stream stream, std::string_view bytes) override;
  void on_range_changed() override;
  void linger(Duration time, os::Clock::time_point last_reprieve);
  Destination& destination(Stream stream) { return destinations_.at(static_cast<std::size_t>(stream)); }

  std::array<Destination, 2> destinations_;
  std::optional<Duration> linger_;
  bool was_held_ = false;  ///< A pipe has waited for its reader, since the last `linger`.
  os::Timer leftovers_due_;
};

}  // namespace paddock::detail
