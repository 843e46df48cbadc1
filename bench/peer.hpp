#pragma once

// The programs that are measured. Whatever goes wrong throws, so that a failure is never timed as a success.

#include <paddock/paddock.hpp>
#include <string>
#include <vector>

#include "os/system/handle.hpp"

namespace paddock::bench {

using Arguments = std::vector<std::string>;

/// A program in a session of its own, which we talk to. Destroying this ends its input, and waits for it.
class Peer {
 public:
  enum class Wiring { pipes, terminal };

  explicit Peer(const Arguments& argv, Wiring wiring = Wiring::pipes);
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer();

  void write(std::string_view bytes) const;
  /// Returns what came before `ending`, of which only the last 64 KiB are kept.
  std::string read_through(std::string_view ending);
  [[nodiscard]] int pid() const { return pid_; }

 private:
  int pid_ = 0;
  os::Handle input_;
  os::Handle output_;
  std::string unread_;
};

/// `paddock mcp`, once it has answered.
class Server : public Peer {
 public:
  /// `launcher` is a command, such as `env`, to put in front.
  explicit Server(const Arguments& flags = {}, const Arguments& launcher = {});
  /// Returns the reply, which must hold `expected`.
  std::string call(const std::string& tool, const std::string& arguments, std::string_view expected,
                   const std::string& owner = "bench");
  /// Starts a job, and returns its id as the arguments of a call.
  std::string start_job(const std::string& command, const std::string& owner = "bench");
};

/// tmux in control mode, on a server of its own that ends with this.
class Tmux : public Peer {
 public:
  explicit Tmux(const Arguments& program);
  ~Tmux();
};

/// The floor: `posix_spawn` with a pipe, read to its end, wait.
void spawn_and_wait(const Arguments& argv);
std::string paddock_program();
Arguments node_peer();
/// A line of /proc/PID/FILE, such as `VmRSS:`.
double proc_figure(std::int64_t pid, const std::string& file, const std::string& key);
double megabytes(std::int64_t pid, const std::string& file, const std::string& key);
void require(bool holds, const std::string& what);

template <class T>
T must(Result<T> result) {
  require(result.has_value(), result ? "" : result.error().message);
  return std::move(*result);
}

}  // namespace paddock::bench
