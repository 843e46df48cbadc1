#pragma once

#include <array>
#include <paddock/range.hpp>
#include <variant>

#include "output/ring.hpp"
#include "range/streams.hpp"
#include "runtime/core.hpp"
#include "work/outflow.hpp"

namespace paddock::detail {

range::Streams streams_for(const RangeOptions& options);

/// A range of the host's own. Its raw output goes into rings, to a reader, or to the host's function.
class CapturedRange final : public work::RangeEntry {
 public:
  CapturedRange(const std::shared_ptr<Core>& core, RangeOptions options);

  /// Null unless the stream is collected.
  [[nodiscard]] const output::Ring* ring(Stream stream) {
    return std::get_if<output::Ring>(&destination(stream));
  }
  /// Null unless the stream's mode is `stream::Pipe`.
  [[nodiscard]] work::Outflow* pipe(Stream stream);
  void close_pipe(Stream stream);

 private:
  struct ToHost {};
  using Destination = std::variant<ToHost, output::Ring, work::Outflow>;

  void on_output(Stream stream, std::string_view bytes) override;
  void on_range_changed() override;
  void linger(Duration time, os::Clock::time_point last_reprieve);
  void tell_host(Stream stream, std::string_view bytes);
  void set_backlog(std::size_t bytes);
  Destination& destination(Stream stream) { return destinations_.at(static_cast<std::size_t>(stream)); }

  std::weak_ptr<Core> core_;
  std::array<Destination, 2> destinations_;
  std::shared_ptr<std::function<void(Stream, std::string_view)>> on_output_;
  std::size_t backlog_ = 0;  ///< What the host's function has yet to get.
  std::optional<Duration> linger_;
  bool was_held_ = false;  ///< A pipe has waited for its reader, since the last `linger`.
  os::Timer leftovers_due_;
};

}  // namespace paddock::detail
