#include "os/ipc/pipe_windows.hpp"
#include "os/loop/stream.hpp"
#include "os/process/command_windows.hpp"
#include "os/system/error.hpp"
#include "range/keeper_link.hpp"
#include "text/path.hpp"
#include "wire/wire.hpp"

namespace paddock::range {
namespace {

Result<os::NewProcess> spawn_keeper(const std::filesystem::path& program, os::Handle connection,
                                    bool with_caller) {
  // A child that the host starts at this moment may inherit the connection too. That does no harm, since each
  // side watches the other's process.
  ::SetHandleInformation(os::raw(connection), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  const std::vector<std::string> arguments{std::string(wire::version), std::to_string(connection.native()),
                                           std::to_string(os::own_pid()), with_caller ? "caller" : "own"};
  auto invocation = os::invoke(program, arguments);
  if (!invocation) return fail(invocation.error());
  std::vector<os::Handle> handles = with_caller ? os::copy_own_streams() : std::vector<os::Handle>(3);
  handles.push_back(std::move(connection));

  // Its commands share its console. On the caller's, a group lets it address them and nobody else.
  const bool on_callers_console = with_caller && ::GetConsoleCP() != 0;
  auto started = os::start_process({
      .invocation = std::move(*invocation),
      .flags = static_cast<DWORD>(on_callers_console ? CREATE_NEW_PROCESS_GROUP : CREATE_NO_WINDOW),
      // A process's folder cannot be removed, so it does not stay in the host's.
      .folder = with_caller ? std::filesystem::path() : os::cmd_program().parent_path(),
      .handles = handles,
  });
  if (started) return std::move(*started);
  const auto cause = os::last_error();
  const bool missing = cause.value() == ERROR_FILE_NOT_FOUND || cause.value() == ERROR_PATH_NOT_FOUND ||
                       cause.value() == ERROR_ACCESS_DENIED || cause.value() == ERROR_BAD_EXE_FORMAT;
  return os::cannot("start the keeper " + text::from_path(program), cause,
                    missing ? ErrorCode::keeper_missing : ErrorCode::system);
}

class WindowsKeeperLink final : public KeeperLink {
 public:
  WindowsKeeperLink(os::Loop& loop, NewKeeper& keeper, Handlers handlers)
      : id_(keeper.id), process_(loop, std::move(keeper.process)), on_gone_(std::move(handlers.on_gone)) {
    writer_.emplace(loop, os::copy_handle(keeper.connection.native()));
    reader_.emplace(loop, std::move(keeper.connection),
                    os::Reader::Handlers{std::move(handlers.on_data), {}});
    process_.when_exited([this] {
      if (reader_) reader_->finish();
      std::exchange(on_gone_, nullptr)();
    });
  }

  [[nodiscard]] os::ProcessId id() const override { return id_; }

  Result<void> send(std::string_view frame, std::span<const os::Handle> handles) override {
    if (!writer_) return {};
    wire::Handles passed;
    for (const os::Handle& handle : handles) {
      HANDLE theirs = nullptr;
      if (!::DuplicateHandle(::GetCurrentProcess(), os::raw(handle), os::raw(process_.native()), &theirs, 0,
                             FALSE, DUPLICATE_SAME_ACCESS)) {
        const auto cause = os::last_error();
        kill();  // It would keep the handles that it has got so far.
        if (cause.value() == ERROR_ACCESS_DENIED) return {};  // We have every right, so it is dying.
        return os::cannot("reach the keeper", cause);
      }
      passed.values.push_back(os::native(theirs));
    }
    if (!handles.empty()) writer_->write(wire::encode(passed));
    writer_->write(frame);
    return {};
  }

  // A pipe cannot be closed in one direction. Nobody listens to a keeper that has been dismissed.
  void hang_up() override {
    writer_.reset();
    reader_.reset();
  }

  void resume() override {}
  void kill() override { ::TerminateProcess(os::raw(process_.native()), os::killed_exit_code); }

 private:
  os::ProcessId id_;
  os::Watch process_;
  std::function<void()> on_gone_;
  std::optional<os::Writer> writer_;
  std::optional<os::Reader> reader_;
};

}  // namespace

Result<std::unique_ptr<NewKeeper>> NewKeeper::spawn(os::PinnedProgram& program,
                                                    const std::vector<std::string>& /*environment*/,
                                                    bool with_caller) {
  auto pipe = os::two_way_pipe();
  if (!pipe) return fail(pipe.error());
  auto started = spawn_keeper(program.file(), std::move(pipe->theirs), with_caller);
  if (!started) return fail(started.error());
  auto keeper = std::make_unique<NewKeeper>();
  keeper->id = os::inspect(started->process).value_or(os::ProcessEntry{.id = {started->pid, 0}}).id;
  keeper->connection = std::move(pipe->ours);
  keeper->process = std::move(started->process);
  return keeper;
}

// A keeper exits when its connection closes, and nothing needs reaping here.
NewKeeper::~NewKeeper() = default;

Result<std::unique_ptr<KeeperLink>> KeeperLink::attach(os::Loop& loop, NewKeeper& keeper,
                                                       Handlers handlers) try {
  return std::make_unique<WindowsKeeperLink>(loop, keeper, std::move(handlers));
} catch (const std::system_error& error) {
  return os::cannot("watch the keeper", error.code());
}

void reap_later(const std::vector<os::ProcessId>& /*there are no zombies*/) {}

}  // namespace paddock::range
