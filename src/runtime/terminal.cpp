#include <paddock/terminal.hpp>

#include "base/failure.hpp"
#include "runtime/calls.hpp"
#include "runtime/outflow_call.hpp"
#include "terminal/session.hpp"
#include "work/run_call.hpp"

namespace paddock {
namespace {

using detail::Core;
using terminal::Session;
using SessionPtr = std::shared_ptr<Session>;

SessionPtr session_of(const work::WorkPtr& work) { return std::static_pointer_cast<Session>(work); }

class OpenCall final : public Call<Result<OpenedTerminal>> {
 public:
  OpenCall(std::shared_ptr<Core> core, const std::string& owner, Command command,
           const TerminalOptions& options)
      : core_(std::move(core)),
        over_at_(os::from_now(options.wait)),
        first_command_(options.command),
        after_opening_(work::with_wait(options.read, options.command ? standard_wait : Duration(0))) {
    if (command.argv.empty()) command.argv = {terminal::usual_shell()};
    if (!command.script.empty() || command.input) {
      started_ =
          fail(ErrorCode::invalid_argument, "a terminal takes its program in argv, and its input by send");
    }
    if (started_) started_ = terminal::check_size(options.cols, options.rows);
    if (!started_) return;
    session_ = std::make_shared<Session>(core_->context, owner, command, options);
    request_ = session_->prepare(command, options, core_->defaults);
  }

  Draft<Result<OpenedTerminal>> take() override {
    if (started_ && session_->start_error()) started_ = fail(*session_->start_error());
    if (!started_) return {fail(started_.error())};
    Draft<OpenedTerminal> draft(
        {Terminal(core_, session_), {}, sent_ ? std::nullopt : std::optional(sent_.error())});
    draft.include(session_->reply(View::unread, read_, why_),
                  [](OpenedTerminal& opened) -> auto& { return opened.reply; });
    return succeeded(std::move(draft));
  }

  /// Nobody would ever learn its id.
  void abandon() override {
    wait_ = {};
    if (started_) session_->stop(StopCause::request, {});
  }

 private:
  void start() override {
    if (started_) started_ = session_->start(core_->registry, std::move(request_));
    if (!started_) return ready();
    wait_.begin(work::start_had_its_time(session_, os::until(over_at_)),
                [this](WaitEnd /*why*/) { await_first_prompt(); });
  }

  void await_first_prompt() {
    if (session_->start_error()) return ready();
    core_->registry.request_id(*session_);
    constexpr Duration for_other_programs = std::chrono::seconds(1);
    read_.wait =
        std::min(os::until(over_at_), session_->watch() != nullptr ? Duration::max() : for_other_programs);
    wait_.begin(work::end_of_read(session_, read_), [this](WaitEnd why) {
      why_ = why;
      wait_.begin(work::has_its_id(session_), [this](WaitEnd /*why*/) {
        if (!first_command_ && after_opening_.wait == Duration(0)) return ready();
        // Not from within the output's own handler, which may be in the middle of a prompt.
        wait_.begin(work::any_of({work::elapsed(core_->loop, Duration(1)), work::at_rest(session_)}),
                    [this](WaitEnd /*why*/) { go_on_after_opening(); });
      });
    });
  }

  void go_on_after_opening() {
    if (first_command_) sent_ = session_->send({.text = first_command_});
    if (!sent_) return ready();
    read_ = after_opening_;
    read_.fresh =
        first_command_ && !read_.until_port;  // What the start-up files printed is not the command's.
    read_.wait = std::max(*read_.wait - os::since(began_at_), std::min(*read_.wait, Duration(1000)));
    wait_.begin(work::end_of_read(session_, read_), [this](WaitEnd why) {
      why_ = why;
      ready();
    });
  }

