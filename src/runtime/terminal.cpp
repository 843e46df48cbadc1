#include <paddock/terminal.hpp>

#include "os/system/error.hpp"
#include "runtime/calls.hpp"
#include "runtime/condition_call.hpp"
#include "terminal/wait.hpp"

namespace paddock {
namespace {

using detail::Core;
using terminal::Session;

class OpenCall final : public Call<Result<OpenedTerminal>> {
 public:
  OpenCall(std::shared_ptr<Core> core, std::string owner, Command command, TerminalOptions options)
      : core_(std::move(core)),
        owner_(std::move(owner)),
        command_(std::move(command)),
        options_(std::move(options)) {}

  Result<OpenedTerminal> take() override {
    if (!started_) return fail(started_.error());
    if (session_->range().start_error()) return fail(*session_->range().start_error());
    return OpenedTerminal{Terminal(core_, session_), wait_->reply()};
  }

 private:
  void start() override {
    started_ = open();
    if (!started_) return ready();
    core_->terminals.add(session_);
    subscription_ = session_->changed.subscribe([this] {
      if (!session_->range().starting()) await_first_prompt();
    });
  }

  Result<void> open() try {
    if (command_.argv.empty() || command_.input) {
      return fail(ErrorCode::invalid_argument,
                  "a terminal needs a program in argv, such as bash, and takes its input by send");
    }
    if (auto fits = terminal::check_size(options_.cols, options_.rows); !fits) return fits;
    if (auto place = core_->terminals.check_place(owner_); !place) return place;
    session_ = std::make_shared<Session>(core_->loop, owner_, command_, options_);
    return session_->start(core_->ranges, std::move(command_), options_);
  } catch (const std::system_error& error) {
    return os::cannot("open a terminal", error.code());
  }

  void await_first_prompt() {
    constexpr Duration for_other_programs = std::chrono::seconds(1);
    subscription_.reset();
    const Duration patience =
        session_->watch() != nullptr ? options_.wait : std::min(options_.wait, for_other_programs);
    wait_.emplace(core_->loop, session_, View::unread, ReadOptions{.wait = patience}, [this] { ready(); });
    wait_->begin();
  }

  std::shared_ptr<Core> core_;
  std::string owner_;
  Command command_;
  TerminalOptions options_;
  Result<void> started_;
  std::shared_ptr<Session> session_;
  Notifier::Subscription subscription_;
  std::optional<terminal::Wait> wait_;
};

/// `T` is a reply for a read, and a `Result` of one for a send, which can be refused.
template <class T>
class ExchangeCall final : public Call<T> {
 public:
  ExchangeCall(os::Loop& loop, std::shared_ptr<Session> session, View view, ReadOptions options,
               Input input = {})
      : loop_(loop),
        session_(std::move(session)),
        view_(view),
        options_(std::move(options)),
        input_(std::move(input)) {}

  T take() override { return refusal_ ? *refusal_ : T(wait_->reply()); }

 private:
  void start() override {
    if constexpr (std::is_same_v<T, TerminalReply>) {
      session_->catch_up();
    } else if (auto sent = session_->send(input_); !sent) {
      refusal_ = fail(sent.error());
      return this->ready();
    }
    wait_.emplace(loop_, session_, view_, std::move(options_), [this] { this->ready(); });
    wait_->begin();
  }

  os::Loop& loop_;
  std::shared_ptr<Session> session_;
  View view_;
  ReadOptions options_;
  Input input_;
  std::optional<T> refusal_;
  std::optional<terminal::Wait> wait_;
};
using ReadCall = ExchangeCall<TerminalReply>;
using SendCall = ExchangeCall<Result<TerminalReply>>;

std::unique_ptr<Call<Frame>> frame_call(Core& core, std::shared_ptr<Session> session, std::uint64_t after,
                                        std::optional<Duration> timeout) {
  const auto is_due = [after](const Session& one) {
    return one.frame_number() > after || one.range().finished();
  };
  return detail::when(core.loop, std::move(session), timeout, is_due, &Session::frame);
}

std::unique_ptr<Call<TerminalInfo>> close_call(Core& core, std::shared_ptr<Session> session) {
  const std::lock_guard lock(core.loop);
  session->close("stopped");
  return detail::when(core.loop, std::move(session), std::nullopt, &Session::at_rest, &Session::info);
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
  const std::lock_guard lock(core_->loop);
  return core_->terminals.find(id, owner).map([&](const auto& session) { return Terminal(core_, session); });
}

Result<Terminal> Runtime::terminal(const std::string& id) const {
  const std::lock_guard lock(core_->loop);
  return core_->terminals.find(id, std::nullopt).map([&](const auto& session) {
    return Terminal(core_, session);
  });
}

std::vector<Terminal> Runtime::terminals(const std::optional<std::string>& owner) const {
  std::vector<Terminal> found;
  const std::lock_guard lock(core_->loop);
  for (const auto& session : core_->terminals.sessions(owner)) {
    if (!session->id.empty()) found.emplace_back(core_, session);
  }
  return found;
}

Terminal::Terminal(std::shared_ptr<Core> core, std::shared_ptr<Session> session)
    : core_(std::move(core)), session_(std::move(session)) {}

const std::string& Terminal::id() const { return session_->id; }

TerminalInfo Terminal::info() const {
  const std::lock_guard lock(core_->loop);
  return session_->info();
}

std::vector<Process> Terminal::processes() const {
  const std::lock_guard lock(core_->loop);
  return session_->range().processes();
}

Result<TerminalReply> Terminal::send(const Input& input, const ReadOptions& options) const {
  return detail::wait_for<Result<TerminalReply>>(
      *core_, std::make_unique<SendCall>(core_->loop, session_, View::unread, options, input));
}

Pending Terminal::send(const Input& input, const ReadOptions& options,
                       Callback<Result<TerminalReply>> done) const {
  return detail::call_back<Result<TerminalReply>>(
      core_, std::make_unique<SendCall>(core_->loop, session_, View::unread, options, input),
      std::move(done));
}

Result<void> Terminal::type(std::string_view bytes) const {
  const std::lock_guard lock(core_->loop);
  return session_->type(bytes);
}

TerminalReply Terminal::read(View view, const ReadOptions& options) const {
  return detail::wait_for<TerminalReply>(*core_,
                                         std::make_unique<ReadCall>(core_->loop, session_, view, options));
}

Pending Terminal::read(View view, const ReadOptions& options, Callback<TerminalReply> done) const {
  return detail::call_back<TerminalReply>(
      core_, std::make_unique<ReadCall>(core_->loop, session_, view, options), std::move(done));
}

Frame Terminal::frame(std::uint64_t after, std::optional<Duration> timeout) const {
  return detail::wait_for(*core_, frame_call(*core_, session_, after, timeout));
}

Pending Terminal::frame(std::uint64_t after, std::optional<Duration> timeout, Callback<Frame> done) const {
  return detail::call_back(core_, frame_call(*core_, session_, after, timeout), std::move(done));
}

Result<void> Terminal::resize(int cols, int rows) const {
  const std::lock_guard lock(core_->loop);
  return session_->resize(cols, rows);
}

Result<void> Terminal::signal(TerminalSignal signal) const {
  const std::lock_guard lock(core_->loop);
  return session_->signal(signal);
}

TerminalInfo Terminal::close() const { return detail::wait_for(*core_, close_call(*core_, session_)); }

Pending Terminal::close(Callback<TerminalInfo> done) const {
  return detail::call_back(core_, close_call(*core_, session_), std::move(done));
}

}  // namespace paddock
