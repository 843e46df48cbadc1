#include <paddock/range.hpp>

#include "base/failure.hpp"
#include "range/streams.hpp"
#include "runtime/calls.hpp"
#include "runtime/captured_range.hpp"
#include "runtime/outflow_call.hpp"
#include "runtime/range_state.hpp"

namespace paddock {
namespace detail {

namespace {

/// Null for the command of `paddock run` and its kin.
CapturedRange* captured(const RangeState& state) {
  return state.entry->kind == work::Kind::range ? static_cast<CapturedRange*>(state.entry.get()) : nullptr;
}

const output::Ring* ring_of(const RangeState& state, Stream stream) {
  return captured(state) != nullptr ? captured(state)->ring(stream) : nullptr;
}

/// A range, and the request that will start it. Make it without the lock.
struct Prepared {
  Prepared(const std::shared_ptr<Core>& core, const Command& command, const RangeOptions& options)
      : request(options.linger.value_or(Duration(0)) < Duration(0)
                    ? fail(ErrorCode::invalid_argument, "the time to linger cannot be negative")
                    : range::with_streams(command, core->defaults, options)),
        state(
            std::make_shared<RangeState>(RangeState{core, std::make_shared<CapturedRange>(*core, options)})) {
  }

  Result<void> launch() { return state->core->registry.launch(state->entry, std::move(request)); }

  Result<range::Request> request;
  std::shared_ptr<RangeState> state;
};

std::unique_ptr<Call<Result<Range>>> start_call(const std::shared_ptr<Core>& core, const Command& command,
                                                const RangeOptions& options) {
  const auto prepared = std::make_shared<Prepared>(core, command, options);
  const auto state = prepared->state;
  const auto begun = std::make_shared<Result<void>>();
  return wait_call<Result<Range>>(
      [=] {
        *begun = prepared->launch();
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

std::unique_ptr<Call<Result<void>>> started_call(const std::shared_ptr<work::RangeEntry>& entry) {
  return wait_call<Result<void>>([=] { return work::launched(entry); },
                                 [=](WaitEnd /*why*/) {
                                   const auto error = entry->start_error();
                                   return already(error ? fail(*error) : Result<void>());
                                 });
}

std::unique_ptr<Call<Result<void>>> flush_call(const std::shared_ptr<work::RangeEntry>& entry) {
  return wait_call<Result<void>>(
      [=] {
        range::Input& input = entry->range().input();
        return work::once(input.flushed, [&input] { return !input.is_waiting(); });
      },
      [=](WaitEnd /*why*/) { return already(entry->range().input().check_written()); });
}

std::unique_ptr<Call<Result<std::string>>> pipe_read_call(const RangeState& state, Stream stream,
                                                          std::size_t max_bytes) {
  CapturedRange* const range = captured(state);
  return outflow_call(state.entry, range != nullptr ? range->pipe(stream) : nullptr, max_bytes);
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

Result<Range> Runtime::start(const Command& command, const RangeOptions& options) {
  return detail::wait_for(*core_, detail::start_call(core_, command, options));
}

Pending Runtime::start(const Command& command, const RangeOptions& options, Callback<Result<Range>> done) {
  return detail::call_back(core_, detail::start_call(core_, command, options), std::move(done));
}

Result<Range> Runtime::launch(const Command& command, const RangeOptions& options) {
  detail::Prepared prepared(core_, command, options);
  const auto begun = core_->look_up([&] { return already(prepared.launch()); });
  return begun.map([&] { return Range(prepared.state); });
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

Result<void> Range::started() const {
  return detail::wait_for(*state_->core, detail::started_call(state_->entry));
}

Pending Range::started(Callback<Result<void>> done) const {
  return detail::call_back(state_->core, detail::started_call(state_->entry), std::move(done));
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

Result<void> Range::flush_input() {
  return detail::wait_for(*state_->core, detail::flush_call(state_->entry));
}

Pending Range::flush_input(Callback<Result<void>> done) {
  return detail::call_back(state_->core, detail::flush_call(state_->entry), std::move(done));
}

Result<std::string> Range::read(Stream stream, std::size_t max_bytes) {
  return detail::wait_for(*state_->core, detail::pipe_read_call(*state_, stream, max_bytes));
}

Pending Range::read(Stream stream, std::size_t max_bytes, Callback<Result<std::string>> done) {
  return detail::call_back(state_->core, detail::pipe_read_call(*state_, stream, max_bytes), std::move(done));
}

void Range::close_output(Stream stream) {
  const std::lock_guard lock(state_->core->loop);
  if (auto* const range = detail::captured(*state_)) range->close_pipe(stream);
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
  std::unique_lock lock(state_->core->loop);
  const output::Ring* const ring = detail::ring_of(*state_, stream);
  if (state_->entry->settled()) lock.unlock();  // It changes no more, and may be large.
  return ring != nullptr ? Output{std::string(ring->from(0)), ring->begin()} : Output();
}

std::uint64_t Range::dropped_bytes(Stream stream) const {
  const std::lock_guard lock(state_->core->loop);
  const output::Ring* const ring = detail::ring_of(*state_, stream);
  return ring != nullptr ? ring->begin() : 0;
}

}  // namespace paddock
