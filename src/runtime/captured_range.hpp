#pragma once

#include <array>
#include <paddock/range.hpp>

#include "work/outflow.hpp"
#include "work/range_work.hpp"

namespace paddock::detail {

/// A range of the host's own, whose output stays raw.
class CapturedRange final : public work::RangeWork {
 public:
  CapturedRange(range::Context& its_context, const RangeOptions& options);

  /// Null unless the stream is collected or piped.
  [[nodiscard]] work::Outflow* outflow(Stream stream);
  void close_pipe(Stream stream);

 private:
  void on_output(Stream stream, std::string_view bytes) override { outflow(stream)->append(bytes); }
  void on_range_changed() override;

  std::array<std::optional<work::Outflow>, 2> outflows_;
};

}  // namespace paddock::detail
