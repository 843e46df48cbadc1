#include "cli/commands.hpp"

namespace paddock::cli {

int execute(const Shell& /*options*/) {
  say("no host has a way to put a program under its shell on Windows");
  return own_failure;
}

}  // namespace paddock::cli
