#include "warden/post.hpp"

#include "base/titles.hpp"
#include "keeper/posix.hpp"
#include "ledger/record.hpp"
#include "os/file/file.hpp"
#include "os/file/scratch.hpp"
#include "os/host/console.hpp"
#include "os/host/host.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "os/thread/thread.hpp"
#include "warden/warden.hpp"

namespace paddock::warden {
namespace {

void stand_watch(Warden& warden) {
  std::thread sweeper = os::start_thread(ledger::sweep);
  warden.run();
  sweeper.join();
  ledger::sweep();  // For the records of an earlier warden of this app, if that was killed.
}

Result<void> start_warden(const os::ProcessEntry& app, Duration grace, os::Scratch folder, os::Handle turn) {
  auto pipes = Desk::make_pipes(folder.path());
  if (!pipes) return fail(pipes.error());
  auto bell = os::make_pipe();
  if (!bell) return fail(bell.error());
  turn.close();
  const bool detached = os::console::detach([&] {
    const os::Scratch kept = std::move(folder);
    keeper::shield();
    // To a range around the app it is one more keeper: not a leftover, and told of a stop before the rest.
    keeper::take_name(titles::keeper);
    os::raise_descriptor_limit();
    Warden warden(app, grace, std::move(*pipes), std::move(*bell));
    stand_watch(warden);
  });
  if (!detached) return os::cannot("start a process");
  folder.disown();
  return {};
}

}  // namespace

Result<std::string> post(const os::ProcessEntry& app, Duration grace) {
  const auto runtime = os::runtime_folder();
  if (!runtime) return fail(runtime.error());
  // Several threads of the app may ask at once, and none must find a folder that is half made.
  os::Handle turn = os::lock_folder(*runtime, std::chrono::seconds(5));
  const std::string name =
      os::pid_space() + "-" + std::to_string(app.id.pid) + "-" + std::to_string(app.id.start);
  const std::filesystem::path folder = os::Scratch::path_for(name);
  auto ours = os::Scratch::make(name);
  if (!ours)
    return ours.error().cause == std::errc::operation_would_block ? Result<std::string>(folder)
                                                                  : fail(ours.error());
  return start_warden(app, grace, std::move(*ours), std::move(turn)).map([&] { return folder.string(); });
}

}  // namespace paddock::warden
