#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/titles.hpp"
#include "foreground/main_loop.hpp"
#include "foreground/messages.hpp"
#include "os/host/title.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "shell/processes.hpp"
#include "shell/run.hpp"

namespace paddock::shell {
namespace {

using foreground::say;

Result<std::vector<Relay>> make_relays() {
  std::vector<Relay> relays;
  struct stat previous{};
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat facts{};
    if (::fstat(stream, &facts) != 0 || (!S_ISFIFO(facts.st_mode) && !S_ISSOCK(facts.st_mode))) continue;
    // macOS gives sockets no inode.
    if (!relays.empty() && facts.st_ino != 0 && facts.st_ino == previous.st_ino &&
        facts.st_dev == previous.st_dev) {
      relays.back().streams.push_back(stream);
      continue;
    }
    previous = facts;
    auto pipe = os::make_pipe();
    if (!pipe) return fail(pipe.error());
    os::restore_sigpipe((*pipe)[1]);
    relays.push_back({std::move((*pipe)[0]), std::move((*pipe)[1]), {stream}});
  }
  return relays;
}

/// The error is why the command could not be contained. It has not run then.
Result<Verdict> run_contained(const Invocation& invocation) {
  auto relays = make_relays();
  if (!relays) return fail(relays.error());
  auto channel = os::make_socket_pair();
  if (!channel) return fail(channel.error());
  auto& [fronts_end, backs_end] = *channel;
  // Claude Code interrupts a command by killing all that is below it. That would take the keeper, and the
  // daemons that it has adopted and would spare. So there the back is no child of ours.
  const bool disowns_back = invocation.agent == agent::Kind::claude && os::orphans_are_reaped();
  const pid_t child = ::fork();
  if (child < 0) return os::cannot("start a process");
  if (child == 0) {
    fronts_end.close();
    if (disowns_back && ::fork() > 0) ::_exit(0);
    run_back(invocation, std::move(*relays), std::move(backs_end));
  }
  backs_end.close();
  // opencode reads to the end of the output, and so is used to getting what a leftover writes.
  const Duration for_late_output(invocation.agent == agent::Kind::opencode ? 2000 : 0);
  const auto verdict = run_front(*relays, fronts_end, for_late_output);
  fronts_end.release();  // A signal's handler may still write to it.
  // In a container, nobody else might reap it.
  const bool stays = verdict && verdict->kind == Verdict::Kind::ended_and_staying;
  os::retry([&] { return ::waitpid(child, nullptr, stays ? WNOHANG : 0); });
  if (verdict) return *verdict;
  say("the process that held the command was killed, so the command is being stopped");
  return Verdict{Verdict::Kind::ended, foreground::own_failure};
}

int run_bare(const Invocation& invocation) {
  ::execvp(invocation.argv[0].c_str(), os::c_strings(invocation.argv).data());
  const Error error = os::cannot("run " + invocation.argv[0]).value();
  say(error.message);
  return error.cause == std::errc::no_such_file_or_directory ? 127 : 126;
}

}  // namespace

int run(const Invocation& invocation) {
  if (invocation.treatment == Invocation::Treatment::bare) return run_bare(invocation);
  os::set_title(titles::shell);  // Or a search for the command, as by `pkill -f`, would find us too.
  const auto verdict = run_contained(invocation);
  if (!verdict) say("running this command without containment: " + verdict.error().message);
  if (!verdict || (verdict->kind == Verdict::Kind::not_started && verdict->signal == 0))
    return run_bare(invocation);
  if (verdict->signal == 0) return verdict->exit_code;
  foreground::die_of(verdict->signal);
  return foreground::by_signal + verdict->signal;
}

}  // namespace paddock::shell
