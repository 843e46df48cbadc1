#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <paddock/command.hpp>

#include "os/system/clock.hpp"
#include "os/system/handle.hpp"

namespace paddock::os {

/// One thread that delivers events, and the one lock that guards all of a runtime's state.
///
/// Every handler runs on that thread with the lock held. Other threads take the lock and call straight in,
/// so starting a command or reading a status costs no switch of threads. Everything that is made with a
/// loop needs its lock too, and may be destroyed from inside its own handler.
class Loop {
 public:
  enum class Thread { own, callers };
  explicit Loop(Thread thread = Thread::own);
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop();

  /// Fair: a flood of output does not keep a caller out.
  void lock();
  void unlock();

  /// Runs the handler soon. Needs no lock.
  void post(std::function<void()> handler);
  /// With `Thread::callers`: runs the handlers until `stop`. Call it without the lock.
  void run();
  /// No handler runs afterwards. If the loop has a thread of its own, call it without the lock.
  void stop();

  struct Impl;
  Impl& impl() { return *impl_; }

 private:
  std::unique_ptr<Impl> impl_;
};

/// Runs `task` on this thread as soon as that holds no loop's lock: at once, or as the lock is released.
void when_unlocked(std::function<void()> task);

/// Its handler never runs after `cancel`, another `start`, or destruction.
class Timer {
 public:
  explicit Timer(Loop& loop) : loop_(&loop) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  void start(Duration delay, std::function<void()> handler);
  void cancel();
  [[nodiscard]] bool running() const;

 private:
  struct State;
  Loop* loop_;
  std::shared_ptr<State> state_;
};

/// Owns a handle, and tells when it is ready: a descriptor that can be read or written, a process that
/// has exited. Handlers run once for each request, and never after destruction.
class Watch {
 public:
  Watch(Loop& loop, Handle handle);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  /// A hint: the read may still find nothing.
  void when_readable(std::function<void()> handler);
  /// A hint too. POSIX only.
  void when_writable(std::function<void()> handler);
  /// For a process, and never before it has exited.
  void when_exited(std::function<void()> handler);
  [[nodiscard]] Native native() const { return native_; }
  [[nodiscard]] int fd() const { return static_cast<int>(native_); }

 private:
  struct State;
  Native native_;
  std::shared_ptr<State> state_;
};

}  // namespace paddock::os
