// What a server costs when it does nothing.
#include <cstdio>
#include <thread>

#include "bench/compare.hpp"
#include "bench/peer.hpp"
#include "bench/works.hpp"
#include "os/process/proc_linux.hpp"
#include "os/system/posix.hpp"

namespace paddock::bench {
namespace {

/// How often the threads of these processes have gone to sleep, or been put aside.
double context_switches(const std::vector<os::Pid>& pids) {
  double switches = 0;
  for (const os::Pid pid : pids) {
    for (const auto& task : os::list_folder(os::proc_path(pid, "task"))) {
      for (const char* key : {"voluntary_ctxt_switches:", "nonvoluntary_ctxt_switches:"}) {
        switches += proc_figure(pid, "task/" + task + "/status", key);
      }
    }
  }
  return switches;
}

os::Pid server_of(Tmux& tmux) {
  tmux.write("display-message -p 'server=#{pid}'\n");
  tmux.read_through("server=");
  return std::stoll(tmux.read_through("\n"));
}

}  // namespace

void start() {
  std::optional<Tmux> tmux;
  std::optional<Server> server;
  compare("Server start to first answer", 40,
          {{"tmux", [&] { tmux.emplace(Arguments{"cat", "-"}); }, 0, [&] { tmux.reset(); }},
           {"Paddock", [&] { server.emplace(); }, 0.5, [&] { server.reset(); }}});
  report("tmux's idle memory", megabytes(server_of(*tmux), "status", "VmRSS:"), "MB");
  report("Paddock's idle memory", megabytes(server->pid(), "status", "VmRSS:"), "MB", 6);
}

void idle() {
  constexpr std::chrono::seconds time_to_settle{3};
  constexpr std::chrono::seconds time_watched{5};
  Server server;
  for (int job = 0; job < 10; ++job) server.start_job("sleep 60");
  server.call("terminal_open", R"({"argv":["bash","--norc"]})", "idle");
  Tmux tmux({"bash", "--norc"});
  const os::Pid tmux_server = server_of(tmux);
  std::this_thread::sleep_for(time_to_settle);

  std::vector<os::Pid> ours{server.pid()};
  double largest_keeper = 0;
  for (const auto& entry : os::process_table()) {
    if (entry.parent != server.pid()) continue;
    ours.push_back(entry.id.pid);
    largest_keeper = std::max(largest_keeper, megabytes(entry.id.pid, "smaps_rollup", "Pss:"));
  }
  require(ours.size() == 12, "the keepers were not found");
  const double ours_before = context_switches(ours);
  const double theirs_before = context_switches({tmux_server});
  std::this_thread::sleep_for(time_watched);
  std::puts("Ten idle jobs and a terminal, for 5 s");
  report("tmux, with the terminal alone", context_switches({tmux_server}) - theirs_before, "wake-ups");
  report("Paddock and its keepers", context_switches(ours) - ours_before, "wake-ups", 0);
  report("The largest keeper's PSS", largest_keeper, "MB", 0.5);
}

}  // namespace paddock::bench
