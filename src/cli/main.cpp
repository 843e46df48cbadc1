#include <exception>

#include "cli/commands.hpp"
#include "os/host/console.hpp"

int main(int argc, char** argv) try {
  using namespace paddock;
  return std::visit([](const auto& options) { return cli::execute(options); },
                    cli::parse(os::console::prepare(argc, argv)));
} catch (const std::exception& error) {
  paddock::cli::say(error.what());
  return paddock::cli::own_failure;
}
