#include <condition_variable>
#include <csignal>
#include <utility>

#include "foreground/main_loop.hpp"
#include "os/system/windows.hpp"

namespace paddock::foreground {
namespace {

/// The system calls the handler on threads of its own, until the process ends. So this is never destroyed.
struct Inbox {
  std::mutex mutex;
  std::condition_variable rung;
  std::vector<Notice> notices;
  bool woken = false;

  static Inbox& get() {
    static auto* const inbox = new Inbox;
    return *inbox;
  }

  void ring(std::optional<Notice> notice) {
    const std::lock_guard lock(mutex);
    if (notice) notices.push_back(*notice);
    woken = true;
    rung.notify_one();
  }
};

BOOL WINAPI on_console_event(DWORD event) {
  constexpr int hangup = 1;
  if (event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT) {
    Inbox::get().ring(Notice{Notice::Kind::typed_interrupt, SIGINT});
  } else {
    Inbox::get().ring(Notice{Notice::Kind::leave, hangup});
    ::Sleep(INFINITE);  // The process would end as this returns. The system allows it a few seconds.
  }
  return TRUE;
}

}  // namespace

struct MainLoop::Platform {};

MainLoop::MainLoop(Role /*role*/) { ::SetConsoleCtrlHandler(on_console_event, TRUE); }

MainLoop::~MainLoop() { drop_tasks(); }

void MainLoop::wake() { Inbox::get().ring(std::nullopt); }

std::vector<Notice> MainLoop::wait() {
  Inbox& inbox = Inbox::get();
  std::unique_lock lock(inbox.mutex);
  inbox.rung.wait(lock, [&] { return std::exchange(inbox.woken, false); });
  return std::exchange(inbox.notices, {});
}

// A command that Ctrl-C has ended says so in its exit code, which is passed on as it is.
void die_of(int /*signal*/) {}

}  // namespace paddock::foreground
