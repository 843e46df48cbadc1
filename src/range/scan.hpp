#pragma once

#include <optional>
#include <paddock/status.hpp>

#include "containment/range_view.hpp"
#include "os/process/ports.hpp"

namespace paddock::range {

/// A look at a range's processes. It is made under the lock, and called without it, since it reads the
/// process table.
class Scan {
 public:
  /// For work that has no processes now.
  Scan() = default;
  explicit Scan(containment::RangeView view) : view_(std::move(view)) {}

  explicit operator bool() const { return view_.has_value(); }
  os::ProcessTable operator()() const { return view_ ? view_->list() : os::ProcessTable(); }
  [[nodiscard]] std::vector<Container> containers() const;
  /// With the ports that its containers publish.
  [[nodiscard]] os::Listeners listeners(const os::ProcessTable& members) const;
  /// Fills in the fields of a status that take a scan: `processes`, `ports` and `containers`.
  void add_members(Status& status, const os::ProcessTable& members) const;

 private:
  std::optional<containment::RangeView> view_;
};

}  // namespace paddock::range
