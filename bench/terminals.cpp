#include "bench/compare.hpp"
#include "bench/peer.hpp"
#include "bench/works.hpp"

namespace paddock::bench {
namespace {

/// Each is sent `command` in a bash, and is done at the next prompt. Only Paddock has proof of it.
void compare_shells(const std::string& title, const std::string& command, const std::string& last_line,
                    int rounds, double target) {
  // One character, which tmux cannot split between two of its lines.
  const Arguments bash{"env", "PS1=^", "HISTFILE=", "bash", "--norc"};
  Peer bare(bash, Peer::Wiring::terminal);
  bare.read_through("^");
  Tmux tmux(bash);
  tmux.read_through("^");
  Runtime runtime;
  const Terminal terminal = must(runtime.open_terminal("bench", {.argv = {"bash", "--norc"}})).terminal;
  compare(title, rounds,
          {{"a bare pty",
            [&] {
              bare.write(command + "\r");
              bare.read_through("^");
            }},
           {"tmux control mode",
            [&] {
              tmux.write("send-keys '" + command + "' Enter\n");
              tmux.read_through("^");
            }},
           {"Paddock",
            [&] {
              const auto reply = must(terminal.send({.text = command}, {.wait = std::chrono::seconds(60)}));
              require(reply.activity == Activity::idle && reply.output.text.ends_with(last_line),
                      "not idle: " + reply.activity_reason);
            },
            target}});
}

}  // namespace

void echo() { compare_shells("Terminal: `echo hi` to proven idle", "echo hi", "hi\n", 1000, 3.5); }
void render() { compare_shells("Terminal: `seq 3000000`, rendered", "seq 3000000", "3000000\n", 5, 1.15); }

}  // namespace paddock::bench
