#include <algorithm>

#include "keeper/windows.hpp"
#include "os/system/error.hpp"

namespace paddock::keeper {
namespace {

constexpr DWORD time_to_flush_ms = 1000;

COORD to_coord(wire::TerminalSize size) {
  return {static_cast<SHORT>(size.cols), static_cast<SHORT>(size.rows)};
}

/// The system starts the server as a child of ours, and gives no handle to it.
os::ProcessId child_born_since(const os::ProcessTable& before) {
  const auto keeper = os::inspect(os::own_pid());
  for (const auto& entry : keeper ? os::descendants(keeper->id) : os::ProcessTable()) {
    if (entry.parent == keeper->id.pid &&
        std::ranges::find(before, entry.id, &os::ProcessEntry::id) == before.end()) {
      return entry.id;
    }
  }
  return {};
}

}  // namespace

Result<std::shared_ptr<Pseudoconsole>> Pseudoconsole::open(wire::TerminalSize size, const os::Handle& input,
                                                           const os::Handle& output) {
  const os::ProcessTable before = os::process_table();
  HPCON console = nullptr;
  if (const HRESULT result =
          ::CreatePseudoConsole(to_coord(size), os::raw(input), os::raw(output), 0, &console);
      FAILED(result)) {
    ::SetLastError(static_cast<DWORD>(result));
    return os::cannot("open a terminal");
  }
  return std::make_shared<Pseudoconsole>(console, child_born_since(before));
}

Pseudoconsole::~Pseudoconsole() {
  close();
  // From Windows 11 24H2 the call returns before the server has finished. Ending a server that lingers
  // releases the call on earlier versions.
  const os::Handle server = os::open_process(server_);
  if (server && ::WaitForSingleObject(os::raw(server), time_to_flush_ms) != WAIT_OBJECT_0) {
    os::send(server_, {os::Signal::kill});
  }
  closer_.detach();
}

void Pseudoconsole::resize(wire::TerminalSize size) const {
  if (!closer_.joinable()) ::ResizePseudoConsole(console_, to_coord(size));
}

void Pseudoconsole::close() {
  // The call can block until all programs have left and the output has been read, and the kill must not wait.
  if (!closer_.joinable()) closer_ = std::thread([console = console_] { ::ClosePseudoConsole(console); });
}

}  // namespace paddock::keeper
