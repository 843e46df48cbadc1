#include "bench/peer.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/file/file.hpp"
#include "os/host/host.hpp"
#include "os/process/proc_linux.hpp"
#include "os/system/posix.hpp"
#include "os/terminal/pty.hpp"
#include "text/strings.hpp"

namespace paddock::bench {
namespace {

using Redirect = std::function<void(posix_spawn_file_actions_t*)>;

pid_t spawn(const Arguments& argv, short flags, const Redirect& redirect) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  redirect(&actions);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, flags);
  pid_t pid = 0;
  const int error =
      ::posix_spawnp(&pid, argv[0].c_str(), &actions, &attributes, os::c_strings(argv).data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  require(error == 0, "cannot start " + argv[0]);
  return pid;
}

Arguments joined(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

Peer::Peer(const Arguments& argv, Wiring wiring) {
  if (wiring == Wiring::terminal) {
    os::Pty pty;
    auto ends = must(pty.open(120, 40));
    pid_ = spawn(argv, POSIX_SPAWN_SETSID, [name = ::ttyname(ends.theirs[0].fd())](auto* actions) {
      for (const int fd : {0, 1, 2}) ::posix_spawn_file_actions_addopen(actions, fd, name, O_RDWR, 0);
    });
    input_ = std::move(ends.input);
    output_ = std::move(ends.output);
    return;
  }
  auto in = must(os::make_pipe());
  auto out = must(os::make_pipe());
  pid_ = spawn(argv, POSIX_SPAWN_SETSID, [&](auto* actions) {
    ::posix_spawn_file_actions_adddup2(actions, in[0].fd(), STDIN_FILENO);
    ::posix_spawn_file_actions_adddup2(actions, out[1].fd(), STDOUT_FILENO);
  });
  input_ = std::move(in[1]);
  output_ = std::move(out[0]);
}

Peer::~Peer() {
  input_.close();
  output_.close();
  ::waitpid(pid_, nullptr, 0);
}

void Peer::write(std::string_view bytes) const {
  require(os::write_all(input_.native(), bytes), "cannot write");
}

std::string Peer::read_through(std::string_view ending) {
  std::array<char, std::size_t{64} << 10> buffer;
  for (std::size_t searched = 0;;) {
    if (const auto at = unread_.find(ending, searched); at != std::string::npos) {
      std::string before = unread_.substr(0, at);
      unread_.erase(0, at + ending.size());
      return before;
    }
    if (unread_.size() > 4 * buffer.size()) unread_.erase(0, unread_.size() - buffer.size());
    searched = unread_.size() - std::min(unread_.size(), ending.size());
    const std::string_view bytes = os::read_some(output_.native(), buffer);
    if (bytes.empty()) throw std::runtime_error("the output ended before " + std::string(ending));
    unread_ += bytes;
  }
}

Server::Server(const Arguments& flags, const Arguments& launcher)
    : Peer(joined(joined(launcher, {paddock_program(), "mcp", "--quiet"}), flags)) {
  write(R"({"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}})"
        "\n");
  require(text::contains(read_through("\n"), "serverInfo"), "the server did not start");
}

std::string Server::call(const std::string& tool, const std::string& arguments, std::string_view expected,
                         const std::string& owner) {
  write(R"({"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"_meta":{"paddock/owner":")" + owner +
        R"("},"name":")" + tool + R"(","arguments":)" + arguments + "}}\n");
  std::string reply = read_through("\n");
  require(text::contains(reply, expected), reply);
  return reply;
}

std::string Server::start_job(const std::string& command, const std::string& owner) {
  const std::string reply =
      call("run", R"({"background":true,"command":")" + command + R"("})", "running", owner);
  const auto at = reply.find("bash-");
  return R"({"job_id":")" + reply.substr(at, reply.find_first_of(" \"", at) - at) + R"("})";
}

Tmux::Tmux(const Arguments& program)
    : Peer(joined({"tmux", "-S", std::filesystem::temp_directory_path() / os::random_token(), "-f",
                   "/dev/null", "-C", "new-session", "-x", "120", "-y", "40"},
                  program)) {
  read_through("%session-changed");
}

Tmux::~Tmux() {
  write("kill-server\n");
  read_through("%exit");
}

void spawn_and_wait(const Arguments& argv) {
  auto pipe = must(os::make_pipe());
  const pid_t pid = spawn(argv, 0, [&](auto* actions) {
    ::posix_spawn_file_actions_adddup2(actions, pipe[1].fd(), STDOUT_FILENO);
  });
  pipe[1].close();
  std::array<char, std::size_t{128} << 10> buffer;
  while (!os::read_some(pipe[0].native(), buffer).empty()) {
  }
  int status = 0;
  require(::waitpid(pid, &status, 0) == pid && status == 0, argv[0] + " failed");
}

std::string paddock_program() { return os::variable("PADDOCK_BIN").value(); }
Arguments node_peer() { return {"node", os::variable("PADDOCK_BENCH_PEER").value()}; }

double proc_figure(std::int64_t pid, const std::string& file, const std::string& key) {
  const std::string lines = os::read_file(os::proc_path(pid, file)).value();
  const auto at = lines.find("\n" + key);
  require(at != std::string::npos, file + " has no " + key);
  return std::stod(lines.substr(at + key.size() + 1));
}

double megabytes(std::int64_t pid, const std::string& file, const std::string& key) {
  return proc_figure(pid, file, key) * 1024 / 1e6;
}

void require(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error(what);
}

}  // namespace paddock::bench