  std::shared_ptr<Core> core_;
  os::Clock::time_point began_at_ = os::Clock::now();
  os::Clock::time_point over_at_;
  std::optional<std::string> first_command_;
  ReadOptions after_opening_;
  Result<std::shared_ptr<void>> sent_;
  Result<void> started_;
  SessionPtr session_;
  Result<range::Request> request_;
  ReadOptions read_;
  work::Wait wait_;
  WaitEnd why_ = WaitEnd::elapsed;
};

std::unique_ptr<Call<Result<TerminalReply>>> send_call(const SessionPtr& session, const Input& input,
                                                       const ReadOptions& given) {
  const ReadOptions options = work::with_wait(given, standard_wait);
  const auto sent = std::make_shared<Result<std::shared_ptr<void>>>();
  return detail::wait_call<Result<TerminalReply>>(
      [=] {
        *sent = session->send(input);
        return *sent ? work::end_of_read(session, options) : nullptr;
      },
      [=](WaitEnd why) -> Draft<Result<TerminalReply>> {
        if (!*sent) return {fail(sent->error())};
        return succeeded(session->reply(View::unread, options, why));
      });
}

std::unique_ptr<Call<TerminalReply>> terminal_read_call(const SessionPtr& session, View view,
                                                        const ReadOptions& given) {
  const ReadOptions options = work::with_wait(given, Duration(0));
  return detail::wait_call<TerminalReply>(
      [=] {
        session->catch_up();
        return work::end_of_read(session, options);
      },
      [=](WaitEnd why) { return session->reply(view, options, why); });
}

std::unique_ptr<Call<Frame>> frame_call(const SessionPtr& session, std::uint64_t after,
                                        std::optional<Duration> timeout) {
  const auto is_due = [=] { return session->frame_number() > after || session->settled(); };
  return detail::wait_call<Frame>(
      [=] {
        return work::any_of(
            {work::once(session->changed, is_due), work::elapsed(session->context.loop, timeout)});
      },
      [=](WaitEnd /*why*/) { return session->frame(); });
}

std::unique_ptr<Call<TerminalInfo>> end_call(const SessionPtr& session) {
  return detail::wait_call<TerminalInfo>([=] { return work::at_rest(session); },
                                         [=](WaitEnd /*why*/) { return session->describe(); });
}

std::unique_ptr<Call<TerminalInfo>> close_call(const SessionPtr& session, Requester requester) {
  return detail::wait_call<TerminalInfo>(
      [=] {
        if (requester == Requester::person && !session->settled())
          session->note_persons_stop(PersonsStop::whole);
        session->stop(StopCause::request, {});
        return work::at_rest(session);
      },
      [=](WaitEnd /*why*/) { return session->describe(); });
}

Result<Terminal> find_terminal(const std::shared_ptr<Core>& core, const std::string& id,
                               const std::optional<std::string>& owner) {
  const std::lock_guard lock(core->loop);
  return core->registry.find(id, owner, work::Group::terminals).map([&](const work::WorkPtr& work) {
    return Terminal(core, work);
  });
}

}  // namespace

Result<OpenedTerminal> Runtime::open_terminal(const std::string& owner, const Command& command,
                                              const TerminalOptions& options) {
  return detail::wait_for<Result<OpenedTerminal>>(*core_,
                                                  std::make_unique<OpenCall>(core_, owner, command, options));
}

Pending Runtime::open_terminal(const std::string& owner, const Command& command,
                               const TerminalOptions& options, Callback<Result<OpenedTerminal>> done) {
  return detail::call_back<Result<OpenedTerminal>>(
      core_, std::make_unique<OpenCall>(core_, owner, command, options), std::move(done));
}

Result<Terminal> Runtime::terminal(const std::string& owner, const std::string& id) const {
  return find_terminal(core_, id, owner);
}

Result<Terminal> Runtime::terminal(const std::string& id) const {
  return find_terminal(core_, id, std::nullopt);
}

const std::string& Terminal::id() const { return work_->id(); }

TerminalInfo Terminal::info() const {
  return core_->look_up([&] { return session_of(work_)->describe(); }).complete();
}

Pending Terminal::info(Callback<TerminalInfo> done) const {
  const auto describe = [session = session_of(work_)](WaitEnd /*why*/) { return session->describe(); };
  return detail::call_back(core_, detail::wait_call<TerminalInfo>([] { return nullptr; }, describe),
                           std::move(done));
}

std::optional<bool> Terminal::waiting_for_input() const {
  return core_->look_up([&] { return session_of(work_)->sample_input(); })().waits_for_input();
}

Result<TerminalReply> Terminal::send(const Input& input, const ReadOptions& options) const {
  return detail::wait_for(*core_, send_call(session_of(work_), input, options));
}

Pending Terminal::send(const Input& input, const ReadOptions& options,
                       Callback<Result<TerminalReply>> done) const {
  return detail::call_back(core_, send_call(session_of(work_), input, options), std::move(done));
}

Result<void> Terminal::type(std::string_view bytes) const {
  const std::lock_guard lock(core_->loop);
  return session_of(work_)->type(bytes);
}

TerminalReply Terminal::read(View view, const ReadOptions& options) const {
  return detail::wait_for(*core_, terminal_read_call(session_of(work_), view, options));
}

Pending Terminal::read(View view, const ReadOptions& options, Callback<TerminalReply> done) const {
  return detail::call_back(core_, terminal_read_call(session_of(work_), view, options), std::move(done));
}

Frame Terminal::frame(std::uint64_t after, std::optional<Duration> timeout) const {
  return detail::wait_for(*core_, frame_call(session_of(work_), after, timeout));
}

Pending Terminal::frame(std::uint64_t after, std::optional<Duration> timeout, Callback<Frame> done) const {
  return detail::call_back(core_, frame_call(session_of(work_), after, timeout), std::move(done));
}

Result<std::string> Terminal::read_raw(std::size_t max_bytes) const {
  return detail::wait_for(
      *core_, detail::outflow_call(session_of(work_), session_of(work_)->raw_output(), max_bytes));
}

Pending Terminal::read_raw(std::size_t max_bytes, Callback<Result<std::string>> done) const {
  return detail::call_back(
      core_, detail::outflow_call(session_of(work_), session_of(work_)->raw_output(), max_bytes),
      std::move(done));
}

void Terminal::close_raw() const {
  const std::lock_guard lock(core_->loop);
  if (work::Outflow* const raw = session_of(work_)->raw_output()) raw->abandon();
}

Result<void> Terminal::resize(int cols, int rows) const {
  const std::lock_guard lock(core_->loop);
  return session_of(work_)->resize(cols, rows);
}

Result<void> Terminal::signal(TerminalSignal signal) const {
  os::ProcessTable members = core_->look_up([&] { return work_->members(); })();
  const std::lock_guard lock(core_->loop);
  return session_of(work_)->signal(signal, std::move(members));
}

TerminalInfo Terminal::wait_for_end() const { return detail::wait_for(*core_, end_call(session_of(work_))); }

Pending Terminal::wait_for_end(Callback<TerminalInfo> done) const {
  return detail::call_back(core_, end_call(session_of(work_)), std::move(done));
}

TerminalInfo Terminal::close(Requester requester) const {
  return detail::wait_for(*core_, close_call(session_of(work_), requester));
}

Pending Terminal::close(Callback<TerminalInfo> done) const {
  return detail::call_back(core_, close_call(session_of(work_), Requester::program), std::move(done));
}

}  // namespace paddock
