#include <paddock/range.hpp>

#include "base/failure.hpp"
#include "output/ring.hpp"
#include "runtime/access.hpp"
#include "runtime/calls.hpp"
#include "runtime/condition_call.hpp"

namespace paddock {
namespace detail {

using range::LiveRange;

/// Where a range's output goes: into rings, or to the host's function.
class Capture : public std::enable_shared_from_this<Capture> {
 public:
  Capture(const std::shared_ptr<Core>& core, RangeOptions options)
      : rings{output::Ring(options.keep_bytes), output::Ring(options.keep_bytes)}, core_(core) {
    if (options.on_output) on_output_ = core->keep(std::move(options.on_output));
  }

  void add(Stream stream, std::string_view bytes) {
    if (!on_output_) return rings[static_cast<std::size_t>(stream)].append(bytes);
    const auto core = core_.lock();
    set_backlog(backlog_ + bytes.size());
    core->call_host([core, self = shared_from_this(), stream, copy = std::string(bytes)] {
      (*self->on_output_)(stream, copy);
      const std::lock_guard lock(core->loop);
      self->set_backlog(self->backlog_ - copy.size());
    });
  }

  std::array<output::Ring, 2> rings;
  std::weak_ptr<LiveRange> source;

 private:
  void set_backlog(std::size_t bytes) {
    constexpr std::size_t most = std::size_t{1} << 20;
    const bool was_behind = std::exchange(backlog_, bytes) > most;
    if (const auto live = source.lock(); live && was_behind != (bytes > most))
      live->pause_output(!was_behind);
  }

  std::weak_ptr<Core> core_;
  std::shared_ptr<std::function<void(Stream, std::string_view)>> on_output_;
  std::size_t backlog_ = 0;
};

class RangeState {
 public:
  std::shared_ptr<Core> core;
  std::shared_ptr<LiveRange> live;
  std::shared_ptr<Capture> capture;
};

namespace {

class StartCall final : public Call<Result<Range>> {
 public:
  StartCall(std::shared_ptr<Core> core, Result<range::Request> request, RangeOptions options,
            Callback<int> on_suspend = {})
      : request_(std::move(request)), on_suspend_(core->from_host(std::move(on_suspend))) {
    state_->capture = std::make_shared<Capture>(core, std::move(options));
    state_->core = std::move(core);
  }

  Result<Range> take() override {
    if (!live_) return fail(live_.error());
    if ((*live_)->start_error()) return fail(*(*live_)->start_error());
    state_->live = *live_;
    return Range(std::move(state_));
  }

  void abandon() override {
    if (live_) (*live_)->stop("stopped");
  }

 private:
  void start() override {
    live_ = state_->core->ranges.start(
        std::move(request_),
        {[capture = state_->capture](Stream stream, std::string_view bytes) { capture->add(stream, bytes); },
         std::move(on_suspend_)});
    if (!live_) return ready();
    state_->capture->source = *live_;
    subscription_ = (*live_)->changed.subscribe([this] {
      if (!(*live_)->starting()) ready();
    });
  }

  Result<range::Request> request_;
  Callback<int> on_suspend_;
  std::shared_ptr<RangeState> state_ = std::make_shared<RangeState>();
  Result<std::shared_ptr<LiveRange>> live_;
  Notifier::Subscription subscription_;
};

std::unique_ptr<Call<Status>> wait_call(const RangeState& state, const WaitOptions& options) {
  const auto is_over = [event = options.event](const LiveRange& live) {
    const Status& facts = live.facts();
    return facts.settled() || !facts.detail.empty() ||
           (event == Event::exit && (facts.exit_code || facts.signal)) ||
           (event == Event::output_end && facts.output_ended);
  };
  return when(state.core->loop, state.live, options.timeout, is_over, &LiveRange::status);
}

std::unique_ptr<Call<Result<Range>>> start_call(const std::shared_ptr<Core>& core, const Command& command,
                                                RangeOptions options) {
  auto request = range::with_pipes(command, core->shell, options.separate_stderr);
  return std::make_unique<StartCall>(core, std::move(request), std::move(options));
}

}  // namespace

Result<Range> Access::start_with_caller(Runtime& runtime, const Command& command, Callback<int> on_suspend) {
  return wait_for<Result<Range>>(
      *runtime.core_,
      std::make_unique<StartCall>(runtime.core_, range::describe(command, wire::Attachment::caller),
                                  RangeOptions(), std::move(on_suspend)));
}

}  // namespace detail

Result<Range> Runtime::start(const Command& command, RangeOptions options) {
  return detail::wait_for(*core_, detail::start_call(core_, command, std::move(options)));
}

Pending Runtime::start(const Command& command, RangeOptions options, Callback<Result<Range>> done) {
  return detail::call_back(core_, detail::start_call(core_, command, std::move(options)), std::move(done));
}

Range::Range(std::shared_ptr<detail::RangeState> state) : state_(std::move(state)) {}
Range::Range(Range&& other) noexcept = default;

Range& Range::operator=(Range&& other) noexcept {
  Range replaced(std::move(other));
  std::swap(state_, replaced.state_);
  return *this;
}

Range::~Range() {
  if (!state_ || state_->core->is_forked_copy()) return;
  const std::lock_guard lock(state_->core->loop);
  std::exchange(state_->live, nullptr)->stop("stopped");
}

Status Range::wait(const WaitOptions& options) {
  return detail::wait_for<Status>(*state_->core, detail::wait_call(*state_, options));
}

Pending Range::wait(const WaitOptions& options, Callback<Status> done) {
  return detail::call_back<Status>(state_->core, detail::wait_call(*state_, options), std::move(done));
}

void Range::stop(std::string reason) {
  const std::lock_guard lock(state_->core->loop);
  state_->live->stop(std::move(reason));
}

Status Range::status() const {
  const std::lock_guard lock(state_->core->loop);
  return state_->live->status();
}

std::int64_t Range::pid() const {
  const std::lock_guard lock(state_->core->loop);
  return state_->live->leader().pid;
}

std::vector<Process> Range::processes() const {
  const std::lock_guard lock(state_->core->loop);
  return state_->live->processes();
}

Output Range::output(Stream stream) const {
  const std::lock_guard lock(state_->core->loop);
  const output::Ring& ring = state_->capture->rings[static_cast<std::size_t>(stream)];
  return {std::string(ring.from(0)), ring.begin()};
}

}  // namespace paddock
