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

/// Of a server and all below it.
struct Footprint {
  double megabytes = 0;  ///< By PSS, which counts a shared page once.
  double descriptors = 0;
};

Footprint footprint_of(os::Pid server) {
  const os::ProcessTable table = os::process_table();
  Footprint sum;
  for (std::vector<os::Pid> left{server}; !left.empty();) {
    const os::Pid pid = left.back();
    left.pop_back();
    sum.megabytes += megabytes(pid, "smaps_rollup", "Pss:");
    sum.descriptors += static_cast<double>(os::list_folder(os::proc_path(pid, "fd")).size());
    for (const auto& entry : table) {
      if (entry.parent == pid && !entry.zombie) left.push_back(entry.id.pid);
    }
  }
  return sum;
}

constexpr int terminal_count = 500;
const std::string print_lines = "seq -f 'line %g of a build, which is about as long as most' 2000";

std::array<Footprint, 2> tmuxs_terminals() {
  Tmux tmux({"bash", "--norc"});
  const os::Pid server = server_of(tmux);
  for (int window = 1; window < terminal_count; ++window) {
    tmux.write("new-window -d bash --norc\n");
    tmux.read_through("%output %" + std::to_string(window) + " ");
  }
  const Footprint fresh = footprint_of(server);
  for (int window = 0; window < terminal_count; ++window) {
    tmux.write("send-keys -t %" + std::to_string(window) + " \"" + print_lines +
               "; tmux wait-for -S printed\" Enter\nwait-for printed\n");
    server_of(tmux);
  }
  return {fresh, footprint_of(server)};
}

std::array<Footprint, 2> our_terminals() {
  Server server;
  for (int index = 0; index < terminal_count; ++index)
    server.call("terminal_open", R"({"argv":["bash","--norc"],"label":"t"})", "idle", std::to_string(index));
  const Footprint fresh = footprint_of(server.pid());
  for (int index = 0; index < terminal_count; ++index) {
    server.call("terminal_send", R"({"terminal_id":"t","text":")" + print_lines + R"("})", "line 2000",
                std::to_string(index));
  }
  return {fresh, footprint_of(server.pid())};
}

}  // namespace

void terminals() {
  const auto theirs = tmuxs_terminals();
  const auto ours = our_terminals();
  std::puts("Each of 500 terminals, with its bash");
  report("tmux, fresh", theirs[0].megabytes / terminal_count, "MB");
  report("Paddock, fresh", ours[0].megabytes / terminal_count, "MB",
         1.25 * theirs[0].megabytes / terminal_count);
  report("tmux, after 2,000 lines", theirs[1].megabytes / terminal_count, "MB");
  report("Paddock, after 2,000 lines", ours[1].megabytes / terminal_count, "MB",
         theirs[1].megabytes / terminal_count);
  report("tmux", theirs[0].descriptors / terminal_count, "descriptors");
  report("Paddock", ours[0].descriptors / terminal_count, "descriptors");
}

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
