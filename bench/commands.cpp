// Starting, draining and stopping commands.
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <list>
#include <thread>

#include "bench/compare.hpp"
#include "bench/peer.hpp"
#include "bench/works.hpp"
#include "text/strings.hpp"

namespace paddock::bench {
namespace {

/// One runtime for each sealed containment that works here.
std::list<std::pair<Containment, Runtime>> sealed_runtimes() {
  std::list<std::pair<Containment, Runtime>> runtimes;
  for (const auto kind : {Containment::subreaper, Containment::cgroup, Containment::systemd_scope}) {
    runtimes.emplace_back(kind, RuntimeOptions{.containment = kind, .reuse_keepers = true});
    auto trial = runtimes.back().second.start({.argv = {"true"}});
    if (!trial || !trial->wait().confirmed_empty) runtimes.pop_back();
  }
  return runtimes;
}

std::string paddock_under(Containment kind) { return "Paddock, " + std::string(name(kind)); }

Contender in_node(Peer& node, const Arguments& argv) {
  return {"Node", [&node, line = text::join(argv, "\t") + "\n"] {
            node.write(line);
            node.read_through("done\n");
          }};
}

Contender spawning(const std::string& name, const Arguments& argv, double target = 0) {
  return {name, [argv] { spawn_and_wait(argv); }, target};
}

}  // namespace

void library() {
  Peer node(node_peer());
  std::vector<Contender> contenders{spawning("posix_spawn, pipe, wait", {"true"}),
                                    spawning("tini", {"tini", "-s", "true"}), in_node(node, {"true"})};
  auto runtimes = sealed_runtimes();
  for (auto& [kind, runtime] : runtimes) {
    const auto work = [&chosen = runtime] {
      require(must(chosen.start({.argv = {"true"}})).wait().confirmed_empty, "no proof");
    };
    contenders.push_back({paddock_under(kind), work, kind == Containment::subreaper ? 1.2 : 1.6});
  }
  compare("Library, with keeper reuse: run `true`, proven empty", 1000, contenders);
}

void mcp() {
  Server server;
  Peer node(node_peer());
  compare("MCP `run` of `true`", 1000,
          {spawning("posix_spawn of bash -c true", {"bash", "-c", "true"}),
           in_node(node, {"bash", "-c", "true"}),
           {"Paddock", [&] { server.call("run", R"({"command":"true"})", "exit 0"); }, 1.3}});
}

void cli() {
  compare("`paddock run -- true`, without systemd", 500,
          {spawning("timeout 5 true", {"timeout", "5", "true"}), spawning("tini", {"tini", "-s", "true"}),
           spawning(paddock_under(Containment::cgroup), {paddock_program(), "run", "--", "true"}, 1.3),
           spawning(paddock_under(Containment::subreaper),
                    {paddock_program(), "run", "--containment", "subreaper", "--", "true"}, 1.1)});
  compare("`paddock-shell true`", 500,
          {spawning("bash -c true", {"bash", "-c", "true"}),
           spawning("Paddock", {paddock_program() + "-shell", "true"}, 2)});
}

void drain() {
  const std::string flood = "yes a line of ordinary length, such as a compiler prints | head -c 500000000";
  Server server({"--log-size", "0"});
  Server logging;
  const std::string call = R"({"command":")" + flood + R"("})";
  Peer node(node_peer());
  compare("Drain 500 MB, keeping the end", 7,
          {spawning("cat to the null device", {"bash", "-c", flood + " | cat >/dev/null"}),
           in_node(node, {"bash", "-c", flood}),
           {"Paddock, log off", [&] { server.call("run", call, "exit 0"); }, 1.1},
           {"Paddock, log on", [&] { logging.call("run", call, "exit 0"); }}});
  report("Node's peak memory", megabytes(node.pid(), "status", "VmHWM:"), "MB");
  report("Paddock's peak memory", megabytes(logging.pid(), "status", "VmHWM:"), "MB", 16);
}

void stop() {
  const Arguments hundred{"sh", "-c", "for i in $(seq 99); do sleep 60 & done; echo ready; exec sleep 60"};
  const auto let_them_fall_asleep = [] { std::this_thread::sleep_for(Duration(100)); };
  // Or the floor could not wait for them.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1UL);
  std::optional<Peer> group;
  std::vector<Contender> contenders{{"killpg and wait, with no proof",
                                     [&] {
                                       ::killpg(group->pid(), SIGTERM);
                                       while (::waitpid(-group->pid(), nullptr, 0) > 0) {
                                       }
                                     },
                                     0,
                                     [&] {
                                       group.emplace(hundred).read_through("ready");
                                       let_them_fall_asleep();
                                     }}};
  auto runtimes = sealed_runtimes();
  std::optional<Job> job;
  for (auto& [kind, runtime] : runtimes) {
    contenders.push_back(
        {paddock_under(kind),
         [&] {
           job->stop();
           require(job->wait().status.confirmed_empty, "no proof");
         },
         1.3,
         [&, &chosen = runtime] {
           job = must(chosen.job(must(chosen.run("bench", {.argv = hundred}, {.until = {"ready"}})).id));
           let_them_fall_asleep();
         }});
  }
  compare("Stop 100 processes, with proof", 25, contenders);
  ::prctl(PR_SET_CHILD_SUBREAPER, 0UL);
}

void crowd() {
  Server alone;
  Server crowded;
  for (int job = 0; job < 5000; ++job) crowded.start_job("sleep 200", "owner-" + std::to_string(job / 10));
  const auto run_and_stop = [](Server& server) {
    return [&server] { server.call("job_stop", server.start_job("sleep 200"), "killed"); };
  };
  compare("`run` and stop beside 5,000 live jobs of 500 owners", 300,
          {{"Paddock with none", run_and_stop(alone)}, {"Paddock with 5,000", run_and_stop(crowded), 1.3}});
}

}  // namespace paddock::bench
