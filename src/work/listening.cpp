#include "work/listening.hpp"

#include "os/process/ports.hpp"

namespace paddock::work {
namespace {

/// No system announces a new listener, so the range is sampled, and only while a call waits.
class Listening final : public Condition, public std::enable_shared_from_this<Listening> {
 public:
  Listening(WorkPtr work, std::uint16_t port)
      : work_(std::move(work)), port_(port), next_look_(work_->context.loop) {
    next_look_.start(Duration(0), [this] { look(); });
  }

  std::optional<WaitEnd> check() override { return seen_ ? std::optional(WaitEnd::listening) : std::nullopt; }

 private:
  void look() {
    work_->context.scanner.post(
        [weak = weak_from_this(), members = work_->members(), port = port_](os::Worker::Gate& gate) {
          if (weak.expired()) return;
          const auto began = os::Clock::now();
          const bool found = has_port(os::listening_ports(members()), port);
          gate.enter(weak, [&, cost = os::since(began)](Listening& self) { self.on_looked(found, cost); });
        });
  }

  void on_looked(bool found, Duration cost) {
    seen_ = found;
    if (found) return changed.notify();
    // Soon at first, and never so often that looking takes more than a fifth of the time.
    const Duration interval = std::clamp(os::since(began_at_) / 8, Duration(10), Duration(100));
    next_look_.start(std::max(interval, 4 * cost), [this] { look(); });
  }

  WorkPtr work_;
  std::uint16_t port_;
  os::Timer next_look_;
  os::Clock::time_point began_at_ = os::Clock::now();
  bool seen_ = false;
};

}  // namespace

ConditionPtr listening(const WorkPtr& work, std::optional<std::uint16_t> port) {
  return port && work->kind != Kind::host_job ? std::make_shared<Listening>(work, *port) : nullptr;
}

}  // namespace paddock::work
