// Answers a prompt in a real terminal, without sleeping or polling.
#include <iostream>
#include <paddock/paddock.hpp>

int main() {
  paddock::Runtime runtime;
  const auto opened = runtime.open_terminal("chat-1", {.argv = {"bash", "--norc"}});
  if (!opened) {
    std::cerr << opened.error().message << '\n';
    return 1;
  }
  for (const char* text : {"read -p 'Name? ' name; echo \"Hello, $name\"", "world"}) {
    const auto reply = opened->terminal.send({.text = text});
    if (!reply) {
      std::cerr << reply.error().message << '\n';
      return 1;
    }
    std::cout << reply->output.text << '[' << name(reply->wait) << ", " << name(reply->activity) << "]\n";
  }
}
