#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <ranges>

#include "base/titles.hpp"
#include "engine/client.hpp"
#include "engine/custody.hpp"
#include "engine/errand.hpp"
#include "engine/stand_ins.hpp"
#include "keeper/posix.hpp"
#include "keeper/stand_in.hpp"
#include "os/file/file.hpp"
#include "os/host/console.hpp"
#include "os/host/host.hpp"
#include "os/process/signal_posix.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"

namespace paddock::keeper {
namespace {

using engine::Words;
using engine::operator+;

constexpr std::array requests_to_end{SIGTERM, SIGINT, SIGHUP};
volatile std::sig_atomic_t request_bell = -1;

void on_request(int signal, siginfo_t* /*origin*/, void* /*context*/) { os::ring(request_bell, signal); }

/// A container's place in its range. It lives for as long as one of the command's containers runs, and when
/// it is asked to end, it has the engine stop them. So all that follows, keeps or spares a process does so
/// for them.
class Watcher {
 public:
  Watcher(engine::ClaimFile& file, const os::Handle& requests)
      : file_(file), claim_(file.claim), requests_(requests), clients_end_(os::open_process(claim_.client)) {}

  void run() {
    for (const auto began = os::Clock::now();;) {
      const bool has_answered = engine::review(claim_);
      const Words ids = engine::in_custody(claim_);
      is_asked_ = is_asked_ || is_readable(requests_.fd(), -1, Duration(0));
      if (is_asked_ && has_answered) engine::condemn(claim_);
      file_.save();
      if (!claim_.is_open && ids.empty()) return;
      if (!claim_.wards.empty())
        take_name((std::string(titles::watcher) + " " + claim_.wards.front().container.name).c_str());

      const Duration soon = std::clamp<Duration>(os::since(began) / 8, Duration(50), std::chrono::seconds(2));
      if (is_asked_ && has_answered && !ids.empty()) {
        engine::stop(claim_);
        rest(Duration(std::exchange(has_stopped_, true) ? 200 : 0));
      } else if (!has_answered || is_asked_) {
        if (has_answered && claim_.shares_containers) kill_client();
        rest(is_asked_ ? Duration(200) : soon);
      } else if (claim_.is_open) {
        rest(engine::is_complete(claim_) ? time_unrefreshed : soon);
      } else {
        await_end_of(ids);
      }
    }
  }

 private:
  static constexpr Duration time_unrefreshed = std::chrono::seconds(30);

  static bool is_readable(int one, int other, Duration limit) {
    std::array watched{pollfd{one, POLLIN, 0}, pollfd{other, POLLIN, 0}};
    return os::retry(
               [&] { return ::poll(watched.data(), watched.size(), static_cast<int>(limit.count())); }) > 0;
  }

  /// From below, or compose would take its client's end for an order to stop all its services.
  void kill_client() const {
    const os::ProcessTable below = os::descendants(claim_.client);
    for (const os::ProcessEntry& each : std::views::reverse(below)) os::send(each.id, {os::Signal::kill});
    os::send(claim_.client, {os::Signal::kill});
  }

  /// The client's end, or the first request, cuts it short.
  void rest(Duration longest) {
    const bool awaits_client = !claim_.ended_at || os::is_alive(claim_.client);
    // Linux before 5.3 has no handle to wait on.
    if (awaits_client && !clients_end_)
      longest = std::min(longest, Duration(os::is_alive(claim_.client) ? 250 : 0));
    is_readable(is_asked_ ? -1 : requests_.fd(), awaits_client ? clients_end_.fd() : -1, longest);
  }

  void await_end_of(const Words& ids) {
    const Duration longest = ids.size() == 1 ? std::chrono::hours(1) : time_unrefreshed;
    const auto earliest_return =
        os::from_now(Duration(200));  // An engine that cannot wait must not keep us busy.
    engine::run_client(claim_.engine + Words{"wait", ids.front()}, claim_.environment, longest,
                       requests_.native());
    rest(os::until(earliest_return));
  }

  engine::ClaimFile& file_;
  wire::Claim& claim_;
  const os::Handle& requests_;
  os::Handle clients_end_;
  bool is_asked_ = false;
  bool has_stopped_ = false;
};

/// Returns once the watcher stands in the claim, and takes a request to end for what it is.
void leave_watcher(engine::Errand& errand) {
  std::error_code unknown;
  const std::filesystem::path folder = std::filesystem::current_path(unknown);
  auto ready = os::make_pipe();
  if (!ready) return;
  os::console::detach([&] {
    const auto requests = os::make_pipe();
    const auto self = os::inspect(os::own_pid());
    if (!requests || !self) return;
    os::set_nonblocking((*requests)[1]);
    request_bell = (*requests)[1].fd();
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    std::ignore = std::signal(SIGCHLD, SIG_DFL);
    for (const int signal : requests_to_end) os::set_handler(signal, on_request);
    take_name(titles::watcher);
    errand.file.claim.watcher = self->id;
    errand.file.save();
    (*ready)[1].close();
    std::filesystem::current_path(folder, unknown);
    if (!errand.find_services()) return;
    std::filesystem::current_path("/", unknown);
    Watcher(errand.file, (*requests)[0]).run();
  });
  (*ready)[1].close();
  std::array<char, 1> nothing{};
  os::read_some((*ready)[0].native(), nothing);
}

}  // namespace

void stand_in_for_client(const Words& argv) {
  const std::string name = argv.empty() ? "" : argv[0].substr(argv[0].rfind('/') + 1);
  if (std::ranges::count(engine::client_names, name) == 0) return;
  Words environment = os::environment();
  const auto [home, program] = engine::step_aside(argv[0], environment);
  const std::string client = program;
  Words arguments(argv.begin() + 1, argv.end());
  if (auto errand = engine::Errand::begin(home, program, name, arguments, environment)) {
    leave_watcher(*errand);
    arguments = errand->arguments();
  }
  arguments.insert(arguments.begin(), name == argv[0] ? name : client);
  ::execve(client.c_str(), os::c_strings(arguments).data(), os::c_strings(environment).data());
  if (errno == ENOEXEC) {  // A script without a first line, which a shell would have run.
    arguments.front() = client;
    ::execve("/bin/sh", os::c_strings(Words{"sh"} + arguments).data(), os::c_strings(environment).data());
  }
  const bool is_missing = errno == ENOENT;
  os::console::write_error(name + ": " + os::last_error().message() + "\n");
  std::_Exit(is_missing ? 127 : 126);
}

}  // namespace paddock::keeper
