#include "containment/selection.hpp"

#include "base/failure.hpp"
#include "text/strings.hpp"

namespace paddock::containment {

Selection::Selection(std::optional<Containment> required, Plan caps)
    : required_(required), plan_(std::move(caps)), untried_(preference()) {
  std::erase_if(untried_, [&](Containment kind) { return required.value_or(kind) != kind; });
  probe_next();
}

bool Selection::may_step_down(const Error& error) {
  return error.code == ErrorCode::containment_unavailable || error.code == ErrorCode::cap_unenforceable;
}

void Selection::step_down(const Error& error) {
  rejections_.push_back(std::string(name(plan_.kind)) + ": " + error.message);
  probe_next();
}

void Selection::probe_next() {
  if (untried_.empty()) {
    candidate_ = fail(exhausted());
    return;
  }
  plan_.kind = untried_.front();
  untried_.erase(untried_.begin());
  candidate_ = probe(plan_);
  if (!candidate_ && may_step_down(candidate_.error())) step_down(candidate_.error());
}

Error Selection::exhausted() const {
  const std::string why =
      rejections_.empty() ? "this system does not have it" : text::join(rejections_, "; ");
  if (plan_.capped()) {
    return {ErrorCode::cap_unenforceable,
            "this machine cannot enforce the cap, so nothing was started (" + why + ")"};
  }
  const std::string wanted = required_ ? " " + std::string(name(*required_)) : "";
  return {ErrorCode::containment_unavailable, "the containment" + wanted + " is unavailable (" + why + ")"};
}

std::optional<std::string> Selection::note() const {
  const bool weaker = plan_.kind == Containment::subreaper || plan_.kind == Containment::process_group;
  if (required_ || !weaker || rejections_.empty()) return std::nullopt;
  const std::string why = text::join(rejections_, "; ");
  return "using weaker process containment, " + std::string(name(plan_.kind)) + " (" + why +
         "). 'paddock doctor' says what would fix it";
}

}  // namespace paddock::containment
