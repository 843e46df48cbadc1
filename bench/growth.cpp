// Costs that must not grow faster than their work. Each is measured at one size, and at ten times that.
#include <cstdio>
#include <list>

#include "bench/compare.hpp"
#include "bench/peer.hpp"
#include "bench/works.hpp"
#include "os/process/process.hpp"
#include "text/strings.hpp"

namespace paddock::bench {
namespace {

std::string sleepers(int count) {
  return "for i in $(seq " + std::to_string(count) + "); do sleep 200 & done; echo rea''dy; wait";
}

std::string open_shell(Server& server) {
  const std::string reply = server.call("terminal_open", R"({"argv":["bash","--norc"]})", "idle");
  const auto at = reply.find("term-");
  return R"({"terminal_id":")" + reply.substr(at, reply.find_first_not_of("0123456789", at + 5) - at) + "\"";
}

void send(Server& server, const std::string& terminal, const std::string& text, const std::string& more,
          std::string_view expected = "") {
  server.call("terminal_send", terminal + R"(,"text":")" + text + "\"," + more + "}", expected);
}

/// The server's and its keepers', while a read of the terminal waits for nothing.
void report_cost_of_waiting(const std::string& name, Server& server, const std::string& terminal) {
  const auto processor_time = [&] {
    Duration total{};
    for (const auto& entry : os::process_table()) {
      if (entry.id.pid == server.pid() || entry.parent == server.pid()) total += entry.cpu;
    }
    return total;
  };
  server.call("terminal_read", terminal + "}", "");
  const Duration before = processor_time();
  server.call("terminal_read", terminal + R"(,"wait_ms":10000})", "busy");
  report(name, static_cast<double>((processor_time() - before).count()) / 100, "% of a core", 5);
}

void wait_beside_foreground() {
  std::puts("A terminal wait of 10 s");
  for (const int count : {300, 3000}) {
    Server server;
    const std::string terminal = open_shell(server);
    send(server, terminal, "(" + sleepers(count) + ")", R"("until":"ready","wait_ms":50000)", "ready");
    report_cost_of_waiting(std::to_string(count) + " foreground processes", server, terminal);
  }
}

void process_group_beside_strangers() {
  for (const int count : {200, 2000}) {
    Runtime runtime;
    must(runtime.run("bench", {.script = sleepers(count)}, {.wait = Duration(50'000), .until = {"ready"}}));
    Server server({"--containment", "process-group"});
    const std::string terminal = open_shell(server);
    compare("A send under process-group, beside " + std::to_string(count) + " unrelated processes", 30,
            {{"echo hi", [&] { send(server, terminal, "echo hi", R"("wait_ms":10000)", "exit 0"); }}});
    send(server, terminal, "sleep 200", R"("wait_ms":100)");
    report_cost_of_waiting("A wait of 10 s", server, terminal);
  }
}

void run_beside_floods() {
  for (const int count : {1, 10}) {
    Server server;
    for (int each = 0; each < count; ++each) send(server, open_shell(server), "yes a line", R"("wait_ms":0)");
    compare("`run` of `true` while terminals flood: " + std::to_string(count), 200,
            {{"posix_spawn", [] { spawn_and_wait({"true"}); }},
             {"Paddock (under 10 ms)", [&] { server.call("run", R"({"argv":["true"]})", "exit 0"); }}});
  }
}

void ps_of_many() {
  std::vector<Contender> contenders;
  std::list<Server> servers;
  for (const int count : {300, 3000}) {
    // A folder of its own for each, since `ps` asks every server that it finds.
    const std::string folder = std::filesystem::temp_directory_path() / ("ps-" + std::to_string(count));
    std::filesystem::create_directory(folder);
    const Arguments own_state{"env", "XDG_RUNTIME_DIR=" + folder, "XDG_STATE_HOME=" + folder};
    servers.emplace_back(Arguments(), own_state)
        .call("run", R"({"until":"ready","wait_ms":50000,"command":")" + sleepers(count) + "\"}", "ready");
    Arguments ps = own_state;
    ps.insert(ps.end(), {paddock_program(), "ps"});
    contenders.push_back(
        {std::to_string(count) + " processes", [ps] { spawn_and_wait(ps); }, contenders.empty() ? 0. : 12.});
  }
  compare("`paddock ps`", 15, contenders);
}

void until_many() {
  Server server;
  std::vector<Contender> contenders;
  for (const int count : {10, 100}) {
    // The worst case for a plain search: each nearly matches everywhere.
    std::vector<std::string> phrases;
    phrases.reserve(static_cast<std::size_t>(count));
    for (int each = 0; each < count; ++each)
      phrases.push_back('"' + std::string(4000 - static_cast<std::size_t>(each), 'a') + "b\"");
    const std::string call =
        R"({"command":"head -c 2000000 /dev/zero | tr '\\0' a","until":[)" + text::join(phrases, ",") + "]}";
    contenders.push_back({std::to_string(count) + " strings (under 200 ms)",
                          [&server, call] { server.call("run", call, "exit 0"); }});
  }
  compare("`until` with strings of 4 kB, on 2 MB", 15, contenders);
}

}  // namespace

void growth() {
  wait_beside_foreground();
  process_group_beside_strangers();
  run_beside_floods();
  ps_of_many();
  until_many();
}

}  // namespace paddock::bench
