#pragma once

#include <optional>
#include <string>
#include <vector>

#include "containment/probe.hpp"

namespace paddock::containment {

/// One command's way down the list of containments. Making it, and `step_down`, probe the machine.
class Selection {
 public:
  Selection() = default;
  /// `caps` holds the limits that the containment must enforce. With `required`, no other is tried.
  Selection(std::optional<Containment> required, Plan caps);

  /// Whether another containment may work where one failed with this.
  static bool may_step_down(const Error& error);
  /// The present candidate has failed in the keeper.
  void step_down(const Error& error);

  /// The one to try, or why there is none.
  [[nodiscard]] const Result<Candidate>& candidate() const { return candidate_; }
  /// The words for the user, if the candidate is a weaker one because a stronger was refused.
  [[nodiscard]] std::optional<std::string> note() const;

 private:
  void probe_next();
  [[nodiscard]] Error exhausted() const;

  std::optional<Containment> required_;
  Plan plan_;
  std::vector<Containment> untried_;
  std::vector<std::string> rejections_;
  Result<Candidate> candidate_;
};

}  // namespace paddock::containment
