#include "work/listening.hpp"

#include "os/process/ports.hpp"

namespace paddock::work {
namespace {

/// A program that hides its sockets only in passing, such as a short `sudo`, ends no wait.
constexpr Duration time_to_stay_hidden{250};

/// No system announces a new listener, so the range is sampled, and only while a call waits.
class Listening final : public Condition, public std::enable_shared_from_this<Listening> {
 public:
  Listening(WorkPtr work, std::uint16_t port, bool fresh)
      : work_(std::move(work)), port_(port), next_look_(work_->context.loop) {
    if (!fresh) stale_.emplace();
    next_look_.start(Duration(0), [this] { look(); });
  }

  std::optional<WaitEnd> check() override { return why_; }

 private:
  struct Sample {
    os::Listeners listeners;
    bool may_listen_unseen = false;
    bool has_only_the_shell = false;
  };

  void look() {
    work_->context.scanner.post([weak = weak_from_this(), scan = work_->members(), port = port_,
                                 shell = work_->resting_shell()](os::Worker::Gate& gate) {
      if (weak.expired()) return;
      const auto began = os::Clock::now();
      const os::ProcessTable members = scan();
      Sample sample{scan.listeners(members)};
      sample.may_listen_unseen =
          sample.listeners.are_some_hidden && (port == 0 || os::is_port_taken(port) != false);
      sample.has_only_the_shell = members.size() == 1 && members[0].id.pid == shell;
      gate.enter(weak, [&, cost = os::since(began)](Listening& self) { self.on_looked(sample, cost); });
    });
  }

  std::optional<WaitEnd> judge(const Sample& sample) {
    if (!stale_) stale_ = sample.listeners.seen;
    for (const os::Listener& listener : sample.listeners.seen) {
      if ((port_ == 0 || listener.port == port_) && !stale_->contains(listener)) return WaitEnd::listening;
    }
    if (sample.has_only_the_shell && work_->resting_shell() != 0) return WaitEnd::finished;
    if (!sample.may_listen_unseen) all_seen_at_ = os::Clock::now();
    if (os::since(all_seen_at_) >= time_to_stay_hidden) return WaitEnd::uninspectable;
    return std::nullopt;
  }

  void on_looked(const Sample& sample, Duration cost) {
    why_ = judge(sample);
    if (why_) return changed.notify();
    // Soon at first, and never so often that looking takes more than a fifth of the time.
    const Duration interval = std::clamp(os::since(began_at_) / 8, Duration(10), Duration(100));
    next_look_.start(std::max(interval, 4 * cost), [this] { look(); });
  }

  WorkPtr work_;
  std::uint16_t port_;
  os::Timer next_look_;
  os::Clock::time_point began_at_ = os::Clock::now();
  os::Clock::time_point all_seen_at_ = began_at_;
  std::optional<std::set<os::Listener>> stale_;  ///< Those that do not count. The first look finds them.
  std::optional<WaitEnd> why_;
};

}  // namespace

ConditionPtr listening(const WorkPtr& work, const ReadOptions& options) {
  if (!options.until_port || work->kind == Kind::host_job) return nullptr;
  return std::make_shared<Listening>(work, *options.until_port, options.fresh);
}

ConditionPtr look_for_ports(const WorkPtr& work) {
  const auto found = std::make_shared<std::optional<WaitEnd>>();
  ConditionPtr condition = when({}, [found] { return *found; });
  work->context.scanner.post(
      [weak = std::weak_ptr(condition), found, scan = work->members()](os::Worker::Gate& gate) {
        const bool listens = !scan.listeners(scan()).seen.empty();
        gate.enter(weak, [&](Condition& look) {
          *found = listens ? WaitEnd::listening : WaitEnd::finished;
          look.changed.notify();
        });
      });
  // A runtime that shuts down takes no more looks.
  return any_of({condition, once(work->changed, [work] { return work->settled(); })});
}

}  // namespace paddock::work
