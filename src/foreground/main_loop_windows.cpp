#include <csignal>
#include <mutex>

#include "base/immortal.hpp"
#include "foreground/main_loop.hpp"
#include "os/system/windows.hpp"

namespace paddock::foreground {
namespace {

/// The system calls the handler on threads of its own, until the process ends.
struct Listener {
  std::mutex mutex;
  std::function<void(Notice)> tell;

  static Listener& get() {
    static auto& listener = immortal<Listener>();
    return listener;
  }
};

BOOL WINAPI on_console_event(DWORD event) {
  constexpr int hangup = 1;
  const bool is_typed = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
  if (const std::lock_guard lock(Listener::get().mutex); Listener::get().tell)
    Listener::get().tell(is_typed ? Notice{Notice::Kind::typed_interrupt, SIGINT}
                                  : Notice{Notice::Kind::leave, hangup});
  if (!is_typed)
    ::Sleep(INFINITE);  // The process would end as this returns. The system allows it a few seconds.
  return TRUE;
}

}  // namespace

struct MainLoop::Platform {
  std::function<void(Notice)> on_notice;
};

MainLoop::MainLoop(Role /*role*/) : Loop(Thread::callers), platform_(std::make_unique<Platform>()) {
  Listener::get().tell = [this](Notice notice) { post([this, notice] { platform_->on_notice(notice); }); };
  ::SetConsoleCtrlHandler(on_console_event, TRUE);
}

MainLoop::~MainLoop() {
  const std::lock_guard lock(Listener::get().mutex);
  Listener::get().tell = nullptr;
}

void MainLoop::run(const std::function<void(Notice)>& on_notice) {
  platform_->on_notice = on_notice;
  Loop::run();
}

// A command that Ctrl-C has ended says so in its exit code, which is passed on as it is.
void die_of(int /*signal*/) {}

bool ignores_hang_up() { return false; }

}  // namespace paddock::foreground
