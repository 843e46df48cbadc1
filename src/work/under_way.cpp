#include "work/under_way.hpp"

#include <algorithm>

namespace paddock::work {
namespace {

constexpr Duration interval{1};
constexpr Duration longest{100};
/// A look is no snapshot, and can find a parent asleep and then its child gone.
constexpr int looks_needed = 2;

class AllWaiting final : public Condition, public std::enable_shared_from_this<AllWaiting> {
 public:
  explicit AllWaiting(WorkPtr work) : work_(std::move(work)), next_look_(work_->context.loop) { plan_look(); }

  std::optional<WaitEnd> check() override {
    return calm_looks_ >= looks_needed ? std::optional(WaitEnd::elapsed) : std::nullopt;
  }

 private:
  void plan_look() {
    next_look_.start(interval, [this] {
      work_->context.scanner.post([weak = weak_from_this(), scan = work_->members()](os::Worker::Gate& gate) {
        const os::ProcessTable members = scan();
        const bool is_calm = !members.empty() && std::ranges::none_of(members, &os::ProcessEntry::busy);
        gate.enter(weak, [&](AllWaiting& self) { self.on_looked(is_calm); });
      });
    });
  }

  void on_looked(bool is_calm) {
    calm_looks_ = is_calm ? calm_looks_ + 1 : 0;
    if (check()) return changed.notify();
    plan_look();
  }

  WorkPtr work_;
  os::Timer next_look_;
  int calm_looks_ = 0;
};

}  // namespace

ConditionPtr under_way(const WorkPtr& work) {
  return any_of({once(work->changed, [work] { return work->settled(); }), std::make_shared<AllWaiting>(work),
                 elapsed(work->context.loop, longest)});
}

}  // namespace paddock::work
