#include <paddock/range.hpp>

#include "base/failure.hpp"
#include "range/streams.hpp"
#include "runtime/calls.hpp"
#include "runtime/captured_range.hpp"
#include "runtime/outflow_call.hpp"

namespace paddock {
namespace {

using detail::CapturedRange;
using detail::Core;
using detail::wait_call;
using RangePtr = std::shared_ptr<CapturedRange>;

RangePtr captured(const work::WorkPtr& work) { return std::static_pointer_cast<CapturedRange>(work); }

/// Null unless the stream is collected.
const output::Ring* ring_of(const work::WorkPtr& work, Stream stream) {
  const work::Outflow* const kept = captured(work)->outflow(stream);
  return kept != nullptr && kept->drops() ? &kept->ring() : nullptr;
}

Result<void> outcome_of_start(const work::Work& work) {
  const auto error = work.start_error();
  return error ? fail(*error) : Result<void>();
}

std::unique_ptr<Call<Result<Range>>> start_call(const std::shared_ptr<Core>& core, const Command& command,
                                                const RangeOptions& options) {
  const auto request =
      std::make_shared<Result<range::Request>>(range::with_streams(command, core->defaults, options));
  const auto work = std::make_shared<CapturedRange>(core->context, options);
  const auto begun = std::make_shared<Result<void>>();
  return wait_call<Result<Range>>(
      [=] {
        *begun = core->registry.launch(work, std::move(*request));
        return *begun ? work::launched(work) : nullptr;
      },
      [=](WaitEnd /*why*/) {
        return begun->and_then([&] { return outcome_of_start(*work); }).map([&] {
          return Range(core, work);
        });
      },
      [work] { work->stop(StopCause::request, {}); });
}

std::unique_ptr<Call<Result<void>>> started_call(const RangePtr& work) {
  return wait_call<Result<void>>([=] { return work::launched(work); },
                                 [=](WaitEnd /*why*/) { return outcome_of_start(*work); });
}

std::unique_ptr<Call<Result<void>>> flush_call(const RangePtr& work) {
  range::Input& input = work->range().input();
  return wait_call<Result<void>>(
      [work, &input] { return work::once(input.flushed, [&input] { return !input.is_waiting(); }); },
      [work, &input](WaitEnd /*why*/) { return input.check_written(); });
}

std::unique_ptr<Call<Status>> range_wait_call(const RangePtr& work, const WaitOptions& options) {
  const auto has_happened = [work, event = options.event] {
    return (event == Event::exit && work->has_exited()) ||
           (event == Event::output_end && work->range().output_ended());
  };
  return wait_call<Status>(
      [=] {
        return work::any_of({work::at_rest(work), work::once(work->changed, has_happened),
                             work::elapsed(work->context.loop, options.timeout)});
      },
      [work](WaitEnd /*why*/) { return work->full_status(); });
}

}  // namespace

Result<Range> Runtime::start(const Command& command, const RangeOptions& options) {
  return detail::wait_for(*core_, start_call(core_, command, options));
}

Pending Runtime::start(const Command& command, const RangeOptions& options, Callback<Result<Range>> done) {
  return detail::call_back(core_, start_call(core_, command, options), std::move(done));
}

Result<Range> Runtime::launch(const Command& command, const RangeOptions& options) {
  auto request = range::with_streams(command, core_->defaults, options);
  const auto work = std::make_shared<CapturedRange>(core_->context, options);
  return core_->look_up([&] { return core_->registry.launch(work, std::move(request)); }).map([&] {
    return Range(core_, work);
  });
}

Range& Range::operator=(Range&& other) noexcept {
  Range replaced(std::move(other));
  std::swap(core_, replaced.core_);
  std::swap(work_, replaced.work_);
  return *this;
}

Range::~Range() {
  if (core_ && !core_->is_forked_copy()) stop();
}

Result<void> Range::started() const { return detail::wait_for(*core_, started_call(captured(work_))); }

Pending Range::started(Callback<Result<void>> done) const {
  return detail::call_back(core_, started_call(captured(work_)), std::move(done));
}

Status Range::wait(const WaitOptions& options) {
  return detail::wait_for(*core_, range_wait_call(captured(work_), options));
}

Pending Range::wait(const WaitOptions& options, Callback<Status> done) {
  return detail::call_back(core_, range_wait_call(captured(work_), options), std::move(done));
}

void Range::stop(const std::string& reason) {
  core_->look_up([&] { work_->stop(StopCause::request, reason); });
}

Result<void> Range::signal(int signal) { return Job(core_, work_).signal(signal); }
Result<void> Range::send(std::string_view input) { return Job(core_, work_).send(input); }
Result<void> Range::close_input() { return Job(core_, work_).close_input(); }
Result<void> Range::flush_input() { return detail::wait_for(*core_, flush_call(captured(work_))); }

Pending Range::flush_input(Callback<Result<void>> done) {
  return detail::call_back(core_, flush_call(captured(work_)), std::move(done));
}

Result<std::string> Range::read(Stream stream, std::size_t max_bytes) {
  return detail::wait_for(*core_, detail::outflow_call(work_, captured(work_)->outflow(stream), max_bytes));
}

Pending Range::read(Stream stream, std::size_t max_bytes, Callback<Result<std::string>> done) {
  return detail::call_back(core_, detail::outflow_call(work_, captured(work_)->outflow(stream), max_bytes),
                           std::move(done));
}

void Range::close_output(Stream stream) {
  core_->look_up([&] { captured(work_)->close_pipe(stream); });
}

Status Range::status() const {
  return core_->look_up([&] { return work_->full_status(); }).complete();
}

std::int64_t Range::pid() const {
  return core_->look_up([&] { return captured(work_)->range().leader().pid; });
}

Output Range::output(Stream stream) const {
  std::unique_lock lock(core_->loop);
  const output::Ring* const ring = ring_of(work_, stream);
  if (work_->settled()) lock.unlock();  // It changes no more, and may be large.
  return ring != nullptr ? Output{std::string(ring->from(0)), ring->begin()} : Output();
}

std::uint64_t Range::dropped_bytes(Stream stream) const {
  const std::lock_guard lock(core_->loop);
  const output::Ring* const ring = ring_of(work_, stream);
  return ring != nullptr ? ring->begin() : 0;
}

}  // namespace paddock
