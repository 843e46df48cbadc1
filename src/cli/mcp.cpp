#include <array>
#include <atomic>
#include <cstdlib>

#include "cli/commands.hpp"
#include "control/server.hpp"
#include "foreground/main_loop.hpp"
#include "mcp/server.hpp"
#include "os/file/scratch.hpp"
#include "os/host/console.hpp"
#include "os/host/host.hpp"
#include "os/thread/thread.hpp"
#include "runtime/access.hpp"

namespace paddock::cli {
namespace {

using foreground::MainLoop;
using foreground::Notice;

/// A client that sends without reading is not read either, once this many replies wait for it.
constexpr std::size_t most_unwritten = 10'000;
constexpr Duration time_for_last_replies{100};

rpc::Settings settings_for(const Mcp& options) {
  return {.structured = options.structured,
          .owner = options.owner.empty() ? "server-" + os::random_token().substr(0, 8) : options.owner,
          .max_wait = options.max_wait,
          .memory_bytes = options.range.memory_bytes,
          .max_processes = options.range.max_processes,
          .login = options.login};
}

/// Standard input and output each have a thread that may block on them. The main thread takes signals.
class Service {
 public:
  explicit Service(const Mcp& options)
      : runtime_({.grace = options.range.grace,
                  .containment = options.range.containment,
                  .on_note = options.range.quiet ? Callback<std::string>() : say,
                  .reuse_keepers = true,
                  .shell = options.shell,
                  .executor = [this](std::function<void()> task) { outbox_.post(std::move(task)); },
                  .max_jobs = options.max_jobs,
                  .on_job_settled = [this](const JobInfo& job) { server_.on_job_settled(job); },
                  .log_size = options.log_size}),
        server_(
            runtime_, settings_for(options), outbox_,
            [this](std::string_view line) {
              if (!os::console::write(line)) main_.quit();
            },
            options.no_notifications ? mcp::Notifications::never
                                     : mcp::Notifications::once_it_shows_interest) {
    detail::Access::pin_folder(runtime_);
    detail::Access::adopt_orphans(runtime_);
    detail::Access::raise_descriptor_limit(runtime_);
    os::sweep_scratch();
    if (const auto read = options.login ? runtime_.use_login_environment() : Result<void>(); !read)
      say("commands get this server's environment, in spite of --login: " + read.error().message);
    if (options.no_control) return;
    auto opened = control::Server::open(runtime_, os::LocalListener::Life::lasting);
    if (opened) {
      control_ = std::move(*opened);
    } else {
      say("serving without a control socket, so 'paddock ps' will not see this server: " +
          opened.error().message);
    }
  }
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service() { leave(); }

  int run() {
    std::thread reader = os::start_thread([this] { read_input(); });
    int status = 0;
    main_.run([&](Notice notice) {
      if (notice.kind == Notice::Kind::child_changed) detail::Access::reap_orphans(runtime_);
      if (notice.kind == Notice::Kind::leave || notice.kind == Notice::Kind::typed_interrupt) {
        status = 128 + notice.signal;
        main_.quit();
      }
    });
    leave();
    // A thread that is blocked on one of the client's pipes cannot be joined.
    if (!outbox_.wait_below(1, time_for_last_replies) || !input_ended_) std::_Exit(status);
    reader.join();
    return status;
  }

 private:
  void leave() {
    runtime_.shutdown();
    control_.reset();
  }

  void read_input() {
    std::array<char, std::size_t{64} << 10> buffer;
    for (auto bytes = os::console::read(buffer); !bytes.empty(); bytes = os::console::read(buffer)) {
      server_.feed(bytes);
      if (!wait_for_room()) break;
    }
    server_.finish();
    input_ended_ = true;
    main_.quit();
  }

  bool wait_for_room() {
    while (!outbox_.wait_below(most_unwritten, Duration(100))) {
      if (os::console::input_hung_up()) return false;
    }
    return true;
  }

  MainLoop main_{MainLoop::Role::server};
  os::SerialQueue outbox_;
  Runtime runtime_;
  mcp::Server server_;
  std::unique_ptr<control::Server> control_;
  std::atomic<bool> input_ended_ = false;
};

}  // namespace

int execute(const Mcp& options) { return Service(options).run(); }

}  // namespace paddock::cli
