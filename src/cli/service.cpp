// `paddock mcp` and `paddock serve`: a server on standard input and output.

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
#include "range/request.hpp"
#include "runtime/own_runtimes.hpp"
#include "sentry/sentry.hpp"
#include "serve/server.hpp"
#include "terminal/dialects/dialect.hpp"

namespace paddock::cli {
namespace {

using foreground::MainLoop;
using foreground::Notice;

/// A client that sends without reading is not read either, once this many replies wait for it.
constexpr std::size_t most_unwritten = 10'000;
constexpr Duration time_for_last_replies{100};
constexpr Duration time_between_heartbeats = std::chrono::seconds(5);

enum class Input { goes_on, ended, malformed };

Input read_once(mcp::Server& server, std::span<char> buffer) {
  const std::string_view bytes = os::console::read(buffer);
  bytes.empty() ? server.finish() : server.feed(bytes);
  return bytes.empty() ? Input::ended : Input::goes_on;
}

Input read_once(serve::Server& server, std::span<char> buffer) {
  std::optional<std::vector<os::Handle>> handles;
  const std::string_view bytes = os::console::receive(buffer, handles);
  const auto fed = server.feed(bytes, std::move(handles));
  if (fed) return bytes.empty() ? Input::ended : Input::goes_on;
  say(fed.error().message);
  return Input::malformed;
}

void pass_on_note(mcp::Server& /*MCP has no place for it*/, const std::string& /*note*/) {}
void pass_on_note(serve::Server& server, const std::string& note) { server.on_note(note); }

/// An agent that itself runs in a login by ssh has a terminal.
bool wants_heartbeat(const mcp::Server& /*server*/) {
  return os::variable("SSH_CONNECTION") && !os::variable("SSH_TTY");
}
bool wants_heartbeat(const serve::Server& /*its frames allow no blank*/) { return false; }

bool ends_at_ctrl_c(const mcp::Server& /*server*/) { return true; }
/// On Windows it shares the console of its app, which decides what the key means.
bool ends_at_ctrl_c(const serve::Server& /*server*/) { return os::has_signals(); }

control::HelperMethods helper_methods(mcp::Server& server) {
  return std::bind_front(&mcp::Server::answer_helper, &server);
}
control::HelperMethods helper_methods(serve::Server& /*an app has no rules to ask*/) { return {}; }

rpc::Settings settings_for(const ServerFlags& options) {
  return {.owner = options.owner.empty() ? "server-" + os::random_token().substr(0, 8) : options.owner,
          .max_wait = options.max_wait,
          .memory_bytes = options.range.memory_bytes,
          .max_processes = options.range.max_processes,
          .spare = options.spare,
          .grace = options.range.grace,
          .login = options.login,
          .shell = range::script_shell(options.shell),
          .terminals_shell = terminal::usual_shell()};
}

/// Standard input and output each have a thread that may block on them. The main thread takes signals.
template <class Server>
class Service {
 public:
  /// `particular` is the last argument of the server's constructor.
  Service(const ServerFlags& options, rpc::Settings settings, auto particular)
      : runtime_({.grace = options.range.grace,
                  .containment = options.range.containment,
                  .on_note =
                      [this, quiet = options.range.quiet](const std::string& note) {
                        if (!quiet) say(note);
                        pass_on_note(server_, note);
                      },
                  .reuse_keepers = true,
                  .shell = options.shell,
                  .executor = [this](std::function<void()> task) { outbox_.post(std::move(task)); },
                  .max_jobs = options.max_jobs,
                  .on_job_settled = [this](const JobInfo& job) { server_.on_job_settled(job); },
                  .log_size = options.log_size,
                  .max_wait = options.max_wait}),
        server_(
            runtime_, with_borrowing(std::move(settings)), outbox_,
            [this](std::string_view bytes) {
              if (!os::console::write(bytes)) main_.quit();
            },
            std::move(particular)) {
    os::sweep_scratch();
    if (const auto read = options.login ? runtime_.use_login_environment() : Result<void>(); !read)
      say("commands get this server's environment, in spite of --login: " + read.error().message);
    if (options.no_control) return;
    auto opened = control::Server::open(runtime_, helper_methods(server_));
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
      if (notice.kind == Notice::Kind::child_changed) runtime_.reap_orphans();
      if (notice.kind == Notice::Kind::leave ||
          (notice.kind == Notice::Kind::typed_interrupt && ends_at_ctrl_c(server_))) {
        status = foreground::by_signal + notice.signal;
        main_.quit();
      }
    });
    leave();
    if (input_ == Input::malformed) status = own_failure;
    // A thread that is blocked on one of the client's pipes cannot be joined.
    if (!outbox_.wait_below(1, time_for_last_replies) || input_ == Input::goes_on) std::_Exit(status);
    reader.join();
    return status;
  }

 private:
  rpc::Settings with_borrowing(rpc::Settings settings) {
    settings.borrow = std::bind_front(&ServerRuntime::borrow, &runtime_);
    return settings;
  }

  void leave() {
    runtime_.shutdown();
    control_.reset();
  }

  void read_input() {
    std::array<char, std::size_t{64} << 10> buffer;
    Input input = Input::goes_on;
    const bool is_remote = wants_heartbeat(server_);
    while (input == Input::goes_on) {
      input = wait_for_room() ? read_once(server_, buffer) : Input::ended;
      if (!is_remote) continue;
      const std::lock_guard lock(main_);
      beat_later();
    }
    input_ = input;
    main_.quit();
  }

  /// sshd learns that a link has dropped only when it has something to send. A blank before the next message
  /// means nothing to any client.
  void beat_later() {
    if (heartbeat_.running()) return;
    heartbeat_.start(time_between_heartbeats, [this] {
      if (!runtime_.has_work_in_progress()) return;
      outbox_.post([this] {
        if (!os::console::write(" ")) main_.quit();
      });
      beat_later();
    });
  }

  bool wait_for_room() {
    while (!outbox_.wait_below(most_unwritten, Duration(100))) {
      if (os::console::input_hung_up()) return false;
    }
    return true;
  }

  MainLoop main_{MainLoop::Role::server};
  os::Timer heartbeat_{main_};
  os::SerialQueue outbox_;
  ServerRuntime runtime_;
  Server server_;
  std::unique_ptr<control::Server> control_;
  std::atomic<Input> input_ = Input::goes_on;
};

}  // namespace

int execute(const Mcp& options) {
  // Gemini CLI starts its servers before it runs any hook, and another of them may be about to start a
  // daemon.
  if (const auto gemini =
          options.watch_gemini && os::variable("GEMINI_CLI") ? os::own_parent() : std::nullopt) {
    if (const auto posted = sentry::post({agent::Kind::gemini, gemini->id}); !posted)
      say(posted.error().message);
  }
  rpc::Settings settings = settings_for(options);
  settings.structured = options.structured;
  settings.owner = options.owner;
  mcp::Manners manners;
  if (options.no_notifications) manners.notifications = mcp::Notifications::never;
  if (options.unguarded) manners.guarding = mcp::Guarding::none;
  return Service<mcp::Server>(options, std::move(settings), manners).run();
}

int execute(const Serve& options) {
  auto clients_streams = os::console::take_descriptors_3_to_5();
  os::console::prepare_to_stream();
  return Service<serve::Server>(options, settings_for(options), std::move(clients_streams)).run();
}

}  // namespace paddock::cli
