// paddock-keeper VERSION CONNECTION HOST_PID own|caller

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "keeper/keeper.hpp"
#include "keeper/stand_in.hpp"
#include "os/host/title.hpp"
#include "text/strings.hpp"

int main(int argc, char** argv) try {
  using namespace paddock;
  const std::vector<std::string> arguments(argv, argv + argc);
  os::locate_title(argc, argv);
  keeper::stand_in_for_client(arguments);
  const bool fits = arguments.size() == 5 && arguments[1] == wire::version;
  const auto connection = fits ? text::to_number<os::Native>(arguments[2]) : std::nullopt;
  const auto host_pid = fits ? text::to_number<os::Pid>(arguments[3]) : std::nullopt;
  if (!connection || !host_pid) {
    std::ignore = std::fputs(
        "paddock-keeper is started by the Paddock of its own version. Try 'paddock --help'.\n", stderr);
    return 2;
  }
  {
    keeper::HostLink host(*connection, *host_pid, arguments[4] == "caller");
    keeper::Keeper(host).run();
  }
  // CONT may come at any time, and would hang LeakSanitizer's check at the exit for good.
  std::_Exit(0);
} catch (const std::exception&) {
  return 1;  // The host sees the connection end, and clears up.
}
