#include <paddock/range.hpp>

#include "base/failure.hpp"
#include "output/ring.hpp"
#include "runtime/calls.hpp"
#include "runtime/range_state.hpp"

namespace paddock {
namespace detail {

/// A range of the host's own, whose raw output goes into rings or to the host's function.
class CapturedRange final : public work::RangeEntry {
 public:
  CapturedRange(const std::shared_ptr<Core>& core, RangeOptions options)
      : RangeEntry(core->context, work::Kind::range, {}, {}),
        rings{output::Ring(options.keep_bytes), output::Ring(options.keep_bytes)},
        core_(core) {
    if (options.on_output) on_output_ = core->keep(std::move(options.on_output));
  }

  std::array<output::Ring, 2> rings;

 private:
  void on_output(Stream stream, std::string_view bytes) override {
    if (!on_output_) return rings[static_cast<std::size_t>(stream)].append(bytes);
    const auto core = core_.lock();
    set_backlog(backlog_ + bytes.size());
    core->call_host([core, self = std::static_pointer_cast<CapturedRange>(shared_from_this()), stream,
                     copy = std::string(bytes)] {
      (*self->on_output_)(stream, copy);
      const std::lock_guard lock(core->loop);
      self->set_backlog(self->backlog_ - copy.size());
    });
  }

  void set_backlog(std::size_t bytes) {
    constexpr std::size_t most = std::size_t{1} << 20;
    const bool was_behind = std::exchange(backlog_, bytes) > most;
    if (was_behind != (bytes > most)) range().pause_output(!was_behind);
  }

  std::weak_ptr<Core> core_;
  std::shared_ptr<std::function<void(Stream, std::string_view)>> on_output_;
  std::size_t backlog_ = 0;
};

namespace {

std::unique_ptr<Call<Result<Range>>> start_call(const std::shared_ptr<Core>& core, const Command& command,
                                                RangeOptions options) {
  const auto request = std::make_shared<Result<range::Request>>(
      range::with_pipes(command, core->defaults, options.separate_stderr));
  const auto state = std::make_shared<RangeState>(
      RangeState{core, std::make_shared<CapturedRange>(core, std::move(options))});
  const auto begun = std::make_shared<Result<void>>();
  return wait_call<Result<Range>>(
      [=] {
        *begun = state->core->registry.launch(state->entry, std::move(*request));
        return *begun ? work::launched(state->entry) : nullptr;
      },
      [=](WaitEnd /*why*/) -> Deferred<Result<Range>> {
        const auto error = *begun ? state->entry->start_error() : begun->error();
        return [=]() -> Result<Range> {
          if (error) return fail(*error);
          return Range(state);
        };
      },
      [state] { state->entry->stop(StopCause::request, {}); });
}

std::unique_ptr<Call<Status>> range_wait_call(const RangeState& state, const WaitOptions& options) {
  const auto has_happened = [entry = state.entry, event = options.event] {
    return (event == Event::exit && entry->has_exited()) ||
           (event == Event::output_end && entry->range().output_ended());
  };
  return wait_call<Status>(
      [=] {
        return work::any_of({work::at_rest(state.entry), work::once(state.entry->changed, has_happened),
                             work::elapsed(state.core->loop, options.timeout)});
      },
      [entry = state.entry](WaitEnd /*why*/) { return entry->status(); });
}

}  // namespace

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
  if (state_ && !state_->core->is_forked_copy()) stop();
}

Status Range::wait(const WaitOptions& options) {
  return detail::wait_for(*state_->core, detail::range_wait_call(*state_, options));
}

Pending Range::wait(const WaitOptions& options, Callback<Status> done) {
  return detail::call_back(state_->core, detail::range_wait_call(*state_, options), std::move(done));
}

void Range::stop(std::string reason) {
  const std::lock_guard lock(state_->core->loop);
  state_->entry->range().stop(StopCause::request, std::move(reason));
}

Result<void> Range::signal(int signal) {
  const std::lock_guard lock(state_->core->loop);
  return state_->entry->range().signal(signal);
}

Result<void> Range::send(std::string_view input) {
  const std::lock_guard lock(state_->core->loop);
  return state_->entry->range().input().send(input);
}

Result<void> Range::close_input() {
  const std::lock_guard lock(state_->core->loop);
  return state_->entry->range().input().close();
}

Status Range::status() const {
  return state_->core->look_up([&] { return state_->entry->status(); });
}

std::int64_t Range::pid() const {
  const std::lock_guard lock(state_->core->loop);
  return state_->entry->range().leader().pid;
}

std::vector<Process> Range::processes() const {
  return state_->core->look_up([&] { return state_->entry->processes(); });
}

Output Range::output(Stream stream) const {
  const std::lock_guard lock(state_->core->loop);
  if (state_->entry->kind != work::Kind::range) return {};
  const output::Ring& ring =
      static_cast<const detail::CapturedRange&>(*state_->entry).rings[static_cast<std::size_t>(stream)];
  return {std::string(ring.from(0)), ring.begin()};
}

}  // namespace paddock
