#pragma once

// Pipes that never block. Anonymous ones cannot be overlapped, so these have names, which nobody can guess.

#include <optional>
#include <span>
#include <string>

#include "os/ipc/pipe.hpp"
#include "os/system/windows.hpp"

namespace paddock::os {

/// Both ends are overlapped, and can be read and written.
Result<Pipe> two_way_pipe();

/// One overlapped operation at a time, on a pipe that must outlive this.
/// The system cancels an operation when the thread that began it ends.
class Operation {
 public:
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;

  /// Set once the operation has ended, in any way.
  [[nodiscard]] const Handle& event() const { return event_; }
  [[nodiscard]] bool begun() const { return state_ != State::none; }

 protected:
  explicit Operation(Native pipe) : pipe_(raw(pipe)) {}
  ~Operation() = default;

  /// `start` makes the call, with the `OVERLAPPED` that it is given.
  void begin(const std::function<BOOL(OVERLAPPED*)>& start);
  /// Waits for the end. The byte count, or nothing if it failed.
  std::optional<DWORD> finish();
  void cancel();

  HANDLE pipe_;

 private:
  enum class State { none, under_way, refused };

  Handle event_ = make_event();
  OVERLAPPED overlapped_{};
  State state_ = State::none;
};

/// Data stays in the pipe until it is asked for, as on POSIX. A read that waited with a buffer would hold
/// bytes that have been written, and that `read` could not yet see.
class PipeInput : public Operation {
 public:
  explicit PipeInput(Native pipe) : Operation(pipe) {}
  ~PipeInput() { cancel(); }

  /// Has the event set when there may be something to read, or the end.
  void await();
  /// What is there now, which may be empty. Nothing at the end.
  std::optional<std::string_view> read(std::span<char> buffer);
};

class PipeOutput : public Operation {
 public:
  explicit PipeOutput(Native pipe) : Operation(pipe) {}
  ~PipeOutput() { cancel(); }

  /// Whether the last write is still under way. The event tells when it no longer is.
  bool busy();
  /// Only when not busy.
  void write(std::string bytes);
  /// A write has failed, so nobody reads any more.
  [[nodiscard]] bool broken() const { return broken_; }
  [[nodiscard]] std::size_t in_flight() const { return is_signalled(event()) ? 0 : bytes_.size(); }

 private:
  std::string bytes_;
  bool broken_ = false;
};

}  // namespace paddock::os
